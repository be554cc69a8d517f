//! Proves leaks in a PostgreSQL schema by planting rows in a throwaway copy of it, and writes the fix.
//! It never writes to the user's database.

mod buckets;
mod catalog;
mod checks;
mod combinations;
mod config;
mod copy;
mod fix;
mod infer;
mod live;
mod pass;
mod plant;
mod probe;
mod repair;
mod report;
mod source;
mod text;

use std::collections::HashSet;
use std::time::Instant;

use anyhow::Result;
use arena_model::Progress;
use arena_model::audit::Report;
use arena_postgres::Home;
use tokio_util::sync::CancellationToken;

pub use config::Config;
pub use repair::MIGRATION_HEADER;
pub use source::{Source, migration_files};

pub struct Spec {
    pub source: Source,
    pub config: Config,
    /// Whether a `boundary` fails.
    pub strict: bool,
    pub live: bool,
    pub fix: bool,
    pub seal: bool,
    /// Accepted findings, each as `check object`.
    pub baseline: HashSet<String>,
}

impl Spec {
    pub fn new(source: Source, config: Config) -> Self {
        Self { source, config, strict: false, live: false, fix: false, seal: false, baseline: HashSet::new() }
    }
}

/// Gives `None` if it was cancelled. Either way the copy is gone.
pub async fn audit(
    spec: &Spec,
    home: &Home,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Result<Option<Report>> {
    let started = Instant::now();
    let work = async {
        let schema = pass::Schema::read(spec).await?;
        let first = schema.audit(spec, "", home, progress).await?;
        let fix = if spec.fix { Some(repair::repair(&schema, spec, &first, home, progress).await?) } else { None };
        Ok(Report { fix, elapsed_ms: (started.elapsed().as_secs_f64() * 1000.0).round(), ..first.report })
    };
    let report = cancel.run_until_cancelled(Box::pin(work)).await;
    progress.cleaning_up();
    report.transpose()
}
