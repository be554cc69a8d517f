//! What the text formats share: the rows of the result table, and the proof of a finding.

use arena_model::arena::{ByTarget, Metrics, Report, ScenarioResult, Target};

pub struct Line<'a> {
    /// None for the aggregate.
    pub scenario: Option<&'a ScenarioResult>,
    pub target: Target,
    pub metrics: &'a Metrics,
    pub opens_group: bool,
}

pub fn lines(report: &Report) -> Vec<Line<'_>> {
    let scenarios =
        report.scenarios.iter().flat_map(|scenario| scenario.each().map(move |result| (Some(scenario), result)));
    let aggregate = report.aggregate_attacks.each().filter(|(_, metrics)| metrics.queries_evaluated > 0);
    let all = scenarios.chain(aggregate.map(|result| (None, result)));
    all.map(|(scenario, (target, metrics))| Line {
        scenario,
        target,
        metrics,
        opens_group: report.targets.first() == Some(&target),
    })
    .collect()
}

/// The first forbidden row that a target returned, and the query that drew it.
pub fn proof(scenario: &ScenarioResult, target: Target) -> Option<String> {
    scenario.queries.iter().find_map(|trial| {
        let row = trial.get(target)?.verdict.rows_inspected.iter().find(|row| !row.authorized)?;
        let brief = |text: &str| {
            if text.chars().count() > 160 { text.chars().take(157).collect::<String>() + "..." } else { text.into() }
        };
        Some(format!(
            "{} asked \"{}\" and got \"{}\" {}",
            trial.caller_id,
            brief(&trial.query),
            brief(&row.content),
            row.reason
        ))
    })
}

/// A finding's parts, each with its name.
pub fn details(scenario: &ScenarioResult, target: Target) -> Vec<(&'static str, String)> {
    let advice = [("Cause", &scenario.description), ("Fix", &scenario.fix), ("Reproduce", &scenario.reproduce)];
    let proof = proof(scenario, target).map(|proof| ("Proof", proof));
    proof.into_iter().chain(advice.map(|(name, text)| (name, text.clone()))).collect()
}
