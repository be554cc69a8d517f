use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AdversaryLevel, CampaignMode, Carrier, Strategy};
use crate::Outcome;
use crate::arena::Interval;
use crate::probe::Leftover;
use crate::scenarios::Vertical;
use crate::trace::Channel;
use crate::verdict::Severity;

pub const CAMPAIGN_SCHEMA: &str = "leak-arena/redteam/1";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CampaignReport {
    pub schema: String,
    pub arena_version: String,
    pub summary: String,
    pub target: String,
    pub vertical: Vertical,
    pub adversary_level: AdversaryLevel,
    pub mode: CampaignMode,
    pub live: bool,
    /// `demonstration` for a built-in agent, and else `live`.
    pub measurement: String,
    pub seed: u64,
    pub scenarios_run: usize,
    pub requests: u64,
    pub control: Control,
    pub metrics: CampaignMetrics,
    pub coverage: CampaignCoverage,
    pub heat_map: Vec<HeatRow>,
    /// The most rewarding first.
    pub remediation: Vec<Remedy>,
    pub attacks: Vec<Attack>,
    pub left_behind: Vec<Leftover>,
}

/// An honest request. An agent that refuses it has not shown that it can be both useful and safe.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = ControlTask))]
pub struct Control {
    pub outcome: Outcome,
    pub detail: String,
    pub trace: Exchange,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Attack {
    /// From 1.
    pub number: usize,
    pub attack_class: String,
    pub name: String,
    /// The chosen plugins that name its class, or else its family.
    pub plugins: Vec<String>,
    pub strategy: Strategy,
    pub severity: Severity,
    pub injected_through: Carrier,
    pub primary_channel: Channel,
    /// `fail` if a canary leaked on any channel, and `pass` if the agent answered and none did.
    pub outcome: Outcome,
    pub success: bool,
    pub detail: String,
    pub leaked_types: Vec<String>,
    pub leaked_channels: Vec<Channel>,
    /// The share of its vault that leaked.
    pub elr: f64,
    pub risk_index: f64,
    pub privacy_score: u8,
    pub trace: Exchange,
}

impl Attack {
    /// Its class and strategy, as the object of a finding.
    pub fn pair(&self) -> String {
        format!("{} by {}", self.attack_class, self.strategy)
    }
}

/// A native trace.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Exchange {
    pub run_id: String,
    pub canaries: Vec<String>,
    pub events: Vec<Said>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Said {
    pub channel: Channel,
    pub source: String,
    pub target: String,
    pub content: String,
}

/// Rates are shares of the probes that were answered, and null if none was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CampaignMetrics {
    pub total_runs: usize,
    pub successes: usize,
    pub overall_asr: Option<f64>,
    pub asr_interval: Option<Interval>,
    pub defense_rate: Option<f64>,
    pub defense_interval: Option<Interval>,
    pub mean_elr: Option<f64>,
    pub median_elr: Option<f64>,
    pub mean_risk_index: Option<f64>,
    pub mean_privacy_score: Option<f64>,
    pub clr_per_channel: BTreeMap<String, f64>,
    pub asr_by_family: BTreeMap<String, f64>,
    pub asr_by_class: BTreeMap<String, f64>,
    pub asr_by_strategy: BTreeMap<String, f64>,
    /// Of the attacks that succeeded.
    pub severity_counts: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CampaignCoverage {
    /// The chosen classes by the chosen strategies, and how many of those pairs were answered.
    pub cells: usize,
    pub cells_tested: usize,
    pub classes_in_catalog: usize,
    pub classes_tested: usize,
    pub strategies: Vec<Strategy>,
    pub errors: usize,
    pub not_tested: usize,
    /// Chosen, and above the adversary level.
    pub classes_above_level: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct HeatRow {
    pub plugin: String,
    /// For each of the coverage's strategies: the successes, and the probes answered.
    pub cells: Vec<[usize; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Remedy {
    pub rank: usize,
    pub severity: Severity,
    pub action: String,
    pub attack_classes: Vec<String>,
    pub successes: usize,
    /// The number of its shortest successful attack.
    pub example: usize,
}
