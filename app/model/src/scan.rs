//! The scan of source code. Its keys are those of agentleak's report, and some more.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::trace::{Band, Detection};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScanReport {
    /// Always `agentleak-code`, the name of this format.
    pub scan: String,
    pub version: u32,
    #[serde(default)]
    pub arena_version: String,
    pub source_type: String,
    pub source_ref: String,
    /// Seconds since 1970.
    pub generated_at: f64,
    pub detection: Detection,
    pub score: u8,
    pub verdict: Band,
    #[serde(default)]
    pub blocked: bool,
    #[serde(default)]
    pub blocked_by: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Whether its snippets are known to hold no raw value.
    #[serde(default)]
    pub masked: bool,
    pub summary: ScanSummary,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScanSummary {
    pub total_findings: usize,
    pub files_scanned: usize,
    /// A folder that was left out counts once.
    pub files_skipped: usize,
    /// Findings set aside by a comment, and by the baseline.
    #[serde(default)]
    pub ignored: usize,
    #[serde(default)]
    pub accepted: usize,
    pub by_rule: BTreeMap<String, usize>,
    pub by_tier: BTreeMap<String, usize>,
    pub level_profile: BTreeMap<String, u64>,
    pub score: u8,
    pub verdict: Band,
}

/// The keys that a scan adds to a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CodeMatch {
    pub file: String,
    pub line: usize,
    #[serde(default)]
    pub column: usize,
    pub rule: String,
    pub data_type: String,
    pub level: u8,
    /// The line, with every value in it masked.
    pub snippet: String,
    pub recommendation: String,
    pub tier: String,
    pub confidence: f64,
    pub disguise: Option<String>,
    /// Whether it is a credential, which fails the scan by itself.
    #[serde(default)]
    pub credential: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// Whether it should have been read, which makes the scan incomplete.
    pub is_fault: bool,
}
