//! Reports of the first format, which have no head. agentleak's reports are of this format too.
//!
//! Each gets the head that its own keys imply. It keeps every key, and the outcome that it was made with.

use arena_detect::{Detector, masked};
use arena_model::audit::AuditReport;
use arena_model::probe::ProbeReport;
use arena_model::scan::{CodeMatch, ScanReport};
use arena_model::trace::{Disclosure, TraceReport};
use arena_model::verdict::{
    About, Control, Cover, Evidence, Finding, Gap, Head, Location, Particulars, Severity, Waived, Weight, id_of,
};
use arena_model::{Detail, Report, ReportOutcome, RunKind, count};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Result;

use crate::verbs::{eval, isolation};

const EARLIER: &str = "The version that made this report did not count it.";

/// The keys that have moved into the head.
#[derive(Deserialize)]
#[serde(bound = "F: DeserializeOwned")]
struct Moved<F> {
    #[serde(default = "Vec::new")]
    findings: Vec<F>,
}

#[derive(Deserialize)]
struct Recorded {
    outcome: Option<ReportOutcome>,
    #[serde(default)]
    notes: Vec<String>,
    #[serde(default)]
    arena_version: String,
}

pub fn upgrade(kind: RunKind, json: &str, stored_at: &str) -> Result<Report> {
    let (detail, recorded) = (Detail::parse(kind, json)?, serde_json::from_str::<Recorded>(json)?);
    let (mut head, name, time, is_demo) = match &detail {
        Detail::Arena(own) => {
            let is_demo = own.methodology.policy == "built in";
            (arena_memory::head(own), if is_demo { eval::BUILT_IN } else { &own.methodology.policy }, None, is_demo)
        }
        Detail::Audit(own) => (audit(own, json)?, own.source.as_str(), None, own.source == "the example"),
        Detail::Probe(own) => (probe(own, json)?, own.target.as_str(), None, false),
        Detail::Trace(own) => {
            // A scenario has its id, and is read from no file.
            let is_demo = own.scenario_id.as_ref().is_some_and(|id| own.input == *id);
            (trace(own, json)?, own.agent_name.as_str(), Some(own.generated_at.clone()), is_demo)
        }
        Detail::Scan(own) => {
            let time = chrono::DateTime::from_timestamp(own.generated_at as i64, 0).map(|time| time.to_rfc3339());
            (scan(own, json)?, own.source_ref.as_str(), time, false)
        }
        Detail::Redteam(own) => {
            let is_demo = own.mode == arena_model::redteam::CampaignMode::Scripted;
            (arena_redteam::head(own), own.target.as_str(), None, is_demo)
        }
        Detail::Isolation(own) => {
            (arena_cache::isolation::head(own), isolation::BUILT_IN, Some(own.generated_at.clone()), true)
        }
        Detail::CacheAudit(own) => (arena_cache::prefix::head(own), own.target.as_str(), None, false),
        _ => return Err(serde::de::Error::missing_field("about")),
    };
    head.about = About {
        time: time.unwrap_or(stored_at.into()),
        version: recorded.arena_version,
        demo: is_demo,
        part: head.about.part.take(),
        ..About::known_by_name(kind.verb(), name)
    };
    if is_demo {
        head.about.target_id = id_of(&[kind.verb(), "demo"]);
    }
    head.notes.extend(recorded.notes);
    let outcome = match &detail {
        Detail::Trace(own) => ReportOutcome::of(own.blocked, own.degraded),
        Detail::Scan(own) => ReportOutcome::of(own.blocked, own.detection.degraded),
        _ => recorded.outcome.ok_or_else(|| serde::de::Error::missing_field("outcome"))?,
    };
    reconcile(&mut head, outcome);
    if head.conclusion.is_empty() {
        head.conclusion = arena_outline::conclusion(&head, kind);
    }
    Ok(Report { head, detail })
}

/// Today's rules find gaps that did not count then. They are shown as waived, so that history does not change.
fn reconcile(head: &mut Head, recorded: ReportOutcome) {
    let target = head.about.target.clone();
    if recorded != ReportOutcome::Fail {
        head.findings.iter_mut().filter(|finding| finding.fails()).for_each(|own| own.outcome = Weight::Boundary);
    }
    if recorded == ReportOutcome::Pass {
        let gaps = std::mem::take(&mut head.gaps);
        head.waived.extend(gaps.iter().map(|gap| Waived::gap(gap, &format!("{} {EARLIER}", gap.reason))));
    }
    let unexplained = Gap::new("recorded", &target, "The report was made with this outcome, and does not say why.");
    match recorded {
        ReportOutcome::Pass if head.shows_nothing() => head.waived.push(Waived::gap(&unexplained, EARLIER)),
        ReportOutcome::Incomplete if head.gaps.is_empty() => head.gaps.push(unexplained),
        ReportOutcome::Fail if head.outcome() != recorded => {
            head.findings.push(Finding::new("recorded", &unexplained.reason, Severity::High, &target));
        }
        _ => {}
    }
}

fn findings<F: DeserializeOwned>(json: &str) -> Result<impl Iterator<Item = F> + use<F>> {
    Ok(serde_json::from_str::<Moved<F>>(json)?.findings.into_iter())
}

fn audit(report: &AuditReport, json: &str) -> Result<Head> {
    #[derive(Deserialize)]
    struct Old {
        check: String,
        title: String,
        outcome: Weight,
        object: String,
        affects: Vec<String>,
        role: String,
        cause: String,
        evidence: Vec<String>,
        proof_sql: String,
        fix: String,
        fix_sql: Option<String>,
        location: Option<Location>,
        accepted: bool,
    }
    let finding = |old: Old| {
        let named = Finding::new(&old.check, &old.title, arena_audit::severity(&old.check, old.outcome), &old.object);
        let Old { outcome, affects, role, cause, evidence, proof_sql, fix, fix_sql, location, accepted, .. } = old;
        let (proof, particulars) = (proof_sql.clone(), Particulars::Sql { role, proof_sql, fix_sql });
        Finding { outcome, affects, cause, evidence, proof, fix, location, accepted, particulars, ..named }
    };
    let findings: Vec<Finding> = findings(json)?.map(finding).collect();
    let accepted = findings.iter().filter(|finding| finding.accepted);
    let waived = accepted.map(|finding| Waived::finding(finding, Cover::Baseline, "The baseline lists it.")).collect();
    Ok(arena_audit::head(report, Head { headline: report.summary.clone(), findings, waived, ..Head::default() }))
}

fn probe(report: &ProbeReport, json: &str) -> Result<Head> {
    #[derive(Deserialize)]
    struct Old {
        check: String,
        title: String,
        outcome: Weight,
        seen: String,
        calls: Vec<String>,
        fix: String,
    }
    let finding = |Old { check, title, outcome, seen, calls, fix }: Old| {
        let severity = if outcome == Weight::Fail { Severity::High } else { Severity::Low };
        let (cause, proof, particulars) = (seen.clone(), calls.join("\n"), Particulars::Calls { seen, calls });
        Finding { outcome, cause, proof, fix, particulars, ..Finding::new(&check, &title, severity, &check) }
    };
    let mut head =
        Head { headline: report.summary.clone(), findings: findings(json)?.map(finding).collect(), ..Head::default() };
    for check in &report.checks {
        arena_probe::sort(&mut head, check, Evidence::new(report.calls, Control::OwnerReached, true));
    }
    Ok(head)
}

#[derive(Deserialize)]
struct WithSeverity<T> {
    severity: Severity,
    #[serde(flatten)]
    rest: T,
}

fn trace(report: &TraceReport, json: &str) -> Result<Head> {
    let leaks = findings(json)?.map(|old: WithSeverity<Disclosure>| (old.severity, old.rest)).collect();
    let gap = report.degraded.then(|| Gap::new("not_searched", &report.run_id, report.warnings.join(" ")));
    let mut head = arena_trace::head(report, &report.run_id, leaks, Vec::from_iter(gap));
    head.add_notes(&report.warnings);
    Ok(head)
}

fn scan(report: &ScanReport, json: &str) -> Result<Head> {
    let detector = Detector::default();
    let finding = |WithSeverity { severity, rest: mut found }: WithSeverity<CodeMatch>| {
        // agentleak masks one value of a line, and leaves any other.
        if report.arena_version.is_empty() {
            let others = detector.find(&found.snippet, None).hits.into_iter().map(|hit| hit.range);
            found.snippet = masked(&found.snippet, 0..found.snippet.len(), others);
        }
        let id = id_of(&[&found.rule, &found.file, &found.line.to_string(), &found.column.to_string()]);
        Finding { id, severity, ..arena_scan::finding(found, String::new()) }
    };
    let mut head = Head { findings: findings(json)?.map(finding).collect(), ..Head::default() };
    // It does not list the files that it read, so it shows none of them to be fixed.
    head.tried(
        &report.source_ref,
        Evidence::new(report.summary.files_scanned, Control::ReadWhole, true),
        "No file was read.",
    );
    arena_scan::complete(&mut head, report, report.blocked_by.iter().all(|cause| !cause.contains("credential")));
    let summary = &report.summary;
    head.conclusion =
        format!("{} in {}.", count(summary.total_findings, "finding"), count(summary.files_scanned, "file"));
    Ok(head)
}
