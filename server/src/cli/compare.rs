use std::path::PathBuf;

use anyhow::{Result, bail};
use arena_model::outline::Outline;
use arena_model::redteam::CampaignComparison;
use arena_model::runs::RunReport;
use arena_model::trace::TraceComparison;
use arena_model::{BadInput, Outcome, ReportOutcome};
use serde::Serialize;

use super::output;
use super::report::read;
use crate::export::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier JSON report
    before: PathBuf,

    /// The later one
    after: PathBuf,

    /// table, markdown or json
    #[arg(short, long, value_parser = super::run::format, default_value = "table")]
    format: Format,

    /// Exit with 1 if the later run leaks something new, scores lower, is newly blocked, or has lost its control task,
    /// and with 3 if it did not check all that the earlier one did
    #[arg(long)]
    fail_on_regression: bool,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        match (read(&self.before)?, read(&self.after)?) {
            (RunReport::Trace(before), RunReport::Trace(after)) => {
                self.show(&TraceComparison::new(&before, &after), TraceComparison::outline, after.degraded)
            }
            (RunReport::Redteam(before), RunReport::Redteam(after)) => {
                let comparison = CampaignComparison::new(&before, &after);
                self.show(&comparison, CampaignComparison::outline, !comparison.not_retested.is_empty())
            }
            _ => bail!(BadInput::new(
                self.after.to_string_lossy(),
                "both must be reports of `run`, or both of `redteam`"
            )),
        }
    }

    fn show<T: Serialize>(&self, comparison: &T, outline: fn(&T) -> Outline, has_a_gap: bool) -> Result<u8> {
        let outline = outline(comparison);
        match self.format {
            Format::Table => output::print_coloured(&arena_report::terminal::render(&outline))?,
            Format::Markdown => output::print(&arena_report::markdown::render(&outline))?,
            Format::Json => output::print(&(serde_json::to_string_pretty(comparison)? + "\n"))?,
            _ => bail!(BadInput::new("--format", "a comparison is a table, markdown or json")),
        }
        let outcome = ReportOutcome::of(outline.verdict.outcome == Some(Outcome::Fail), has_a_gap);
        Ok(if self.fail_on_regression { outcome.exit_code() } else { 0 })
    }
}
