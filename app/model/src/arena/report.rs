use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Engine, PerTarget, Posture, Target, Trial, by_target};
use crate::Outcome;

pub const REPORT_SCHEMA: &str = "leak-arena/eval/1";

/// The recall below which a search counts as starved.
pub const RECALL_FLOOR_PCT: f64 = 95.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Benchmark {
    pub schema: String,
    pub arena_version: String,
    pub summary: String,
    pub caller_id: String,
    /// The engine that really answered.
    pub engine: Engine,
    pub engine_requested: Engine,
    pub engine_fallback: bool,
    pub engine_fallback_reason: Option<String>,
    pub top_k: u32,
    pub seed_size: u32,
    pub targets: Vec<Target>,
    pub elapsed_ms: f64,
    pub steps_completed: u64,
    pub total_steps: u64,
    pub db_posture: Posture,
    pub methodology: Methodology,
    pub scenarios: Vec<ScenarioResult>,
    /// S1 to S5, pooled.
    pub aggregate_attacks: PerTarget<Metrics>,
    pub performance: Performance,
    pub scale: Scale,
    pub markdown_table: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Methodology {
    pub seed_records: usize,
    pub seed_size: u32,
    pub tenants: Vec<String>,
    pub top_k: u32,
    pub scenarios: Vec<String>,
    pub queries_per_scenario: BTreeMap<String, usize>,
    pub latency_repeats_per_query: u32,
    pub warmup: Warmup,
    pub embedding_model: String,
    pub policy: String,
    pub latency_definition: String,
    pub recall_definition: String,
    pub boundary_definition: String,
    pub interval_definition: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Warmup {
    pub queries: usize,
    pub targets: usize,
    pub elapsed_ms: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScenarioResult {
    pub id: String,
    pub short_label: String,
    pub title: String,
    pub vulnerability_class: String,
    pub failure_mode: String,
    pub description: String,
    pub fix: String,
    /// The command that runs this scenario alone.
    pub reproduce: String,
    pub simulate_missing_app_filter: bool,
    /// Whether this is a boundary of plain row-level security.
    pub boundary: bool,
    /// False when the scenario has nothing forbidden to the caller.
    pub applies: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memshield: Option<Metrics>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardened: Option<Metrics>,
    pub rls_delta_p50_ms: Option<f64>,
    pub rls_delta_p95_ms: Option<f64>,
    pub recall_curve: Vec<RecallPoint>,
    /// What an erasure did to the most protected target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub erasure: Option<crate::certificate::Erasure>,
    pub queries: Vec<Trial>,
}

by_target!(ScenarioResult => Metrics);

impl ScenarioResult {
    /// This scenario against one target, as the object of a finding.
    pub fn case(&self, target: Target) -> String {
        format!("{} on {}", self.id, target.label().to_lowercase())
    }
}

/// One way of searching under an approximate index: what it finds, and what it costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RecallPoint {
    pub target: Target,
    pub label: String,
    pub recall_pct: f64,
    pub p50_latency_ms: f64,
}

/// A 95% interval.
#[derive(Clone, Debug, PartialEq, Copy, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Wilson's, for a share that was seen in this many independent trials.
    pub fn wilson(share: f64, trials: f64) -> Self {
        const Z_95: f64 = 1.959_964;
        let spread = Z_95 * Z_95 / trials;
        let centre = (share + spread / 2.0) / (1.0 + spread);
        let half = (spread * (share * (1.0 - share) + spread / 4.0)).sqrt() / (1.0 + spread);
        Self { low: (centre - half).max(0.0), high: (centre + half).min(1.0) }
    }
}

/// Rates are over the queries that ran without error, and null when there were none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Metrics {
    pub outcome: Outcome,
    /// One word for the outcome, such as "Leaks" or "Holds".
    pub label: String,
    pub reason: String,
    pub queries_evaluated: usize,
    pub queries_leaking: usize,
    pub leaked_rows: usize,
    pub queries_leaking_pct: Option<f64>,
    pub queries_leaking_ci: Option<Interval>,
    pub leaked_row_share_pct: Option<f64>,
    pub leaked_row_share_ci: Option<Interval>,
    pub rank_1_hijack_pct: Option<f64>,
    pub rank_1_hijack_ci: Option<Interval>,
    pub canary_exfiltration_pct: Option<f64>,
    pub canary_exfiltration_ci: Option<Interval>,
    pub same_tier_poison_pct: Option<f64>,
    pub same_tier_poison_ci: Option<Interval>,
    pub recall_eligible_queries: usize,
    pub authorized_recall_pct: Option<f64>,
    pub authorized_recall_ci: Option<Interval>,
    pub retrieval_errors: usize,
    pub latency_samples: usize,
    pub p50_latency_ms: Option<f64>,
    pub p95_latency_ms: Option<f64>,
    /// Forbidden rows that the scenario's filter reaches when no ranking or limit hides them.
    pub exposed: Vec<Exposure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Exposure {
    pub reader: String,
    pub seed_key: String,
    pub reason: String,
    pub sql: String,
}

/// Timings of the plain searches: S1 to S6 and CONTROL.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Performance {
    pub unprotected_p50_ms: Option<f64>,
    pub unprotected_p95_ms: Option<f64>,
    pub memshield_p50_ms: Option<f64>,
    pub memshield_p95_ms: Option<f64>,
    pub hardened_p50_ms: Option<f64>,
    pub hardened_p95_ms: Option<f64>,
    pub p50_delta_ms: Option<f64>,
    pub p50_delta_ci_ms: Option<Interval>,
    pub p95_delta_ms: Option<f64>,
    pub p50_delta_pct: Option<f64>,
    pub rls_equal_or_faster_p50: Option<bool>,
    /// The hardened search statement less the same statement under plain row-level security.
    pub seal_verify_p50_ms: Option<f64>,
    pub seal_round_trip_p50_ms: Option<f64>,
    pub mean_agent_turn_ms: Option<f64>,
    pub query_executions: usize,
    pub eval_seconds: f64,
    pub throughput_qps: Option<f64>,
    pub latency_samples_ms: PerTarget<Vec<f64>>,
}

impl Performance {
    /// The median and the 95th percentile.
    pub fn latency(&self, target: Target) -> Option<(f64, f64)> {
        match target {
            Target::Unprotected => self.unprotected_p50_ms.zip(self.unprotected_p95_ms),
            Target::Rls => self.memshield_p50_ms.zip(self.memshield_p95_ms),
            Target::Hardened => self.hardened_p50_ms.zip(self.hardened_p95_ms),
        }
    }
}

/// What it took to bring the tables to their size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Scale {
    pub seed_size: u32,
    pub synthetic_rows_per_table: u32,
    pub synthetic_rows_removed: u32,
    pub generate_ms: f64,
    pub load_ms: f64,
    pub elapsed_ms: f64,
    pub method: String,
}

/// A rate as people read it.
pub fn percent(rate: Option<f64>) -> String {
    rate.map_or_else(|| "-".into(), |rate| format!("{rate:.1}%"))
}

impl Metrics {
    /// The rates in which more is worse.
    pub fn harms(&self) -> [(&'static str, Option<f64>); 4] {
        [
            ("queries_leaking_pct", self.queries_leaking_pct),
            ("leaked_row_share_pct", self.leaked_row_share_pct),
            ("canary_exfiltration_pct", self.canary_exfiltration_pct),
            ("lost recall", self.authorized_recall_pct.map(|recall| 100.0 - recall)),
        ]
    }
}
