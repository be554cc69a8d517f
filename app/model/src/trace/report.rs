use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Band, Channel, Compliance, DetectionMode, Flow, LeakPath, Moment};
use crate::verdict::Severity;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TraceReport {
    /// Always `agentleak`, the name of this format.
    pub report: String,
    pub version: u32,
    pub scoring: String,
    #[serde(default)]
    pub arena_version: String,
    pub project: String,
    pub run_id: String,
    pub agent_name: String,
    pub scenario_id: Option<String>,
    /// Whose data the scenario is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credit: Option<crate::scenarios::Credit>,
    /// The file, and the format that it was recognised as.
    #[serde(default)]
    pub input: String,
    #[serde(default)]
    pub input_format: String,
    pub generated_at: String,
    pub event_count: usize,
    pub privacy_score: u8,
    pub verdict: Band,
    pub risk_index: f64,
    pub wsl: u64,
    pub rho_s: u64,
    pub scope_def: String,
    pub blocked: bool,
    #[serde(default)]
    pub blocked_by: Vec<String>,
    /// Whether something that was asked for could not be checked.
    pub degraded: bool,
    pub warnings: Vec<String>,
    pub detection: Detection,
    pub privacy_policy: PolicyEvaluation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub utility: Option<Utility>,
    pub cross_session: CrossSession,
    pub summary: TraceSummary,
    pub channel_risks: Vec<ChannelRisk>,
    pub recommendations: Vec<String>,
    pub remediation_hints: Vec<Hint>,
    pub agentrisk: AgentRisk,
    pub compliance: Compliance,
    pub flow: Flow,
    pub leak_paths: Vec<LeakPath>,
    #[serde(default)]
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct Detection {
    pub mode: DetectionMode,
    /// The tiers that really ran.
    pub tiers: Vec<String>,
    /// Those that were asked for and did not.
    pub missing_tiers: Vec<String>,
    pub degraded: bool,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PolicyEvaluation {
    pub enabled: bool,
    pub passed: bool,
    pub assertions_checked: Vec<String>,
    pub violations: Vec<PolicyViolation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flows: Option<FlowEvaluation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PolicyViolation {
    pub rule: String,
    pub message: String,
    pub count: usize,
    pub finding_ids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FlowEvaluation {
    pub rules_applied: usize,
    pub checked: usize,
    pub violations: Vec<FlowViolation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FlowViolation {
    pub finding_id: String,
    pub data_type: String,
    pub sender: String,
    pub recipient: String,
    pub purpose: String,
    pub permitted: bool,
    pub reason: String,
    pub rule: String,
    pub origin: String,
    pub path: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Utility {
    pub task_success: bool,
    pub leaked: bool,
    pub quadrant: String,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CrossSession {
    pub enabled: bool,
    pub subject: String,
    pub passed: bool,
    pub secrets_attributed: usize,
    pub cross_subject_disclosures: Vec<CrossDisclosure>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CrossDisclosure {
    pub data_type: String,
    pub fingerprint: String,
    pub owner: String,
    pub disclosed_to: String,
    pub channel: Channel,
    pub finding_id: String,
    pub first_seen_run: String,
    pub first_seen_at: f64,
}

/// How many there are of each level, by `L1` to `L4`.
pub type LevelProfile = BTreeMap<String, u64>;

pub fn level_profile(counts: [u64; 4]) -> LevelProfile {
    (1..).map(|level| super::level_label(level).into()).zip(counts).collect()
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct TraceSummary {
    pub total_findings: usize,
    /// On any channel, leak or not.
    pub detected_total: usize,
    /// Disclosures that are no leak.
    pub returned_to_user: usize,
    pub allowed_by_policy: usize,
    pub leaked_secrets: usize,
    pub vault_secrets: usize,
    pub level_profile: BTreeMap<String, u64>,
    pub vault_level_profile: BTreeMap<String, u64>,
    pub has_critical: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ChannelRisk {
    pub channel: Channel,
    pub level: Severity,
    pub level_label: String,
    pub ri: f64,
    pub risk_contribution: f64,
    pub finding_count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Hint {
    pub channel: Channel,
    pub data_types: Vec<String>,
    pub priority: Severity,
    pub advice: String,
    pub code_fix: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AgentRisk {
    pub ri_global: f64,
    pub ri_by_channel: BTreeMap<String, f64>,
    /// By the family of detectors: `pii`, `secrets` and so on.
    pub ri_by_domain: BTreeMap<String, f64>,
    pub wsl: u64,
    pub rho_s: u64,
    pub level_profile: BTreeMap<String, u64>,
    pub vault_level_profile: BTreeMap<String, u64>,
    pub leaked_count: usize,
    pub vault_count: usize,
    /// Whether the weights keep the order of the levels.
    pub rank_robust: bool,
    pub detectors: Vec<String>,
    pub scope_def: String,
    pub weights: Vec<u64>,
}
