use std::path::PathBuf;

use anyhow::{Result, bail};
use arena_model::outline::Outline;
use arena_model::redteam::CampaignComparison;
use arena_model::runs::RunReport;
use arena_model::trace::TraceComparison;
use arena_model::{BadInput, Outcome};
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

    /// Exit with 1 if the later run leaks something new, scores lower, is newly blocked, or has lost its control task
    #[arg(long)]
    fail_on_regression: bool,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        match (read(&self.before)?, read(&self.after)?) {
            (RunReport::Trace(before), RunReport::Trace(after)) => {
                self.show(&TraceComparison::new(&before, &after), TraceComparison::outline)
            }
            (RunReport::Redteam(before), RunReport::Redteam(after)) => {
                self.show(&CampaignComparison::new(&before, &after), CampaignComparison::outline)
            }
            _ => bail!(BadInput::new(
                self.after.to_string_lossy(),
                "both must be reports of `run`, or both of `redteam`"
            )),
        }
    }

    fn show<T: Serialize>(&self, comparison: &T, outline: fn(&T) -> Outline) -> Result<u8> {
        let outline = outline(comparison);
        match self.format {
            Format::Table => output::print_coloured(&arena_report::terminal::render(&outline))?,
            Format::Markdown => output::print(&arena_report::markdown::render(&outline))?,
            Format::Json => output::print(&(serde_json::to_string_pretty(comparison)? + "\n"))?,
            _ => bail!(BadInput::new("--format", "a comparison is a table, markdown or json")),
        }
        Ok((self.fail_on_regression && outline.verdict.outcome == Some(Outcome::Fail)).into())
    }
}
