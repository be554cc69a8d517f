//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use arena_model::outline::Case;
use arena_model::{Outcome, VERSION};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

pub fn render(cases: &[Case]) -> String {
    let (findings, others): (Vec<_>, Vec<_>) =
        cases.iter().partition(|case| matches!(case.outcome, Outcome::Fail | Outcome::Boundary) && case.rule != "gate");
    let rule = |case: &&Case| json!({ "id": case.rule, "shortDescription": { "text": case.rule }, "help": { "text": plain(if case.help.is_empty() { &case.message } else { &case.help }) } });
    let rules: BTreeMap<_, _> = findings.iter().map(|case| (&case.rule, rule(case))).collect();
    let result = |case: &&Case| {
        json!({
            "ruleId": case.rule,
            "level": if case.outcome == Outcome::Fail { "error" } else { "warning" },
            "message": { "text": plain(format!("{} {}", case.message, case.help).trim_end()) },
            "locations": [place(&case.subject, case.location.as_ref().map(|(file, line)| (file.as_str(), *line)))],
            "partialFingerprints": { "leakArena/v1": format!("{} {}", case.rule, case.subject) },
        })
    };
    let gaps = others
        .iter()
        .filter(|case| case.outcome != Outcome::Pass)
        .map(|case| format!("{}: {}", case.subject, case.message));
    let is_complete = others.iter().all(|case| case.outcome != Outcome::Error);
    document(VERSION, rules.into_values().collect(), findings.iter().map(result).collect(), is_complete, gaps)
}

pub(crate) fn document(
    version: &str,
    rules: Vec<Value>,
    results: Vec<Value>,
    is_complete: bool,
    gaps: impl Iterator<Item = String>,
) -> String {
    let run = json!({
        "tool": { "driver": { "name": "leak-arena", "version": version, "rules": rules } },
        "invocations": [{
            "executionSuccessful": is_complete,
            "toolExecutionNotifications": gaps.map(|text| json!({ "level": "warning", "message": { "text": text } })).collect::<Vec<_>>(),
        }],
        "results": results,
    });
    format!(
        "{:#}\n",
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
    )
}

/// Square brackets would make a link of a name.
pub(crate) fn plain(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")
}

pub(crate) fn place(object: &str, location: Option<(&str, usize)>) -> Value {
    let mut place = json!({ "logicalLocations": [{ "fullyQualifiedName": object }] });
    if let Some((file, line)) = location {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
        let uri = utf8_percent_encode(file.trim_start_matches("./"), ESCAPED).to_string();
        place["physicalLocation"] = json!({ "artifactLocation": { "uri": uri }, "region": { "startLine": line } });
    }
    place
}
