use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arena_model::BadInput;
use arena_model::runs::RunReport;
use arena_model::trace::{TraceComparison, TraceReport};

use super::output;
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

    /// Exit with 1 if the later run leaks something new, or scores lower
    #[arg(long)]
    fail_on_regression: bool,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        let comparison = TraceComparison::new(&read(&self.before)?, &read(&self.after)?);
        match self.format {
            Format::Table => output::print_coloured(&arena_report::terminal::render(&comparison.outline()))?,
            Format::Markdown => output::print(&arena_report::markdown::render(&comparison.outline()))?,
            Format::Json => output::print(&(serde_json::to_string_pretty(&comparison)? + "\n"))?,
            _ => bail!(BadInput::new("--format", "a comparison is a table, markdown or json")),
        }
        Ok((self.fail_on_regression && comparison.has_regressed()).into())
    }
}

fn read(path: &Path) -> Result<TraceReport, BadInput> {
    match super::report::read(path)? {
        RunReport::Trace(report) => Ok(*report),
        _ => Err(BadInput::new(path.to_string_lossy(), "is not a report of `run`")),
    }
}
