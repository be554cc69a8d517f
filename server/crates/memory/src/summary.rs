//! A report's and an attack's results in a sentence.

use arena_model::arena::{ByTarget, Metrics, ScenarioResult, Status, Target, Trial};
use arena_model::{Outcome, count};

use crate::grade::LEAKS;

/// What a target did in a scenario. Of the unprotected one, only what it is there for.
fn verb(target: Target, metrics: &Metrics) -> Option<&'static str> {
    Some(match metrics.outcome {
        Outcome::Error => "could not be checked in",
        Outcome::Fail if !target.is_protected() => "falls, as expected, to",
        _ if !target.is_protected() => return None,
        Outcome::Fail | Outcome::Boundary if metrics.label == LEAKS => "leaks in",
        Outcome::Fail => "falls to",
        Outcome::Boundary => "meets a boundary in",
        Outcome::Pass => "holds in",
        Outcome::NotTested => return None,
    })
}

pub fn of_report(scenarios: &[ScenarioResult], targets: &[Target]) -> String {
    const WORST_FIRST: [&str; 6] = [
        "leaks in",
        "falls to",
        "falls, as expected, to",
        "could not be checked in",
        "meets a boundary in",
        "holds in",
    ];
    let sentence = |&target: &Target| {
        let clause = |wanted: &&str| {
            let has_it = |scenario: &&ScenarioResult| {
                scenario.get(target).and_then(|metrics| verb(target, metrics)) == Some(wanted)
            };
            let ids: Vec<_> = scenarios.iter().filter(has_it).map(|scenario| scenario.id.as_str()).collect();
            (!ids.is_empty()).then(|| format!("{wanted} {}", ranges(&ids)))
        };
        let clauses: Vec<_> = WORST_FIRST.iter().filter_map(clause).collect();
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
