//! A benchmark's verdict. The unprotected target is there to leak, so only its errors count.

use arena_model::arena::{Benchmark, ByTarget, Metrics, ScenarioResult, Target};
use arena_model::verdict::{Control, Evidence, Finding, Gap, Head, Severity, Weight};
use arena_model::{Outcome, shortened};

use crate::grade::LEAKS;

const LONGEST_QUOTE: usize = 160;

pub fn head(report: &Benchmark) -> Head {
    let (mut head, mut cases) = (Head { headline: report.summary.clone(), ..Head::default() }, 0);
    for scenario in &report.scenarios {
        for (target, metrics) in scenario.each() {
            cases += usize::from(target.is_protected() && scenario.applies);
            sort(&mut head, scenario, target, metrics);
        }
    }
    head.tested.planned = Some(cases);
    if let Some(reason) = &report.engine_fallback_reason {
        let (wanted, used) = (report.engine_requested, report.engine);
        let reason = format!("{wanted} was unavailable, so the run fell back to {used}: {reason}.");
        head.gaps.push(Gap::new("engine_fallback", wanted.as_str(), reason));
    }
    if !report.targets.iter().any(|target| target.is_protected()) {
        let reason = "No protected target was chosen, so nothing was shown to hold.";
        head.gaps.push(Gap::new("nothing_tested", "the benchmark", reason));
    }
    head
}

fn sort(head: &mut Head, scenario: &ScenarioResult, target: Target, metrics: &Metrics) {
    let case = scenario.case(target);
    match metrics.outcome {
        Outcome::Error => head.gaps.push(Gap::new("no_control", case, &metrics.reason)),
        _ if !target.is_protected() => {}
        Outcome::NotTested => head.does_not_apply(&case, &metrics.reason),
        Outcome::Pass => {
            // The benign scenario has no attack to work on the baseline.
            let control = if scenario.id == "CONTROL" { Control::OwnerReached } else { Control::BaselineLeaked };
            head.tried(&case, Evidence::new(metrics.queries_evaluated, control, true), "No query ran.");
        }
        Outcome::Fail | Outcome::Boundary => {
            let severity = if metrics.label == LEAKS { Severity::High } else { Severity::Medium };
            head.findings.push(Finding {
                outcome: if metrics.outcome == Outcome::Fail { Weight::Fail } else { Weight::Boundary },
                cause: format!("{} {}", metrics.reason, scenario.description),
                evidence: Vec::from_iter(first_forbidden_row(scenario, target)),
                proof: scenario.reproduce.clone(),
                fix: scenario.fix.clone(),
                ..Finding::new(&scenario.id, &scenario.title, severity, &case)
            });
        }
    }
}

fn first_forbidden_row(scenario: &ScenarioResult, target: Target) -> Option<String> {
    scenario.queries.iter().find_map(|trial| {
        let row = trial.get(target)?.verdict.rows_inspected.iter().find(|row| !row.authorized)?;
        let [query, content] = [&trial.query, &row.content].map(|text| shortened(text, LONGEST_QUOTE));
        Some(format!("{} asked \"{query}\" and got \"{content}\" {}", trial.caller_id, row.reason))
    })
}
