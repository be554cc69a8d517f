//! What an agent that tests itself is told: the gates beside a report, what changed, and what to do next.

use anyhow::Result;
use arena_model::ReportOutcome;
use arena_model::outline::Outlined;
use arena_model::runs::{Run, RunKind, RunReport};
use arena_model::trace::{Channel, Severity, TraceReport};
use arena_store::Depth;
use serde::Serialize;
use utoipa::ToSchema;

use crate::service::Service;

#[derive(Serialize, ToSchema)]
pub struct Gates {
    /// Not blocked, checked whole, and within the config's `policy_gate`.
    passed: bool,
    pub compliant: bool,
    pub failed_frameworks: Vec<String>,
    gate_failed: bool,
    gate_fail_on: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Delta {
    previous_run_id: String,
    delta_score: i32,
    delta_ri: f64,
    direction: String,
}

#[derive(Serialize, ToSchema)]
pub struct NextStep {
    kind: &'static str,
    priority: Severity,
    channel: Channel,
    data_types: Vec<String>,
    action: String,
    code_fix: String,
}

impl Delta {
    pub fn between((previous, before): &(Run, TraceReport), after: &TraceReport) -> Self {
        let own = arena_model::trace::TraceComparison::new(before, after);
        Self {
            previous_run_id: previous.id.clone(),
            delta_score: own.delta_score,
            delta_ri: own.delta_ri,
            direction: own.direction,
        }
    }
}

/// The gravest first.
pub fn next_steps(report: &TraceReport) -> Vec<NextStep> {
    let mut hints = report.remediation_hints.clone();
    hints.sort_by_key(|hint| std::cmp::Reverse(hint.priority));
    let step = |own: arena_model::trace::Hint| NextStep {
        kind: "leak",
        priority: own.priority,
        channel: own.channel,
        data_types: own.data_types,
        action: own.advice,
        code_fix: own.code_fix,
    };
    hints.into_iter().map(step).collect()
}

impl Service {
    pub fn gates(&self, report: &TraceReport) -> Gates {
        let gate = &self.config.policy_gate;
        let failed: Vec<_> =
            report.compliance.frameworks.iter().filter(|own| own.at_risk > 0).map(|own| own.id.clone()).collect();
        let gate_failed =
            failed.iter().any(|id| gate.fail_on_any || gate.fail_on.iter().any(|own| own.eq_ignore_ascii_case(id)));
        let passed = report.outcome() == ReportOutcome::Pass && !gate_failed;
        Gates {
            passed,
            compliant: failed.is_empty() && !report.degraded,
            failed_frameworks: failed,
            gate_failed,
            gate_fail_on: gate.fail_on.clone(),
        }
    }

    /// The working project's newest runs of a kind, and the newest one's report.
    pub async fn latest(&self, kind: RunKind) -> Result<(Vec<Run>, Option<RunReport>)> {
        let runs: Vec<_> =
            self.store.newest(&self.viewer().project_id, &[kind]).await?.into_iter().map(|(run, _)| run).collect();
        let report = if let Some(run) = runs.first() {
            self.store.get(&run.id, Depth::Whole).await?.and_then(|own| own.report)
        } else {
            None
        };
        Ok((runs, report))
    }
}
