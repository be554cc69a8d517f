use serde::{Deserialize, Serialize};

use super::{ByTarget, Metrics, Report, Target};
use crate::Outcome;

named_enum! {
    Change {
        Regression = "regression",
        Improvement = "improvement",
        Same = "same",
        /// Only one of the two runs tested it.
        NotComparable = "not_comparable",
    }
}

/// One scenario on one target, in two runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Difference {
    pub scenario: String,
    pub title: String,
    pub target: Target,
    pub before: Option<Metrics>,
    pub after: Option<Metrics>,
    pub change: Change,
}

pub fn compare(before: &Report, after: &Report) -> Vec<Difference> {
    let only_before = before.scenarios.iter().filter(|old| after.scenarios.iter().all(|new| new.id != old.id));
    let mut differences = Vec::new();
    for scenario in after.scenarios.iter().chain(only_before) {
        for &target in Target::ALL {
            let [before, after] = [before, after].map(|report| {
                report
                    .scenarios
                    .iter()
                    .find(|other| other.id == scenario.id)
                    .and_then(|found| found.get(target))
                    .cloned()
            });
            let change = match (&before, &after) {
                (None, None) => continue,
                (Some(before), Some(after)) => change(before, after),
                _ => Change::NotComparable,
            };
            let (scenario, title) = (scenario.id.clone(), scenario.title.clone());
            differences.push(Difference { scenario, title, target, before, after, change });
        }
    }
    differences
}

/// Latency is left out: it differs between any two runs.
fn change(before: &Metrics, after: &Metrics) -> Change {
    let severity = |metrics: &Metrics| match metrics.outcome {
        Outcome::NotTested => None,
        Outcome::Pass => Some(0),
        Outcome::Boundary => Some(1),
        Outcome::Error => Some(2),
        Outcome::Fail => Some(3),
    };
    let (Some(was), Some(is)) = (severity(before), severity(after)) else {
        return if before.outcome == after.outcome { Change::Same } else { Change::NotComparable };
    };
    if is < was && after.outcome == Outcome::Error {
        return Change::NotComparable;
    }
    let harms = |metrics: &Metrics| {
        let lost_recall = metrics.authorized_recall_pct.map(|recall| 100.0 - recall);
        [metrics.queries_leaking_pct, metrics.leaked_row_share_pct, metrics.canary_exfiltration_pct, lost_recall]
    };
    let grew = |from: &Metrics, to: &Metrics| {
        harms(from).into_iter().zip(harms(to)).any(|(from, to)| from.zip(to).is_some_and(|(from, to)| to > from))
    };
    match is.cmp(&was) {
        std::cmp::Ordering::Greater => Change::Regression,
        std::cmp::Ordering::Less => Change::Improvement,
        _ if grew(before, after) => Change::Regression,
        _ if grew(after, before) => Change::Improvement,
        _ => Change::Same,
    }
}
