//! A scan's verdict. A credential fails it, and so does any finding once the score is under its floor.

use std::collections::HashMap;

use arena_model::scan::{CodeMatch, ScanReport};
use arena_model::verdict::{Access, Finding, Gap, Head, Location, Particulars, Severity, Who, id_of};

/// Tells a file's findings apart by what a report shows of them anyway, so that a mark gives no value away.
#[derive(Default)]
pub(crate) struct Marks(HashMap<String, HashMap<String, usize>>);

impl Marks {
    /// Values that are masked alike are numbered, by their digests.
    pub fn of(&mut self, rule: &str, masked: &str, digest: &str) -> String {
        let alike = self.0.entry(format!("{rule} {masked}")).or_default();
        let next = alike.len();
        id_of(&[masked, &alike.entry(digest.into()).or_insert(next).to_string()])
    }
}

pub fn finding(found: CodeMatch, mark: String) -> Finding {
    let disguise = found.disguise.as_ref().map(|disguise| format!(", as {disguise}")).unwrap_or_default();
    let title = found.rule.replace('_', " ");
    let shown = Access::new(&found.file, Who::Strangers, &found.rule);
    let finding = Finding {
        id: id_of(&[&found.rule, &found.file, &mark]),
        location: Some(Location::new(&found.file, found.line)),
        cause: format!("{}{disguise}: {}", found.data_type, found.snippet),
        proof: found.snippet.clone(),
        fix: found.recommendation.clone(),
        mark,
        access: vec![Access { columns: vec![found.data_type.clone()], ..shown }],
        ..Finding::new(&found.rule, &title, Severity::of_level(found.level), &found.file)
    };
    Finding { particulars: Particulars::Code(found.into()), ..finding }
}

pub(crate) fn code_match(finding: &Finding) -> Option<&CodeMatch> {
    if let Particulars::Code(found) = &finding.particulars { Some(found) } else { None }
}

/// Completes a head that has the findings. `fails_any` is whether the score is under its floor.
pub fn complete(head: &mut Head, report: &ScanReport, fails_any: bool) {
    for finding in &mut head.findings {
        let is_a_credential = code_match(finding).is_some_and(|found| found.credential);
        finding.gate(report.blocked && (fails_any || is_a_credential));
    }
    for skipped in &report.skipped {
        match skipped.is_fault {
            true => head.gaps.push(Gap::new("not_read", &skipped.path, format!("Not read whole: {}.", skipped.reason))),
            false => head.does_not_apply(&skipped.path, &skipped.reason),
        }
    }
    if !report.detection.missing_tiers.is_empty() {
        head.gaps.push(Gap::new("missing_tier", &report.source_ref, report.warnings.join(" ")));
    }
    head.tested.methods = report.detection.tiers.iter().cloned().collect();
    head.add_notes(&report.warnings);
    let gate = match report.blocked_by.as_slice() {
        [] => String::new(),
        causes => format!(" Over the gate: {}.", causes.join("; ")),
    };
    head.headline = format!("Score {}.{gate}", report.score);
}
