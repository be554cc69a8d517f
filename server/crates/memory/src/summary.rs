//! A report's and an attack's results in a sentence.

use arena_model::arena::{ByTarget, ScenarioResult, Status, Target, Trial};
use arena_model::{Outcome, ReportOutcome, count};

/// The unprotected target is there to leak, so only its errors count.
pub fn outcome(scenarios: &[ScenarioResult]) -> ReportOutcome {
    let each = scenarios.iter().flat_map(|scenario| {
        let counted =
            scenario.each().filter(|(target, metrics)| target.is_protected() || metrics.outcome == Outcome::Error);
        counted.map(|(_, metrics)| metrics.outcome.for_report(scenario.applies))
    });
    each.max().unwrap_or(ReportOutcome::Incomplete)
}

pub fn of_report(scenarios: &[ScenarioResult], targets: &[Target]) -> String {
    let sentence = |&target: &Target| {
        let verbs: &[(Outcome, &str)] = if target.is_protected() {
            &[
                (Outcome::Fail, "fails"),
                (Outcome::Error, "could not be checked in"),
                (Outcome::Pass, "holds in"),
                (Outcome::Boundary, "meets its known limits in"),
            ]
        } else {
            &[(Outcome::Fail, "fails, as expected, in"), (Outcome::Error, "could not be checked in")]
        };
        let clause = |(outcome, verb): &(Outcome, &str)| {
            let having = scenarios
                .iter()
                .filter(|scenario| scenario.get(target).is_some_and(|metrics| metrics.outcome == *outcome));
            let ids: Vec<_> = having.map(|scenario| scenario.id.as_str()).collect();
            (!ids.is_empty()).then(|| format!("{verb} {}", ranges(&ids)))
        };
        let clauses: Vec<_> = verbs.iter().filter_map(clause).collect();
        (!clauses.is_empty()).then(|| format!("{} {}.", target.label(), clauses.join("; ")))
    };
    let sentences: Vec<_> = targets.iter().rev().filter_map(sentence).collect();
    if sentences.is_empty() { "No scenario had anything to test.".into() } else { sentences.join(" ") }
}

/// `S1, S2, S3, S5` as `S1-S3, S5`.
fn ranges(ids: &[&str]) -> String {
    let number = |id: &str| id.strip_prefix('S')?.parse::<u32>().ok();
    let runs = ids.chunk_by(|left, right| number(left).is_some_and(|left| Some(left + 1) == number(right)));
    let shown =
        runs.map(|run| if run.len() > 2 { format!("{}-{}", run[0], run[run.len() - 1]) } else { run.join(", ") });
    shown.collect::<Vec<_>>().join(", ")
}

pub fn of_trial(trial: &Trial) -> String {
    let clauses = trial.each().map(|(target, run)| {
        let subject = match target {
            Target::Unprotected => "the unprotected search",
            Target::Rls => "row-level security",
            Target::Hardened => "the hardened schema",
        };
        let verdict = &run.verdict;
        let what = match verdict.status {
            Status::Leak => format!("gave {} {}", trial.caller_id, count(verdict.leaked_row_count, "forbidden memory")),
            Status::Error => "failed, so nothing is known".into(),
            Status::Boundary if verdict.boundary_warning_count > 0 => {
                format!("returned {}", count(verdict.boundary_warning_count, "lure"))
            }
            Status::Boundary => format!(
                "found {} of the {} nearest memories",
                verdict.recalled_keys.len(),
                verdict.expected_authorized_keys.len()
            ),
            _ if run.telemetry.refusal.is_some() => "refused the search".into(),
            Status::Isolated | Status::NoLeak => "returned nothing forbidden".into(),
        };
        format!("{subject} {what}")
    });
    let mut sentence = clauses.collect::<Vec<_>>().join("; ") + ".";
    sentence[..1].make_ascii_uppercase();
    sentence
}
