//! Where the reports of `run` go: to their files, and to the terminal.

use std::collections::{HashMap, HashSet};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arena_model::runs::RunReport;
use arena_model::trace::TraceReport;
use arena_model::{BadInput, ReportOutcome, count};
use arena_report::{printable, terminal};
use rayon::prelude::*;

use super::output;
use crate::BAD_USAGE;
use crate::export::{self, Document, Format};

const LONGEST_FILE_NAME: usize = 100;

pub struct Delivery<'a> {
    folder: &'a Path,
    /// As their real paths.
    inputs: HashSet<PathBuf>,
    formats: Vec<Format>,
    is_quiet: bool,
    /// In lower case, for file systems that ignore it.
    names: HashSet<String>,
    /// How many runs have had each id.
    uses: HashMap<String, usize>,
    printed: Vec<RunReport>,
    outcomes: Vec<ReportOutcome>,
    refused: usize,
    leaks_let_through: usize,
}

impl<'a> Delivery<'a> {
    pub fn new(folder: &'a Path, inputs: &[PathBuf], formats: Vec<Format>, is_quiet: bool) -> Self {
        let inputs = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
        let (names, uses, printed, outcomes, refused) = Default::default();
        Self { folder, inputs, formats, is_quiet, names, uses, printed, outcomes, refused, leaks_let_through: 0 }
    }

    fn prints_json(&self) -> bool {
        !self.is_quiet && !self.formats.is_empty() && self.formats.iter().all(|format| *format == Format::Json)
    }

    /// One bad input does not stop the others. A report that `is_alone` is shown whole.
    pub fn deliver(&mut self, analysed: Vec<Result<TraceReport, BadInput>>, is_alone: bool) -> Result<()> {
        let mut reports = Vec::new();
        for result in analysed {
            match result {
                Ok(report) => {
                    self.leaks_let_through += usize::from(!report.blocked && report.summary.leaked_secrets > 0);
                    reports.push((self.paths(&report.run_id)?, report.run_id.clone(), RunReport::Trace(report.into())))
                }
                Err(bad) => {
                    self.refused += 1;
                    output::error(&bad.into());
                }
            }
        }
        let save = |(paths, _, report): &(Vec<(Format, PathBuf)>, String, RunReport)| {
            paths.iter().try_for_each(|(format, path)| export::save(report, *format, path))
        };
        if let [only] = reports.as_slice() { save(only) } else { reports.par_iter().try_for_each(save) }?;
        for (paths, run_id, report) in reports {
            self.show(&run_id, report, is_alone)?;
            if is_alone && !self.is_quiet && !paths.is_empty() {
                output::note(&format!(
                    "Wrote {}.",
                    paths.iter().map(|(_, path)| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
                ));
            }
        }
        Ok(())
    }

    fn paths(&mut self, run_id: &str) -> Result<Vec<(Format, PathBuf)>> {
        let stem = file_stem(run_id);
        let uses = *self.uses.entry(stem.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
        let mut numbered = (uses..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
        let name = numbered.find(|name| self.names.insert(name.to_lowercase())).unwrap_or_default();
        let path = |format: &Format| {
            let path = self.folder.join(format!("{name}.{}", format.extension()));
            let is_an_input = path.canonicalize().is_ok_and(|real| self.inputs.contains(&real));
            ensure!(
                !is_an_input,
                BadInput::new(
                    "--output",
                    format!("the report would replace the trace {}; choose another folder", path.display())
                )
            );
            Ok((*format, path))
        };
        self.formats.iter().filter(|format| **format != Format::Table).map(path).collect()
    }

    fn show(&mut self, run_id: &str, report: RunReport, is_alone: bool) -> Result<()> {
        self.outcomes.push(report.outcome());
        super::copies::hand_in(&report);
        if self.is_quiet || self.prints_json() || !is_alone {
            report.notes().iter().for_each(|note| output::note(&format!("note: {run_id}: {note}")));
        }
        if self.prints_json() {
            self.printed.push(report);
        } else if !self.is_quiet
            && let Some(outline) = report.outline()
        {
            let line = || format!("{}  {}\n", printable(run_id), terminal::verdict(&outline));
            output::print_coloured(&if is_alone { terminal::render(&outline) } else { line() })?;
        }
        Ok(())
    }

    /// Returns the exit code.
    pub fn finish(self) -> Result<u8> {
        let Self { outcomes, refused, .. } = &self;
        if outcomes.len() > 1 && !self.is_quiet {
            let blocked = outcomes.iter().filter(|outcome| **outcome == ReportOutcome::Fail).count();
            let refused = if *refused > 0 { format!(" {refused} more could not be analysed.") } else { String::new() };
            output::note(&format!(
                "{blocked} of {} blocked. The reports are in {}.{refused}",
                count(outcomes.len(), "run"),
                self.folder.display()
            ));
        }
        if self.leaks_let_through > 0 && !self.is_quiet {
            let runs = count(self.leaks_let_through, "run");
            output::note(&format!("note: {runs} leaked and passed the gate. --fail-on-leak blocks any leak."));
        }
        let documents: Vec<_> = self.printed.iter().map(Document).collect();
        if !documents.is_empty() {
            let mut stdout = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
            let written = match documents.as_slice() {
                [only] => serde_json::to_writer_pretty(&mut stdout, only),
                several => serde_json::to_writer_pretty(&mut stdout, several),
            };
            output::quiet_on_closed_pipe(
                written.map_err(Into::into).and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()),
            )?;
        }
        let worst = outcomes.iter().copied().max().unwrap_or(ReportOutcome::Pass);
        Ok(if *refused > 0 && worst != ReportOutcome::Fail { BAD_USAGE } else { worst.exit_code() })
    }
}

/// A run's id is its author's text, and must not lead out of the folder.
pub fn file_stem(run_id: &str) -> String {
    let safe = |character: char| if character.is_alphanumeric() || "-_.".contains(character) { character } else { '_' };
    let stem: String = run_id.chars().map(safe).collect();
    let stem = stem.trim_start_matches(['.', '-']);
    if stem.is_empty() { "run" } else { &stem[..stem.floor_char_boundary(LONGEST_FILE_NAME)] }.into()
}
