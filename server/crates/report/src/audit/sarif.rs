use std::collections::BTreeMap;

use arena_model::audit::{Finding, Report};
use arena_model::{Outcome, ReportOutcome};
use serde_json::{Value, json};

use super::details;
use crate::sarif::{document, place, plain};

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
    let results = report.findings.iter().map(result).chain(starved).collect();
    document(
        &report.arena_version,
        rules.into_values().collect(),
        results,
        report.outcome != ReportOutcome::Incomplete && report.gaps().is_empty(),
        gaps,
    )
}

fn result(finding: &Finding) -> Value {
    let text =
        details(finding).into_iter().filter(|(name, _)| *name != "Where").map(|(name, text)| format!("{name}: {text}"));
    let text = plain(&text.collect::<Vec<_>>().join("\n"));
    json!({
        "ruleId": finding.check,
        "level": if finding.outcome == Outcome::Fail { "error" } else { "note" },
        "message": { "text": text },
        "locations": [place(&finding.object, finding.location.as_ref().map(|own| (own.file.as_str(), own.line)))],
        "partialFingerprints": { "leakArena/v1": finding.key() },
        "suppressions": finding.accepted.then(|| json!({ "kind": "external" })).into_iter().collect::<Vec<_>>(),
        "properties": { "proof_sql": finding.proof_sql, "fix_sql": finding.fix_sql },
    })
}
