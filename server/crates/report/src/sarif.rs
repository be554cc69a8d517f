//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use std::collections::BTreeMap;

use arena_model::verdict::{Finding, Head, Location, Particulars, Question, Severity};
use arena_model::{Report, VERSION, shortened};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::printable;
use crate::text::remarks;

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
const MOST_NOTIFICATIONS: usize = 1000;
const LONGEST_DESCRIPTION: usize = 1024;
const LONGEST_MESSAGE: usize = 4000;

/// One run, whatever the number of reports: GitHub takes only one of a tool and category.
///
/// An accepted finding is no result, since GitHub ignores suppressions and would open an alert for it.
/// `warning` is for what went wrong outside the reports.
pub fn render<'a>(reports: impl IntoIterator<Item = &'a Report>, warning: Option<&str>) -> String {
    let reports: Vec<&Report> = reports.into_iter().collect();
    let mut open: Vec<(&Head, &Finding)> = (reports.iter())
        .flat_map(|report| report.head.findings.iter().filter(|own| !own.accepted).map(|own| (&report.head, own)))
        .collect();
    open.sort_by_key(|(_, finding)| (!finding.fails(), std::cmp::Reverse(finding.severity)));
    let asked = || reports.iter().flat_map(|report| report.head.questions.iter().map(|own| (&report.head, own)));

    // The first of a check is its worst, and gives the rule its severity.
    let mut rules = BTreeMap::new();
    for (_, finding) in &open {
        rules.entry(finding.check.clone()).or_insert_with(|| finding_rule(finding));
    }
    for (_, question) in asked() {
        rules.entry(question_rule_id(question)).or_insert_with(|| question_rule(question));
    }
    let findings = open.iter().map(|(head, finding)| finding_result(head, finding));
    let results = findings.chain(asked().map(|(head, question)| question_result(head, question)));
    let results: Vec<Value> = results.take(MOST_RESULTS).collect();
    let unlisted = open.len() + asked().count() - results.len();
    let cut = (unlisted > 0).then(|| format!("{unlisted} more results are in the JSON report."));
    let warnings = warning.into_iter().chain(cut.as_deref()).map(|text| notification("warning", text));
    let notifications = warnings.chain(reports.iter().flat_map(|report| notifications(report)));

    let rules: Vec<Value> = rules.into_values().collect();
    let run = json!({
        "tool": { "driver": { "name": "leak-arena", "version": VERSION, "rules": rules } },
        // A gap is a result of a run that worked. With `false`, GitHub would show the tool as broken.
        "invocations": [{
            "executionSuccessful": !reports.is_empty(),
            "toolExecutionNotifications": Vec::from_iter(notifications.take(MOST_NOTIFICATIONS)),
        }],
        "results": results,
        "properties": { "reports": Vec::from_iter(reports.iter().map(|report| summary(report))) },
    });
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{:#}\n", json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }))
}

fn summary(report: &Report) -> Value {
    let Head { about, conclusion, waived, .. } = &report.head;
    json!({ "outcome": report.outcome(), "about": about, "waived": waived, "conclusion": conclusion })
}

fn notifications(report: &Report) -> Vec<Value> {
    let gaps = arena_outline::gap_groups(&report.head).into_iter();
    let gaps = gaps.map(|group| format!("Not checked: {}: {}", group.objects.join(", "), group.reason));
    let remarks = remarks(report).map(|text| notification("note", &text));
    gaps.map(|text| notification("warning", &text)).chain(remarks).collect()
}

fn notification(level: &str, text: &str) -> Value {
    json!({ "level": level, "message": message(&printable(text)) })
}

fn rule(id: &str, title: &str, help: &str, properties: Value) -> Value {
    let or_id = |text: &str| shortened(&printable(if text.is_empty() { id } else { text }), LONGEST_DESCRIPTION);
    json!({
        "id": id,
        "shortDescription": { "text": or_id(title) },
        "fullDescription": { "text": or_id(title) },
        "help": { "text": or_id(help) },
        "properties": properties,
    })
}

fn finding_rule(finding: &Finding) -> Value {
    // GitHub's bands begin at 0.1, 4.0, 7.0 and above 9.0.
    let score = match finding.severity {
        Severity::Low => "2.0",
        Severity::Medium => "5.5",
        Severity::High => "8.0",
        Severity::Critical => "9.5",
    };
    rule(&finding.check, &finding.title, &finding.fix, json!({ "tags": ["security"], "security-severity": score }))
}

/// Apart from the leaks of the same check, which have a severity.
fn question_rule_id(question: &Question) -> String {
    format!("question/{}", question.check)
}

fn question_rule(question: &Question) -> Value {
    let help = "If this access is meant, record that with --accept or --review. If not, close it.";
    rule(&question_rule_id(question), "Access that may be meant", help, json!({}))
}

fn finding_result(head: &Head, finding: &Finding) -> Value {
    let card = arena_outline::card(finding);
    let facts = card.facts.iter().filter(|(name, _)| *name != "Where");
    let lines = [card.title.clone()].into_iter().chain(facts.map(|(name, fact)| format!("{name}: {fact}")));
    let level = match finding {
        _ if finding.fails() => "error",
        Finding { under_gate: true, .. } => "warning",
        _ => "note",
    };
    let mut properties = json!({ "severity": finding.severity });
    if let Particulars::Sql { proof_sql, fix_sql, .. } = &finding.particulars {
        properties["proof_sql"] = json!(proof_sql);
        properties["fix_sql"] = json!(fix_sql);
    }
    json!({
        "ruleId": finding.check,
        "level": level,
        "message": message(&lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n")),
        "locations": [place(head, &finding.object, finding.location.as_ref())],
        "partialFingerprints": { "leakArena/v2": finding.id },
        "properties": properties,
    })
}

fn question_result(head: &Head, question: &Question) -> Value {
    json!({
        "ruleId": question_rule_id(question),
        "level": "warning",
        "message": message(&printable(&question.asks)),
        "locations": [place(head, &question.object, question.location.as_ref())],
        "partialFingerprints": { "leakArena/v2": question.id },
    })
}

/// Square brackets would make a link of a name.
fn message(text: &str) -> Value {
    let text = shortened(text, LONGEST_MESSAGE).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text })
}

/// GitHub rejects a result that names no file. One with no line of its own is put on the file that names its target.
fn place(head: &Head, object: &str, location: Option<&Location>) -> Value {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
    let (file, line) = match location {
        Some(own) => (own.in_checkout.as_deref().unwrap_or(&own.file), own.line.max(1)),
        None => (head.about.file.as_deref().unwrap_or("leak-arena.yaml"), 1),
    };
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let uri = format!("{scheme}{}", utf8_percent_encode(file.trim_start_matches("./"), ESCAPED));
    json!({
        "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line } },
        "logicalLocations": [{ "fullyQualifiedName": object }],
    })
}
