use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use arena_model::verdict::Tally;
use arena_model::{BadInput, Detail, Report};
use arena_report::{defused, markdown, terminal};

use super::report::read;
use super::{Command, Host, flags, output};
use crate::verbs::compare;
use crate::verbs::export::Format;

#[derive(clap::Args)]
pub struct Args {
    /// The earlier JSON report, or the folder of reports that `run` wrote
    before: PathBuf,

    /// The later one
    after: PathBuf,

    /// table, markdown or json
    #[arg(short, long, value_parser = flags::format, default_value = "table")]
    format: Format,

    /// The two runs tested one system, although their reports name different targets
    #[arg(long)]
    same_target: bool,

    /// Exit with 1 if the later run leaks something new or scores worse, and with 3 if either run did not check what
    /// leaks in the other, or the later one is incomplete
    #[arg(long)]
    fail_on_regression: bool,
}

impl Command for Args {
    fn run(self, _: Host) -> Result<u8> {
        let (before, after) = (reports_at(&self.before)?, reports_at(&self.after)?);
        let is_one_target = self.same_target || agent(&before).is_some_and(|own| Some(own) == agent(&after));
        let tallies = |reports: &[Report]| reports.iter().map(Tally::of).collect();
        let comparison = compare::run(tallies(&before), tallies(&after), is_one_target)?;
        match self.format {
            Format::Table => output::print_coloured(&terminal::render(&comparison.outline()))?,
            Format::Markdown => output::print(&defused(&markdown::render(&comparison.outline())))?,
            Format::Json => output::print(&output::defused_json(serde_json::to_string_pretty(&comparison)? + "\n"))?,
            _ => bail!(BadInput::new("--format", "a comparison is a table, markdown or json")),
        }
        Ok(if self.fail_on_regression { comparison.outcome().exit_code() } else { 0 })
    }
}

/// Two lone traces of one agent are runs of one target, wherever their files were.
fn agent(reports: &[Report]) -> Option<&str> {
    if let [Report { detail: Detail::Trace(trace), .. }] = reports { Some(&trace.agent_name) } else { None }
}

fn reports_at(path: &Path) -> Result<Vec<Report>> {
    if !path.is_dir() {
        return Ok(read(path)?);
    }
    let mut reports = Vec::new();
    for entry in std::fs::read_dir(path).map_err(|error| BadInput::new(path.to_string_lossy(), error))? {
        let file = entry?.path();
        if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            reports.extend(read(&file)?);
        }
    }
    // A folder keeps the reports of earlier runs, also for traces that are gone.
    reports.sort_by(|one, other| one.head.about.time.cmp(&other.head.about.time));
    let batch = |report: &Report| report.head.about.batch.as_ref().map(|batch| batch.id.clone());
    if let Some(latest) = reports.last().and_then(batch) {
        reports.retain(|report| batch(report).as_ref() == Some(&latest));
    }
    Ok(reports)
}
