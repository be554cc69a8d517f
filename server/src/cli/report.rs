use std::path::{Path, PathBuf};

use anyhow::Result;
use arena_detect::{Detector, masked};
use arena_model::BadInput;
use arena_model::redteam::CAMPAIGN_SCHEMA;
use arena_model::runs::RunReport;
use arena_model::scan::ScanReport;

use super::delivery::file_stem;
use super::{output, run};
use crate::export::{self, Format};
use crate::files::{is_same_file, name_of, read_text_up_to};

#[derive(clap::Args)]
pub struct Args {
    /// A JSON report
    #[arg(short, long, value_name = "FILE")]
    input: PathBuf,

    /// Any of html, markdown, sarif, junit and json, written as files, and table, which is printed
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = run::format, default_value = "html")]
    format: Vec<Format>,

    /// [default: beside the input]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        let (report, folder) = (read(&self.input)?, self.output.unwrap_or(self.input.with_file_name("")));
        let own = file_stem(&self.input.file_stem().unwrap_or_default().to_string_lossy());
        let stem = match &report {
            // `run` numbers the reports of runs that share an id.
            RunReport::Trace(report) if !own.starts_with(&file_stem(&report.run_id)) => file_stem(&report.run_id),
            _ => own,
        };
        super::copies::hand_in(&report);
        for format in self.format {
            let path = folder.join(format!("{stem}.{}", format.extension()));
            if format == Format::Table {
                output::show(&report, format)?;
            } else if !is_same_file(&path, &self.input) {
                export::save(&report, format, &path)?;
                output::note(&format!("Wrote {}.", path.display()));
            }
        }
        Ok(0)
    }
}

/// A report that `run`, `scan` or `redteam` wrote, or that agentleak did.
pub fn read(path: &Path) -> Result<RunReport, BadInput> {
    #[derive(serde::Deserialize)]
    struct Kind {
        report: Option<String>,
        scan: Option<String>,
        schema: Option<String>,
    }
    let text = read_text_up_to(path, arena_trace::LARGEST_INPUT)?;
    let parsed = match serde_json::from_str(&text) {
        Ok(Kind { report: Some(_), .. }) => serde_json::from_str(&text).map(RunReport::Trace),
        Ok(Kind { scan: Some(_), .. }) => serde_json::from_str(&text).map(with_masked_snippets).map(RunReport::Scan),
        Ok(Kind { schema: Some(schema), .. }) if schema == CAMPAIGN_SCHEMA => {
            serde_json::from_str(&text).map(RunReport::Redteam)
        }
        Err(error) if !error.is_data() => Err(error),
        _ => return Err(BadInput::new(name_of(path), "is not a JSON report of `run`, `scan` or `redteam`")),
    };
    parsed.map_err(|error| BadInput::new(name_of(path), format!("is not a whole report: {error}")))
}

/// agentleak masks one value of a line, and leaves any other.
fn with_masked_snippets(mut report: Box<ScanReport>) -> Box<ScanReport> {
    let (detector, is_ours) = (Detector::default(), !report.arena_version.is_empty());
    for snippet in report.findings.iter_mut().filter(|_| !is_ours).map(|finding| &mut finding.snippet) {
        *snippet =
            masked(snippet, 0..snippet.len(), detector.find(snippet, None).hits.into_iter().map(|hit| hit.range));
    }
    report
}
