//! The benchmark of a gated page store, and the audit of a model server's prefix cache.

use serde::{Deserialize, Serialize};

use crate::certificate::Erasure;

pub const ISOLATION_SCHEMA: &str = "leak-arena/isolation-bench/1";
pub const AUDIT_SCHEMA: &str = "leak-arena/cache-audit/1";
pub const DEFAULT_SEED: u64 = 42;
pub const DEFAULT_OPERATIONS: u32 = 10_000;

named_enum! {
    /// The stores that a server has of its own.
    #[derive(Default)]
    OwnStore {
        #[default]
        Memory = "memory",
        Postgres = "postgres",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default)]
pub struct IsolationRequest {
    pub seed: u64,
    pub backend: OwnStore,
}

impl Default for IsolationRequest {
    fn default() -> Self {
        Self { seed: DEFAULT_SEED, backend: OwnStore::Memory }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IsolationReport {
    pub schema: String,
    pub seed: u64,
    pub scope: String,
    pub generated_at: String,
    pub git_commit: String,
    pub backend: String,
    pub corpus_size: usize,
    pub passed_cases: usize,
    /// Whether the ungated store handed a private page to another tenant, and in how many cases.
    pub baseline_fails: bool,
    pub baseline_failed_cases: usize,
    /// The cases in which it handed over a page that does not match its digest.
    pub baseline_corrupt_cases: usize,
    pub valid: bool,
    pub boundary: String,
    pub cases: Vec<IsolationCase>,
    pub workload: Workload,
    pub erasure: Erasure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct IsolationCase {
    pub name: String,
    pub scope: String,
    pub owner: String,
    pub reader: String,
    pub digest: String,
    /// `ADMITTED`, or the reason for refusing.
    pub expected: String,
    pub gate: String,
    pub baseline: String,
    pub passed: bool,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Workload {
    pub operations: u64,
    pub threads: u64,
    /// What the gate decided, and how often that was not what the oracle expected.
    pub decisions: u64,
    pub mismatches: u64,
    pub admitted: u64,
    pub refused_for_scope: u64,
    pub refused_for_digest: u64,
    pub decisions_per_second: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CacheAuditReport {
    pub schema: String,
    pub arena_version: String,
    /// `shared`, `isolated` or `unknown`.
    pub verdict: String,
    pub summary: String,
    pub target: String,
    pub model: String,
    pub seed: u64,
    pub samples: usize,
    pub prompt_tokens: usize,
    pub prefix_fraction: f64,
    /// The chance of calling an isolated cache shared.
    pub alpha: f64,
    pub token_budget: u64,
    /// As the server counted them, if it did.
    pub tokens_spent: Option<u64>,
    /// The positive control.
    pub same_tenant: CacheLevel,
    pub cross_tenant: CacheLevel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<AnswerCache>,
    pub fix: String,
}

/// One prompt, sent whole by both tenants.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AnswerCache {
    pub is_shared: bool,
    pub samples: usize,
    /// How often the second tenant's answer had the id of the first's.
    pub repeated_ids: usize,
    /// That it came no quicker than the answer to a new prompt.
    pub p_value: f64,
}

/// Requests whose prefix was just sent, against requests whose prefix was not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CacheLevel {
    pub hit_detected: bool,
    /// Of the one-sided two-sample Kolmogorov-Smirnov test.
    pub p_value: f64,
    pub ks_statistic: f64,
    /// The chance that a primed request is quicker than a fresh one. With no cache it is 0.5.
    pub effect_size: f64,
    pub median_primed_ms: f64,
    pub median_fresh_ms: f64,
    /// How many requests of each arm the server said were mostly cached, if it says.
    pub reported_hits: Option<[usize; 2]>,
    pub histogram: Histogram,
}

/// The last bin also holds whatever is slower.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Histogram {
    pub from_ms: f64,
    pub to_ms: f64,
    pub primed: Vec<usize>,
    pub fresh: Vec<usize>,
}
