use std::collections::HashSet;
use std::io::{BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use arena_model::outline::Outlined;
use arena_model::runs::RunReport;
use arena_model::{BadInput, ReportOutcome, count};
use arena_trace::Ledger;
use clap::ValueEnum;

use super::{output, traces};
use crate::BAD_USAGE;
use crate::config::Config;
use crate::export::{self, Document, Format};
use crate::files::is_same_file;

const LONGEST_FILE_NAME: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// A file of JSON or JSON Lines, a folder of them, or - for stdin [default: stdin]
    #[arg(short, long, value_name = "PATH", num_args = 1..)]
    trace: Vec<PathBuf>,

    /// [default: leak-arena.yaml or agentleak.yaml, if there is one]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Where the reports go [default: the config's, or reports]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// The reports to write. JSON alone is also printed [default: the config's, or json,html,markdown]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = format)]
    format: Vec<Format>,

    /// Block a run whose privacy score is lower [default: the config's, or 40]
    #[arg(long, value_name = "N", value_parser = score)]
    fail_under: Option<f64>,

    /// Print nothing but warnings and errors
    #[arg(short, long)]
    quiet: bool,
}

pub fn format(name: &str) -> Result<Format, String> {
    Format::from_str(name.trim(), true)
        .map_err(|_| format!("{name:?} is not one of json, html, markdown, sarif, junit, table"))
}

pub fn score(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|score| (0.0..=100.0).contains(score)).ok_or("must be from 0 to 100".into())
}

/// The formats that the config names.
pub fn formats(config: &Config) -> Result<Vec<Format>, BadInput> {
    config
        .reports
        .formats
        .iter()
        .map(|name| format(name).map_err(|cause| config.blame(BadInput::new("reports.formats", cause))))
        .collect()
}

impl Args {
    pub fn run(mut self) -> Result<u8> {
        let mut config = Config::find(self.config.as_deref(), false)?;
        config.scoring.fail_below = self.fail_under.unwrap_or(config.scoring.fail_below);
        let (settings, configured) = (config.settings()?, formats(&config)?);
        if self.trace.is_empty() {
            ensure!(!std::io::stdin().is_terminal(), BadInput::new("--trace", "name a trace, or pipe one in"));
            self.trace.push("-".into());
        }
        let folder = self.output.unwrap_or(config.reports.output_dir.into());
        let inputs = traces::files(&self.trace, &folder)?;
        let formats = if self.format.is_empty() { configured } else { self.format };
        let mut out = Out {
            folder: &folder,
            inputs: &inputs,
            formats,
            is_quiet: self.quiet,
            names: HashSet::new(),
            printed: Vec::new(),
        };
        let mut ledger =
            config.privacy.subject_ledger.map_or(Ok(Ledger::default()), |path| Ledger::open(path.as_ref()))?;

        // One bad file does not stop the others.
        let (mut outcomes, mut refused) = (Vec::new(), 0);
        for input in &inputs {
            let (traces, unread) =
                traces::read(input).map_or_else(|bad| (Vec::new(), Some(Err(bad))), |traces| (traces, None));
            let is_alone = inputs.len() == 1 && traces.len() == 1;
            for analysed in
                traces.into_iter().map(|trace| arena_trace::analyse(&trace, &settings, &mut ledger)).chain(unread)
            {
                match analysed {
                    Ok(report) => {
                        outcomes.push(report.outcome());
                        out.deliver(report, is_alone)?;
                    }
                    Err(bad) => {
                        refused += 1;
                        output::error(&bad.into());
                    }
                }
            }
        }
        ledger.save().context("cannot write the subject ledger")?;
        out.finish(&outcomes, refused)?;
        let worst = outcomes.into_iter().max().unwrap_or(ReportOutcome::Pass);
        Ok(if refused > 0 && worst != ReportOutcome::Fail { BAD_USAGE } else { worst.exit_code() })
    }
}

struct Out<'a> {
    folder: &'a Path,
    inputs: &'a [PathBuf],
    formats: Vec<Format>,
    is_quiet: bool,
    /// In lower case, for file systems that ignore it.
    names: HashSet<String>,
    printed: Vec<RunReport>,
}

impl Out<'_> {
    fn prints_json(&self) -> bool {
        !self.is_quiet && !self.formats.is_empty() && self.formats.iter().all(|format| *format == Format::Json)
    }

    fn deliver(&mut self, report: arena_model::trace::TraceReport, is_alone: bool) -> Result<()> {
        let stem = file_stem(&report.run_id);
        let numbered = (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
        let name = numbered.into_iter().find(|name| self.names.insert(name.to_lowercase())).unwrap_or_default();
        let (run_id, report, mut written) = (report.run_id.clone(), RunReport::Trace(report.into()), Vec::new());
        for format in self.formats.iter().filter(|format| **format != Format::Table) {
            let path = self.folder.join(format!("{name}.{}", format.extension()));
            let is_an_input = path.exists() && self.inputs.iter().any(|input| is_same_file(input, &path));
            ensure!(
                !is_an_input,
                BadInput::new(
                    "--output",
                    format!("the report would replace the trace {}; choose another folder", path.display())
                )
            );
            export::save(&report, *format, &path)?;
            written.push(path.display().to_string());
        }
        if self.is_quiet || self.prints_json() || !is_alone {
            report.notes().iter().for_each(|note| output::note(&format!("note: {run_id}: {note}")));
        }
        if self.prints_json() {
            self.printed.push(report);
        } else if let Some(outline) = report.outline().filter(|_| !self.is_quiet) {
            let line =
                || format!("{}  {}\n", arena_report::printable(&run_id), arena_report::terminal::verdict(&outline));
            output::print_coloured(&if is_alone { arena_report::terminal::render(&outline) } else { line() })?;
        }
        if is_alone && !self.is_quiet && !written.is_empty() {
            output::note(&format!("Wrote {}.", written.join(", ")));
        }
        Ok(())
    }

    fn finish(self, outcomes: &[ReportOutcome], refused: usize) -> Result<()> {
        if outcomes.len() > 1 && !self.is_quiet {
            let blocked = outcomes.iter().filter(|outcome| **outcome == ReportOutcome::Fail).count();
            let refused = if refused > 0 { format!(" {refused} more could not be analysed.") } else { String::new() };
            output::note(&format!(
                "{blocked} of {} blocked. The reports are in {}.{refused}",
                count(outcomes.len(), "run"),
                self.folder.display()
            ));
        }
        let mut stdout = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
        let written = match self.printed.iter().map(Document).collect::<Vec<_>>().as_slice() {
            [] => return Ok(()),
            [only] => serde_json::to_writer_pretty(&mut stdout, only),
            several => serde_json::to_writer_pretty(&mut stdout, several),
        };
        Ok(output::quiet_on_closed_pipe(
            written.map_err(Into::into).and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()),
        )?)
    }
}

/// A run's id is its author's text, and must not lead out of the folder.
pub fn file_stem(run_id: &str) -> String {
    let safe = |character: char| if character.is_alphanumeric() || "-_.".contains(character) { character } else { '_' };
    let stem: String = run_id.chars().map(safe).collect();
    let stem = stem.trim_start_matches(['.', '-']);
    if stem.is_empty() { "run" } else { &stem[..stem.floor_char_boundary(LONGEST_FILE_NAME)] }.into()
}
