//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use arena_model::audit::{Finding, Location, Report};
use arena_model::{Outcome, ReportOutcome};
use serde_json::{Value, json};

use super::details;

pub fn render(report: &Report) -> String {
    let rule = |finding: &Finding| json!({ "id": finding.check, "shortDescription": { "text": finding.title }, "help": { "text": format!("See docs/checks.md#{}.", finding.check) } });
    let rules: BTreeMap<_, _> = report.findings.iter().map(|finding| (&finding.check, rule(finding))).collect();
    let starved = report.live.iter().filter(|check| check.outcome == Outcome::Fail).map(|check| {
        json!({ "ruleId": format!("live_{}", check.check), "level": "error", "message": { "text": check.detail }, "locations": [place(&check.object, None)] })
    });
    let gaps = report
        .gaps()
        .into_iter()
        .map(|(subject, reason)| format!("{subject}: {reason}"))
        .chain(report.notes.iter().cloned());
    let run = json!({
        "tool": { "driver": { "name": "leak-arena", "version": report.arena_version, "rules": rules.into_values().collect::<Vec<_>>() } },
        "invocations": [{
            "executionSuccessful": report.outcome != ReportOutcome::Incomplete,
            "toolExecutionNotifications": gaps.map(|text| json!({ "level": "warning", "message": { "text": text } })).collect::<Vec<_>>(),
        }],
        "results": report.findings.iter().map(result).chain(starved).collect::<Vec<_>>(),
    });
    format!(
        "{:#}\n",
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
    )
}

fn result(finding: &Finding) -> Value {
    let text =
        details(finding).into_iter().filter(|(name, _)| *name != "Where").map(|(name, text)| format!("{name}: {text}"));
    // Square brackets would make a link of a name.
    let text = text.collect::<Vec<_>>().join("\n").replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": finding.check,
        "level": if finding.outcome == Outcome::Fail { "error" } else { "note" },
        "message": { "text": text },
        "locations": [place(&finding.object, finding.location.as_ref())],
        "partialFingerprints": { "leakArena/v1": finding.key() },
        "suppressions": finding.accepted.then(|| json!({ "kind": "external" })).into_iter().collect::<Vec<_>>(),
        "properties": { "proof_sql": finding.proof_sql, "fix_sql": finding.fix_sql },
    })
}

fn place(object: &str, location: Option<&Location>) -> Value {
    let mut place = json!({ "logicalLocations": [{ "fullyQualifiedName": object }] });
    if let Some(Location { file, line }) = location {
        let keep = |byte: u8| {
            if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
                char::from(byte).into()
            } else {
                format!("%{byte:02X}")
            }
        };
        let uri: String = file.trim_start_matches("./").bytes().map(keep).collect();
        place["physicalLocation"] = json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": line } });
    }
    place
}
