use anyhow::Result;
use arena_memory::{Plan, Setup, evaluate};
use arena_model::Progress;
use arena_model::arena::Report;
use tokio_util::sync::CancellationToken;

/// An arena benchmark, as the CLI and a job both run it. Gives `None` if it was cancelled.
pub async fn run(
    setup: &Setup,
    plan: &Plan,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Result<Option<Report>> {
    let report = evaluate(setup, plan, progress, cancel).await?;
    Ok(report.map(|report| Report { markdown_table: arena_report::arena::markdown::table(&report), ..report }))
}
