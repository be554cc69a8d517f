//! The benchmark of a gated page store, and the audit of a model server's prefix cache.

use serde::{Deserialize, Serialize};

use crate::certificate::Erasure;
use crate::outline::{Block, Case, Cell, Outline, Outlined, Section};
use crate::{Outcome, ReportOutcome};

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
    pub outcome: ReportOutcome,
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

impl Outlined for IsolationReport {
    fn outcome(&self) -> ReportOutcome {
        self.outcome
    }

    fn headline(&self) -> String {
        let Workload { decisions, mismatches, .. } = self.workload;
        format!(
            "The gate passed {} of {} cases, and {mismatches} of {decisions} random decisions were wrong. The baseline leaked in {}.",
            self.passed_cases, self.corpus_size, self.baseline_failed_cases
        )
    }

    fn outline(&self) -> Outline<'_> {
        let row = |own: &IsolationCase| {
            let baseline = if own.baseline == own.expected {
                Cell::from("right")
            } else {
                Cell::toned("serves it", Outcome::Boundary)
            };
            [Cell::from(&own.name), Cell::code(&own.gate), Cell::toned(own.outcome(), own.outcome()), baseline]
        };
        let places =
            self.erasure.places.iter().map(|own| [Cell::from(&own.place), own.before.into(), own.after.into()]);
        Outline {
            title: "isolation benchmark".into(),
            verdict: Cell::verdict(self.outcome),
            summary: self.headline(),
            notes: Vec::new(),
            facts: vec![
                ("Back end", self.backend.clone()),
                ("Seed", self.seed.to_string()),
                ("Decisions a second", format!("{:.0}", self.workload.decisions_per_second)),
                ("Commit", self.git_commit.chars().take(12).collect()),
            ],
            sections: vec![
                Section::new(
                    "Cases",
                    Block::table(["Case", "The gate says", "Result", "Baseline"], self.cases.iter().map(row), 0),
                ),
                Section::new(
                    "Erasure of one tenant",
                    Block::table(["Place", "Pages before", "Pages after"], places, 0),
                ),
                Section::new("Boundary", [Block::Text(self.boundary.clone())]),
            ],
        }
    }

    fn cases(&self) -> Vec<Case> {
        let case = |own: &IsolationCase| {
            Case::new(&own.name, own.outcome(), &self.backend, format!("Expected {}, got {}.", own.expected, own.gate))
        };
        self.cases.iter().map(case).chain([Case::gate(self.outcome, &self.backend, &self.headline(), &[])]).collect()
    }
}

impl IsolationCase {
    fn outcome(&self) -> Outcome {
        if self.passed { Outcome::Pass } else { Outcome::Fail }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CacheAuditReport {
    pub schema: String,
    pub arena_version: String,
    pub outcome: ReportOutcome,
    /// `shared`, `isolated` or `unknown`.
    pub verdict: String,
    pub summary: String,
    pub notes: Vec<String>,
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
    pub fix: String,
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

impl Histogram {
    /// Each arm's name, and its bins as shares of the fullest.
    pub fn arms(&self) -> [(&'static str, Vec<f64>); 2] {
        let fullest = self.primed.iter().chain(&self.fresh).copied().max().unwrap_or(0).max(1) as f64;
        [("Primed", &self.primed), ("Fresh", &self.fresh)]
            .map(|(name, bins)| (name, bins.iter().map(|count| *count as f64 / fullest).collect()))
    }
}

impl Outlined for CacheAuditReport {
    fn outcome(&self) -> ReportOutcome {
        self.outcome
    }

    fn headline(&self) -> String {
        self.summary.clone()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn outline(&self) -> Outline<'_> {
        let row = |(name, level, if_hit, if_not): (&str, &CacheLevel, Outcome, Outcome)| {
            [
                name.into(),
                if level.hit_detected { Cell::toned("hit", if_hit) } else { Cell::toned("no hit", if_not) },
                format!("{:.1e}", level.p_value).into(),
                format!("{:.2}", level.effect_size).into(),
                format!("{:.1} / {:.1}", level.median_primed_ms, level.median_fresh_ms).into(),
                level
                    .reported_hits
                    .map_or("not reported".into(), |[primed, fresh]| format!("{primed} / {fresh}"))
                    .into(),
            ]
        };
        let levels = [
            ("Same tenant (control)", &self.same_tenant, Outcome::Pass, Outcome::Error),
            ("Across tenants", &self.cross_tenant, Outcome::Fail, self.outcome.into()),
        ];
        let columns =
            ["Level", "Result", "p-value", "Effect size", "Median ms, primed / fresh", "Reported hits, primed / fresh"];
        Outline {
            title: format!("cache audit of {}", self.target),
            verdict: Cell::verdict(self.outcome),
            summary: self.summary.clone(),
            notes: self.notes.clone(),
            facts: vec![
                ("Model", self.model.clone()),
                ("Samples an arm", self.samples.to_string()),
                ("Level of the test", self.alpha.to_string()),
                (
                    "Tokens spent",
                    self.tokens_spent.map_or(format!("about {}", self.token_budget), |spent| spent.to_string()),
                ),
            ],
            sections: vec![
                Section::new("Result", Block::table(columns, levels.into_iter().map(row), 0)),
                Section::new("Latency", levels.map(|(name, level, ..)| Block::Histogram(name, &level.histogram))),
                Section::new("The fix", (!self.fix.is_empty()).then(|| Block::Text(self.fix.clone()))),
            ],
        }
    }

    fn cases(&self) -> Vec<Case> {
        vec![Case {
            help: self.fix.clone(),
            ..Case::new("shared_prefix_cache", self.outcome.into(), &self.target, &self.summary)
        }]
    }
}
