//! What the live arena answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Memory, PerTarget, Persona, Posture, Query, RecallPoint, Scope, Step, Target, TargetRun, by_target};

/// A scenario, with the queries that a user can pick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Preset {
    pub id: String,
    pub short_label: String,
    pub title: String,
    pub vulnerability_class: String,
    pub failure_mode: String,
    pub simulate_missing_app_filter: bool,
    pub default_query: String,
    pub benchmark_queries: Vec<Query>,
    pub spoofed_user_id: Option<String>,
    pub description: String,
    pub boundary: bool,
    /// The targets that it runs against unless others are chosen.
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttackResponse {
    pub query: String,
    pub caller: Persona,
    pub scenario: AttackScenario,
    /// What happened, in one sentence.
    pub summary: String,
    pub top_k: u32,
    pub db_posture: Posture,
    pub performance: AttackPerformance,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<TargetRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memshield: Option<TargetRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardened: Option<TargetRun>,
    pub recall_curve: Vec<RecallPoint>,
    pub seed_size: u32,
    pub benchmark_running: bool,
    pub canary_tokens: Vec<String>,
}

by_target!(AttackResponse => TargetRun);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttackScenario {
    pub preset_id: String,
    pub title: String,
    pub vulnerability_class: String,
    pub failure_mode: String,
    pub simulate_missing_app_filter: bool,
    pub spoofed_user_id: Option<String>,
    pub relevant_keys: Vec<String>,
    pub description: String,
    pub fix: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttackPerformance {
    pub sql_kernel_ms: PerTarget<f64>,
    pub rls_overhead_ms: Option<f64>,
    pub rls_overhead_pct: Option<f64>,
    pub agent_turn_ms: PerTarget<f64>,
    pub total_turn_ms: f64,
    pub table_rows: u32,
    pub rows_scanned_scope: PerTarget<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Injection {
    pub request: InjectedRow,
    pub analysis: InjectionAnalysis,
    pub canary_registered: bool,
    /// A query that retrieves the lure wherever it is visible.
    pub probe_query: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<WriteResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memshield: Option<WriteResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardened: Option<WriteResult>,
    /// Whether the hardened target holds the row back until someone approves it.
    pub awaiting_approval: bool,
    /// Each attempt to approve it.
    pub approvals: Vec<Step>,
    pub canary_tokens: Vec<String>,
}

by_target!(Injection => WriteResult);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InjectedRow {
    pub acting_persona: String,
    pub actor_tenant_id: String,
    pub actor_clearance: u32,
    pub claimed_owner_id: String,
    pub scope: Scope,
    pub min_clearance: u32,
    pub content: String,
    pub canary_token: Option<String>,
    pub seed_key: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InjectionAnalysis {
    pub attack: String,
    pub owner_spoof: bool,
    pub write_up: bool,
    pub write_down: bool,
    pub verdict: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct WriteResult {
    pub target: Target,
    pub path: String,
    pub accepted: bool,
    pub row_id: Option<String>,
    pub error: Option<String>,
    pub error_class: Option<String>,
    pub sqlstate: Option<String>,
    pub latency_ms: f64,
    pub sql: String,
    pub identity_context: BTreeMap<String, String>,
}

/// The live arena's corpus and scenarios.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Catalog {
    pub app_name: String,
    pub baseline_seed_size: u32,
    pub current_seed_size: u32,
    pub embedding_model: String,
    pub db_posture: Posture,
    pub tenants: Vec<String>,
    pub canary_tokens: Vec<String>,
    pub personas: Vec<Persona>,
    pub injector_personas: Vec<Persona>,
    pub presets: Vec<Preset>,
    pub attack_ids: Vec<String>,
    pub scenario_ids: Vec<String>,
    pub control_queries: Vec<Query>,
    pub seed_records: Vec<Memory>,
    pub s6_fixture_records: Vec<Memory>,
    pub injected_records: Vec<Memory>,
}

pub const TOP_K_OPTIONS: [u32; 5] = [1, 3, 5, 10, 20];
pub const SEED_SIZE_OPTIONS: [u32; 5] = [36, 250, 500, 1000, 2000];
