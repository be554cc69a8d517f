//! Stored runs of any kind, and the jobs that produce them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::arena::ByTarget;
use crate::certificate::{Certificate, Erasure};
use crate::outline::{Case, Outline, Outlined};
use crate::{Outcome, ReportOutcome, arena, audit, cache, probe, redteam, scan, trace};

named_enum! {
    RunKind {
        Arena = "arena",
        Audit = "audit",
        Trace = "trace",
        Scan = "scan",
        Probe = "probe",
        Isolation = "isolation",
        CacheAudit = "cache_audit",
        Certificate = "certificate",
        Redteam = "redteam",
    }
}

impl RunKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Arena => "Arena benchmark",
            Self::Audit => "Schema audit",
            Self::Trace => "Trace analysis",
            Self::Scan => "Code scan",
            Self::Probe => "Memory probe",
            Self::Isolation => "Isolation benchmark",
            Self::CacheAudit => "Cache audit",
            Self::Certificate => "Deletion certificate",
            Self::Redteam => "Red-team campaign",
        }
    }
}

named_enum! {
    RunStatus {
        Queued = "queued",
        Running = "running",
        Completed = "completed",
        Cancelled = "cancelled",
        Failed = "failed",
        /// The process that ran it died.
        Interrupted = "interrupted",
    }
}

impl RunStatus {
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

named_enum! {
    Phase {
        Queued = "queued",
        Preparing = "pre_cleanup",
        Evaluating = "evaluating",
        CleaningUp = "post_cleanup",
        Done = "done",
    }
}

/// A run against a target that the operator's config names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TargetRequest {
    pub target: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct NamedTarget {
    pub name: String,
    pub description: String,
}

/// What a run was asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum RunSpec {
    Arena(arena::BenchmarkRequest),
    Audit(TargetRequest),
    /// An upload is analysed at once, and nothing of it is kept.
    Trace {},
    /// A trace of live traffic, which came over OTLP.
    Spans {},
    Scan {},
    Probe(TargetRequest),
    Isolation(cache::IsolationRequest),
    CacheAudit(TargetRequest),
    Certificate {},
    Redteam(redteam::CampaignRequest),
    /// It ran elsewhere, and only its report was sent.
    Pushed {
        kind: RunKind,
    },
}

impl RunSpec {
    pub fn kind(&self) -> RunKind {
        match self {
            Self::Arena(_) => RunKind::Arena,
            Self::Audit(_) => RunKind::Audit,
            Self::Trace {} | Self::Spans {} => RunKind::Trace,
            Self::Scan {} => RunKind::Scan,
            Self::Probe(_) => RunKind::Probe,
            Self::Isolation(_) => RunKind::Isolation,
            Self::CacheAudit(_) => RunKind::CacheAudit,
            Self::Certificate {} => RunKind::Certificate,
            Self::Redteam(_) => RunKind::Redteam,
            Self::Pushed { kind } => *kind,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum RunReport {
    Arena(Box<arena::Report>),
    Audit(Box<audit::Report>),
    Trace(Box<trace::TraceReport>),
    Scan(Box<scan::ScanReport>),
    Probe(Box<probe::ProbeReport>),
    Isolation(Box<cache::IsolationReport>),
    CacheAudit(Box<cache::CacheAuditReport>),
    Certificate(Box<Certificate>),
    Redteam(Box<redteam::CampaignReport>),
}

/// A benchmark and an audit have renderers of their own. Every other report is shown through its outline.
enum Shape<'a> {
    Arena(&'a arena::Report),
    Audit(&'a audit::Report),
    Outlined(RunKind, &'a dyn Outlined),
}

impl RunReport {
    fn shape(&self) -> Shape<'_> {
        match self {
            Self::Arena(report) => Shape::Arena(report),
            Self::Audit(report) => Shape::Audit(report),
            Self::Trace(report) => Shape::Outlined(RunKind::Trace, &**report),
            Self::Scan(report) => Shape::Outlined(RunKind::Scan, &**report),
            Self::Probe(report) => Shape::Outlined(RunKind::Probe, &**report),
            Self::Isolation(report) => Shape::Outlined(RunKind::Isolation, &**report),
            Self::CacheAudit(report) => Shape::Outlined(RunKind::CacheAudit, &**report),
            Self::Redteam(report) => Shape::Outlined(RunKind::Redteam, &**report),
            Self::Certificate(report) => Shape::Outlined(RunKind::Certificate, &**report),
        }
    }

    pub fn kind(&self) -> RunKind {
        match self.shape() {
            Shape::Arena(_) => RunKind::Arena,
            Shape::Audit(_) => RunKind::Audit,
            Shape::Outlined(kind, _) => kind,
        }
    }

    pub fn outcome(&self) -> ReportOutcome {
        match self.shape() {
            Shape::Arena(report) => report.outcome,
            Shape::Audit(report) => report.outcome,
            Shape::Outlined(_, report) => report.outcome(),
        }
    }

    pub fn into_arena(self) -> Option<arena::Report> {
        if let Self::Arena(report) = self { Some(*report) } else { None }
    }

    /// The figures alone, which are a small part of the whole.
    pub fn without_evidence(mut self) -> Self {
        match &mut self {
            Self::Arena(report) => {
                report.scenarios.iter_mut().for_each(|scenario| scenario.queries.clear());
                report.performance.latency_samples_ms = Default::default();
            }
            Self::Audit(report) => report.coverage.objects.clear(),
            Self::Redteam(report) => report.attacks.iter_mut().for_each(|attack| attack.trace = Default::default()),
            _ => {}
        }
        self
    }

    pub fn notes(&self) -> &[String] {
        match self.shape() {
            Shape::Arena(report) => &report.notes,
            Shape::Audit(report) => &report.notes,
            Shape::Outlined(_, report) => report.notes(),
        }
    }

    pub fn summary(&self) -> String {
        match self.shape() {
            Shape::Arena(report) => report.summary.clone(),
            Shape::Audit(report) => report.summary.clone(),
            Shape::Outlined(_, report) => report.headline(),
        }
    }

    pub fn outline(&self) -> Option<Outline<'_>> {
        if let Shape::Outlined(_, report) = self.shape() { Some(report.outline()) } else { None }
    }

    pub fn cases(&self) -> Vec<Case> {
        if let Shape::Outlined(_, report) = self.shape() { report.cases() } else { Vec::new() }
    }

    /// What it found, in words that stay the same from one run to the next.
    pub fn faults(&self) -> Vec<String> {
        const MOST: usize = 2000;
        let faults: BTreeSet<String> = match self {
            Self::Arena(report) => {
                let results = report
                    .scenarios
                    .iter()
                    .flat_map(|own| own.each().map(move |(target, metrics)| (own, target, metrics.outcome)));
                let failed = results.filter(|(_, target, outcome)| target.is_protected() && *outcome == Outcome::Fail);
                failed
                    .map(|(scenario, target, _)| format!("{} in {}", scenario.id, target.label().to_lowercase()))
                    .collect()
            }
            Self::Audit(report) => {
                report.findings.iter().filter(|own| own.outcome == Outcome::Fail).map(|own| own.key()).collect()
            }
            Self::Trace(report) => report
                .remediation_hints
                .iter()
                .flat_map(|hint| hint.data_types.iter().map(|name| format!("{name} on {}", hint.channel)))
                .collect(),
            Self::Scan(report) => {
                report.findings.iter().map(|own| format!("{} in {}", own.data_type, own.file)).collect()
            }
            Self::Probe(report) => {
                report.findings.iter().filter(|own| own.outcome == Outcome::Fail).map(|own| own.check.clone()).collect()
            }
            Self::Redteam(report) => report
                .attacks
                .iter()
                .filter(|own| own.success)
                .map(|own| format!("{} by {}", own.attack_class, own.strategy))
                .collect(),
            _ => self
                .cases()
                .into_iter()
                .filter(|case| case.outcome == Outcome::Fail && case.rule != "gate")
                .map(|case| case.rule)
                .collect(),
        };
        faults.into_iter().take(MOST).collect()
    }

    /// Drops what a config that turned masking off has left in it.
    pub fn drop_raw_values(&mut self) {
        match self {
            Self::Trace(report) => report.findings.iter_mut().for_each(|finding| finding.matched_value = None),
            Self::Scan(report) if !report.masked => {
                report.findings.iter_mut().for_each(|finding| finding.snippet.clear())
            }
            _ => {}
        }
    }

    /// What it is about, as a list names it.
    pub fn subject(&self) -> String {
        match self {
            Self::Trace(report) => report.run_id.clone(),
            Self::Scan(report) => report.source_ref.clone(),
            Self::Probe(report) => report.target.clone(),
            Self::CacheAudit(report) => report.target.clone(),
            Self::Redteam(report) => report.target.clone(),
            Self::Isolation(report) => report.backend.clone(),
            Self::Audit(report) => report.source.clone(),
            Self::Arena(_) | Self::Certificate(_) => self.kind().as_str().into(),
        }
    }

    /// The erasure that this run witnessed, if any.
    pub fn erasure(&self) -> Option<&Erasure> {
        match self {
            Self::Arena(report) => report.scenarios.iter().find_map(|scenario| scenario.erasure.as_ref()),
            Self::Probe(report) => report.erasure.as_ref(),
            Self::Isolation(report) => Some(&report.erasure),
            _ => None,
        }
    }
}

/// A run without its report: one line of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Run {
    pub id: String,
    pub label: String,
    pub spec: RunSpec,
    pub status: RunStatus,
    pub outcome: Option<ReportOutcome>,
    /// The report's summary, or why there is no report.
    pub summary: String,
    /// RFC 3339, in UTC.
    pub created_at: String,
    pub elapsed_ms: f64,
    pub progress: RunProgress,
    pub abort_latency_ms: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RunProgress {
    pub phase: Phase,
    pub step: u64,
    pub total_steps: u64,
    pub current: String,
}

impl Default for RunProgress {
    fn default() -> Self {
        Self { phase: Phase::Queued, step: 0, total_steps: 0, current: String::new() }
    }
}

impl RunProgress {
    pub fn percent(&self) -> f64 {
        (1000.0 * self.step as f64 / self.total_steps.max(1) as f64).round() / 10.0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RunDetail {
    pub run: Run,
    pub logs: Vec<String>,
    pub report: Option<RunReport>,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RunFilter {
    /// Without it, all of the viewer's.
    pub project: Option<String>,
    pub kind: Option<RunKind>,
    pub status: Option<RunStatus>,
    pub outcome: Option<ReportOutcome>,
    /// Part of the label, in any letter case.
    pub label: Option<String>,
    /// Only runs older than the one with this id.
    pub before: Option<String>,
}
