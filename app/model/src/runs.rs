//! Stored runs of any kind, and the jobs that produce them.

use serde::{Deserialize, Serialize};

use crate::outline::{Case, Outline};
use crate::{ReportOutcome, arena, audit, scan, trace};

named_enum! {
    RunKind {
        Arena = "arena",
        Audit = "audit",
 Trace = "trace",
 Scan = "scan",
    }
}

impl RunKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Arena => "Arena benchmark",
            Self::Audit => "Schema audit",
            Self::Trace => "Trace analysis",
            Self::Scan => "Code scan",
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

/// What a run was asked to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum RunSpec {
    Arena(arena::BenchmarkRequest),
    Audit(audit::AuditRequest),
    /// An upload is analysed at once, and nothing of it is kept.
    Trace {},
    Scan {},
}

impl RunSpec {
    pub fn kind(&self) -> RunKind {
        match self {
            Self::Arena(_) => RunKind::Arena,
            Self::Audit(_) => RunKind::Audit,
            Self::Trace {} => RunKind::Trace,
            Self::Scan {} => RunKind::Scan,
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
}

impl RunReport {
    pub fn kind(&self) -> RunKind {
        match self {
            Self::Arena(_) => RunKind::Arena,
            Self::Audit(_) => RunKind::Audit,
            Self::Trace(_) => RunKind::Trace,
            Self::Scan(_) => RunKind::Scan,
        }
    }

    pub fn outcome(&self) -> ReportOutcome {
        match self {
            Self::Arena(report) => report.outcome,
            Self::Audit(report) => report.outcome,
            Self::Trace(report) => report.outcome(),
            Self::Scan(report) => report.outcome(),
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
            Self::Trace(report) => (report.findings, report.leak_paths, report.timeline) = Default::default(),
            Self::Scan(report) => (report.findings, report.skipped) = Default::default(),
        }
        self
    }

    pub fn notes(&self) -> &[String] {
        match self {
            Self::Arena(report) => &report.notes,
            Self::Audit(report) => &report.notes,
            Self::Trace(report) => &report.warnings,
            Self::Scan(report) => &report.warnings,
        }
    }

    pub fn summary(&self) -> String {
        match self {
            Self::Arena(report) => report.summary.clone(),
            Self::Audit(report) => report.summary.clone(),
            Self::Trace(report) => report.headline(),
            Self::Scan(report) => report.headline(),
        }
    }

    /// `None` for a benchmark and an audit, which have renderers of their own.
    pub fn outline(&self) -> Option<Outline<'_>> {
        match self {
            Self::Arena(_) | Self::Audit(_) => None,
            Self::Trace(report) => Some(report.outline()),
            Self::Scan(report) => Some(report.outline()),
        }
    }

    pub fn cases(&self) -> Vec<Case> {
        match self {
            Self::Arena(_) | Self::Audit(_) => Vec::new(),
            Self::Trace(report) => report.cases(),
            Self::Scan(report) => report.cases(),
        }
    }
}

/// A run without its report: one line of a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Run {
    /// Random, so knowing it is the permission to read the run.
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
    pub kind: Option<RunKind>,
    pub status: Option<RunStatus>,
    pub outcome: Option<ReportOutcome>,
    /// Part of the label, in any letter case.
    pub label: Option<String>,
    /// Only runs older than the one with this id.
    pub before: Option<String>,
}
