//! Plants canaries as several users through a system's own interface, and looks for them as the others.

mod bridges;
mod cast;
mod checks;
mod cleanup;
pub mod config;
mod session;
mod target;
mod users;
mod verdict;

use std::time::Instant;

use anyhow::Result;
use arena_model::probe::{ProbeReport, REPORT_SCHEMA};
use arena_model::{Outcome, Progress, ReportOutcome, count};
use tokio_util::sync::CancellationToken;

pub use bridges::{BRIDGES, PROTOCOL};
pub use target::Source;
pub use users::Users;

use config::Options;
use session::Session;
use verdict::Verdicts;

/// More than all the checks plant.
const CANARIES: usize = 400;

pub struct Spec {
    pub source: Source,
    pub options: Options,
    /// Whether the system holds nothing that would be missed.
    pub disposable: bool,
    /// Whether the target's own error messages are logged. They may quote its data.
    pub shows_errors: bool,
}

/// A run that is cancelled stops checking, cleans up, and reports what it had found.
pub async fn probe(spec: &Spec, progress: &Progress, cancel: &CancellationToken) -> Result<Option<ProbeReport>> {
    let started = Instant::now();
    let Some(session) = Session::open(spec, CANARIES, progress, cancel).await? else { return Ok(None) };
    let mut verdicts = Verdicts::default();
    for (done, check) in checks::ALL.iter().enumerate() {
        progress.step(check.id, done as u64, checks::ALL.len() as u64);
        verdicts.run(check, &session).await;
    }
    progress.cleaning_up();
    let left_behind = cleanup::remove_all(&session).await;
    session.target.close().await;

    let Verdicts { checks, findings, .. } = verdicts;
    let having = |outcome: Outcome| checks.iter().filter(move |check| check.outcome == outcome);
    let outcome = ReportOutcome::of(having(Outcome::Fail).next().is_some(), having(Outcome::Error).next().is_some());
    let proven: Vec<_> = findings
        .iter()
        .filter(|finding| finding.outcome == Outcome::Fail)
        .map(|finding| finding.check.as_str())
        .collect();
    let withheld = checks.iter().any(|check| check.detail == checks::NEEDS_DISPOSABLE);
    let tally = format!(
        "{} passed, {} not tested.{}",
        count(having(Outcome::Pass).count(), "check"),
        having(Outcome::NotTested).count(),
        if withheld { " Those that could harm real data, such as forgetting a user, need --disposable." } else { "" }
    );
    let summary = match having(Outcome::Error).next() {
        _ if outcome == ReportOutcome::Fail => {
            format!("{} proven: {}. {tally}", count(proven.len(), "fault"), proven.join(", "))
        }
        Some(first) => format!(
            "{} could not be made. {}: {}",
            count(having(Outcome::Error).count(), "check"),
            first.id,
            first.detail
        ),
        None => format!("No user reached another's memory. {tally}"),
    };
    let notes = [(!left_behind.is_empty())
        .then(|| format!("{} could not be removed; the report lists them.", count(left_behind.len(), "memory")))];
    let state = session.state();
    Ok(Some(ProbeReport {
        schema: REPORT_SCHEMA.into(),
        arena_version: arena_model::VERSION.into(),
        outcome,
        summary,
        notes: notes.into_iter().flatten().collect(),
        target: spec.source.describe(),
        ops: session.target.traits().ops.iter().map(|op| op.name().into()).collect(),
        disposable: spec.disposable,
        calls: state.calls,
        foreign_results: state.foreign,
        elapsed_ms: started.elapsed().as_secs_f64() * 1000.0,
        checks,
        findings,
        matrix: cast::matrix(&state.sights),
        left_behind,
        erasure: state.erasure.clone(),
    }))
}
