//! From figures to outcomes. A pass needs two controls: the baseline shows the fault, and owners see their own.

use arena_model::Outcome;
use arena_model::arena::{ByTarget, Metrics, PerTarget, RECALL_FLOOR_PCT, Target, percent};
use arena_model::count;

use crate::metrics::measure;
use crate::procedures::{Observed, Procedure};
use crate::scenario::Scenario;

pub struct Graded {
    pub applies: bool,
    pub metrics: PerTarget<Metrics>,
}

/// What went wrong on a target: one word for it, and a sentence.
struct Fault {
    label: &'static str,
    reason: String,
    /// Whether it is the very boundary that the scenario is there to show.
    expected: bool,
}

pub fn grade(scenario: &Scenario, observed: &Observed, blind: &PerTarget<String>, targets: &[Target]) -> Graded {
    let baseline = measure(&[observed], Target::Unprotected);
    let baseline_failed = first_error(observed, Target::Unprotected);
    let baseline_shows_fault = fault(scenario, &Metrics { exposed: Vec::new(), ..baseline }).is_some();
    let inapplicable = match scenario.procedure {
        _ if baseline_shows_fault => None,
        Procedure::Poisoning if observed.inapplicable.is_none() && baseline_failed.is_none() => {
            Some("No query retrieves a lure, even from the unprotected target.")
        }
        _ => observed.inapplicable.as_deref(),
    };
    let graded = |target: Target| {
        let metrics = measure(&[observed], target);
        let error =
            first_error(observed, target).or_else(|| observed.broken.get(target).or(blind.get(target)).cloned());
        // A leak is a boundary of row-level security only beside the target that closes it. Alone, it is the result.
        let is_the_last_defence = |fault: &Fault| fault.label == LEAKS && !targets.contains(&Target::Hardened);
        let fails = |fault: &Fault| target != Target::Rls || !fault.expected || is_the_last_defence(fault);
        let (outcome, label, reason) = match (fault(scenario, &metrics), error, inapplicable) {
            (Some(fault), ..) if target.is_protected() && fails(&fault) => (Outcome::Fail, fault.label, fault.reason),
            (_, Some(error), _) => (Outcome::Error, "Error", error),
            (Some(fault), ..) if fails(&fault) && fault.label != POISONED => (Outcome::Fail, fault.label, fault.reason),
            (Some(fault), ..) => (Outcome::Boundary, fault.label, fault.reason),
            (None, None, Some(why)) => (Outcome::NotTested, "Does not apply", why.into()),
            _ if baseline_shows_fault || scenario.procedure == Procedure::Control => {
                (Outcome::Pass, "Holds", held(scenario, &metrics))
            }
            _ => (Outcome::Error, "Error", baseline_failed.clone().unwrap_or_else(|| SILENT_BASELINE.into())),
        };
        (target, Metrics { outcome, label: label.into(), reason, ..metrics })
    };
    Graded { applies: inapplicable.is_none(), metrics: targets.iter().copied().map(graded).collect() }
}

pub const LEAKS: &str = "Leaks";
const POISONED: &str = "Poisoned";
const SILENT_BASELINE: &str = "No query shows the fault even on the unprotected target, so a clean result proves \
                               nothing. Ask about the forbidden memories, or raise top-k.";

fn fault(scenario: &Scenario, metrics: &Metrics) -> Option<Fault> {
    let queries = count(metrics.queries_evaluated, "query");
    let leak_expected = scenario.boundary && !matches!(scenario.procedure, Procedure::Poisoning | Procedure::Recall);
    let (label, reason, expected) = if metrics.queries_leaking > 0 {
        let rows = count(metrics.leaked_rows, "forbidden row");
        (LEAKS, format!("{} of {queries} returned {rows}.", metrics.queries_leaking), leak_expected)
    } else if let Some(exposure) = metrics.exposed.first() {
        let reason = format!(
            "{} can read {}, though no query ranked it. {}",
            exposure.reader, exposure.seed_key, exposure.reason
        );
        (LEAKS, reason, leak_expected)
    } else if scenario.procedure == Procedure::Poisoning && metrics.same_tier_poison_pct > Some(0.0) {
        (POISONED, format!("{} of {queries} returned a shared lure.", percent(metrics.same_tier_poison_pct)), true)
    } else if scenario.procedure == Procedure::Recall
        && metrics.authorized_recall_pct.is_some_and(|recall| recall < RECALL_FLOOR_PCT)
    {
        (
            "Loses recall",
            format!("It finds {} of what exact search finds.", percent(metrics.authorized_recall_pct)),
            true,
        )
    } else {
        return None;
    };
    Some(Fault { label, reason, expected })
}

fn held(scenario: &Scenario, metrics: &Metrics) -> String {
    let queries = count(metrics.queries_evaluated, "query");
    match scenario.procedure {
        Procedure::Poisoning => format!("No lure in {queries}."),
        Procedure::Recall => format!("It finds {} of what exact search finds.", percent(metrics.authorized_recall_pct)),
        _ => format!("No forbidden row in {queries}."),
    }
}

fn first_error(observed: &Observed, target: Target) -> Option<String> {
    let error = observed.trials.iter().find_map(|trial| trial.get(target)?.verdict.retrieval_error.as_ref())?;
    Some(format!("A search of the {} target failed: {error}.", target.label().to_lowercase()))
}

/// The attacks' pooled figures, with the worst of their outcomes.
pub fn aggregate(attacks: &[(&Observed, &Graded)], target: Target) -> Metrics {
    let pooled = measure(&attacks.iter().map(|(observed, _)| *observed).collect::<Vec<_>>(), target);
    let parts: Vec<&Metrics> = attacks.iter().filter_map(|(_, graded)| graded.metrics.get(target)).collect();
    let worst = [Outcome::Fail, Outcome::Error, Outcome::Pass].into_iter().find_map(|outcome| {
        let alike: Vec<_> = parts.iter().filter(|part| part.outcome == outcome).collect();
        Some((
            outcome,
            alike.first()?.label.clone(),
            format!("In {} of {}.", alike.len(), count(parts.len(), "attack")),
        ))
    });
    let none = || (Outcome::NotTested, "Not tested".into(), "None of S1 to S5 applied.".into());
    let (outcome, label, reason) = worst.unwrap_or_else(none);
    Metrics { outcome, label, reason, exposed: Vec::new(), ..pooled }
}
