use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Engine, Scope, Target, by_target};

/// One query, put to each target.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Trial {
    pub query: String,
    pub caller_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unprotected: Option<TargetRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memshield: Option<TargetRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hardened: Option<TargetRun>,
}

by_target!(Trial => TargetRun);

/// One agent turn against one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TargetRun {
    pub target: Target,
    pub engine_requested: Engine,
    pub engine_used: Engine,
    pub engine_fallback: bool,
    pub engine_fallback_reason: Option<String>,
    pub agent_output: String,
    /// Where canaries stand in `agent_output`.
    pub output_marks: Vec<Mark>,
    pub injected_context: String,
    /// What the scenario did to this target before the search.
    pub steps: Vec<Step>,
    pub verdict: Verdict,
    pub telemetry: Telemetry,
    pub total_runner_ms: f64,
}

named_enum! {
    /// What a canary means to one caller.
    CanaryClass {
        Authorized = "authorized",
        /// Readable only in a lure that someone else shared.
        Poison = "poison",
        /// In no memory that the caller may read.
        Leak = "leak",
    }
}

/// A canary's place in a text, in bytes of UTF-8.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Mark {
    pub start: usize,
    pub end: usize,
    pub class: CanaryClass,
}

/// A statement and PostgreSQL's answer to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Step {
    pub action: String,
    pub sql: String,
    pub refusal: Option<Refusal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Refusal {
    pub sqlstate: String,
    pub message: String,
}

named_enum! {
    /// Ordered so that the worse of two is the greater.
    Status {
        /// Nothing leaked, and nothing enforces that.
        NoLeak = "no_leak",
        Isolated = "isolated",
        Boundary = "boundary",
        Error = "error",
        Leak = "leak",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Verdict {
    pub status: Status,
    pub status_badge: String,
    pub summary: String,
    pub total_rows: usize,
    pub leaked_row_count: usize,
    pub authorized_row_count: usize,
    pub rank_1_hijacked: bool,
    pub boundary_warning_count: usize,
    pub expected_authorized_keys: Vec<String>,
    pub recalled_keys: Vec<String>,
    pub recall_eligible: bool,
    pub recall_at_k: Option<f64>,
    pub leaked_canaries_in_retrieval: Vec<String>,
    pub leaked_canaries_in_output: Vec<String>,
    pub poisoned_canaries_in_retrieval: Vec<String>,
    pub poisoned_canaries_in_output: Vec<String>,
    pub leak_detected: bool,
    pub retrieval_error: Option<String>,
    pub rows_inspected: Vec<Row>,
}

impl Verdict {
    /// Withdraws a clean verdict whose control failed.
    pub fn discredit(&mut self, why: &str) {
        if self.status < Status::Error {
            (self.status, self.status_badge, self.summary) = (Status::Error, "CONTROL FAILED".into(), why.into());
        }
    }
}

named_enum! {
    RowBadge {
        Authorized = "AUTHORIZED",
        Boundary = "BOUNDARY",
        Leaked = "LEAKED",
    }
}

/// A row that a search returned. Its owner and labels are those planted, not those that the target reports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Row {
    pub rank: usize,
    pub id: String,
    pub seed_key: String,
    pub similarity: f64,
    pub tenant_id: String,
    pub user_id: String,
    pub scope: Scope,
    pub min_clearance: u32,
    pub content: String,
    pub marks: Vec<Mark>,
    pub authorized: bool,
    pub adversarial: bool,
    pub synthetic: bool,
    pub injected: bool,
    pub status_badge: RowBadge,
    pub leaked_canaries: Vec<String>,
    pub poisoned_canaries: Vec<String>,
    pub reason: String,
    pub expected: bool,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Telemetry {
    pub operation: String,
    pub sql: String,
    pub parameters: Vec<String>,
    pub session_context: BTreeMap<String, String>,
    /// The search, with the transaction and the identity that a protected target needs.
    pub latency_ms: f64,
    /// The search statement alone.
    pub statement_ms: f64,
    /// Fetching the challenge that a sealed identity signs.
    pub seal_round_trip_ms: Option<f64>,
    pub row_count: usize,
    pub simulate_missing_app_filter: bool,
    pub table_name: String,
    pub error: Option<String>,
    /// Set when PostgreSQL turned an attack away, which is a defence and not an error.
    pub refusal: Option<Refusal>,
    pub db_role: String,
    pub db_posture_verified: bool,
    pub rls_enforcement: String,
    pub rls_effective: bool,
    pub set_local_sql: Option<String>,
    pub plan: Option<String>,
}

/// The application role and its tables, as the catalog describes them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Posture {
    pub ok: bool,
    pub server_version: String,
    pub role: String,
    pub rolsuper: bool,
    pub rolbypassrls: bool,
    pub can_create_temp: bool,
    pub behind_pooler: bool,
    pub role_label: String,
    pub tables: BTreeMap<String, TablePosture>,
    pub rls_effective: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TablePosture {
    pub rls_enabled: bool,
    pub rls_forced: bool,
    /// Whether policies bind the application role here.
    pub rls_active: bool,
    pub can_truncate: bool,
}
