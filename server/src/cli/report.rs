use std::path::{Path, PathBuf};

use anyhow::Result;
use arena_model::{BadInput, Report, RunKind};

use super::delivery::file_stem;
use super::desk::{Desk, Retell};
use super::{flags, output};
use crate::config::files::{is_same_file, name_of, read_text_up_to};
use crate::verbs::export::{self, Format};
use crate::verbs::masking::{self, Reach};
use crate::verbs::saved;

const UNVERIFIED: &str = "This does not check the signature. `leak-arena verify` does.";

#[derive(clap::Args)]
pub struct Args {
    /// A JSON report
    #[arg(short, long, value_name = "FILE")]
    input: PathBuf,

    /// Any of html, markdown, sarif, junit and json, written as files, and table, which is printed
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = flags::format)]
    #[arg(default_value = "html")]
    format: Vec<Format>,

    /// [default: beside the input]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

impl Retell for Args {
    fn retell(self, desk: &mut Desk) -> Result<u8> {
        let (reports, folder) = (read(&self.input)?, self.output.clone().unwrap_or(self.input.with_file_name("")));
        let is_alone = reports.len() == 1;
        for (number, mut report) in (1..).zip(reports) {
            let stem = if is_alone { self.stem(&report) } else { format!("{}-{number}", self.stem(&report)) };
            report.head.notes.extend((report.kind() == RunKind::Certificate).then(|| UNVERIFIED.into()));
            desk.take(&mut report)?;
            for &format in &self.format {
                let path = folder.join(format!("{stem}.{}", format.extension()));
                if format == Format::Table {
                    desk.print(&report, format)?;
                } else if !is_same_file(&path, &self.input) {
                    export::save(&report, format, &path)?;
                    output::note(&format!("Wrote {}.", path.display()));
                }
            }
        }
        Ok(0)
    }
}

impl Args {
    fn stem(&self, report: &Report) -> String {
        let own = file_stem(&self.input.file_stem().unwrap_or_default().to_string_lossy());
        let run_id = file_stem(report.subject());
        // `run` numbers the reports of runs that share an id.
        if report.kind() == RunKind::Trace && !own.starts_with(&run_id) { run_id } else { own }
    }
}

/// The reports in a file that any verb wrote, or that agentleak did.
pub fn read(path: &Path) -> Result<Vec<Report>, BadInput> {
    let reports = saved::documents(&read_text_up_to(path, arena_trace::LARGEST_INPUT)?);
    match reports.map_err(|cause| BadInput::new(name_of(path), cause))? {
        none if none.is_empty() => Err(BadInput::new(name_of(path), "holds no report")),
        reports => Ok(reports.into_iter().map(|report| masking::report(report, Reach::Credentials)).collect()),
    }
}
