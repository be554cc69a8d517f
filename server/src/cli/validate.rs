use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use arena_model::{BadInput, count};
use arena_report::printable;
use arena_trace::Ledger;
use arena_trace::tiers::Consultation;

use super::{Command, Host, output, run};
use crate::config::{Config, answers};
use crate::verbs::trace_files;

#[derive(clap::Args)]
pub struct Args {
    /// [default: leak-arena.yaml or agentleak.yaml]
    #[arg(value_name = "CONFIG")]
    path: Option<PathBuf>,

    /// The same, as every other verb takes it
    #[arg(short, long, value_name = "FILE", conflicts_with = "path")]
    config: Option<PathBuf>,

    /// A trace, a folder of them, or - for stdin
    #[arg(short, long, value_name = "PATH", num_args = 1..)]
    trace: Vec<PathBuf>,
}

impl Command for Args {
    fn run(self, _: Host) -> Result<u8> {
        let config = Config::find(self.path.or(self.config).as_deref(), false)?;
        ensure!(
            config.path.is_some() || !self.trace.is_empty(),
            BadInput::new("leak-arena.yaml", "there is none here; `leak-arena init` writes one")
        );
        let mut settings = config.settings()?;
        Consultation::new(&settings).detection().1.iter().for_each(|warning| output::note(&format!("note: {warning}")));
        // To check a trace is not to send it anywhere.
        settings.tiers.clear();
        run::formats(&config)?;
        let mut lines = Vec::from_iter(config.path.iter().map(|path| format!("{} is valid.", path.display())));
        let answers = answers::read(&config.access_file())?.len();
        lines.extend((answers > 0).then(|| format!("{} is valid.", config.access_file().display())));
        for file in files(&self.trace, config.reports.output_dir.as_ref())? {
            for trace in trace_files::read(&file)? {
                let (_, report) = arena_trace::analyse(&trace, &settings, &Ledger::default())?;
                lines.push(format!(
                    "{} is valid: {}, {}.",
                    report.input,
                    report.input_format,
                    count(report.event_count, "event")
                ));
            }
        }

        output::print(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())?;
        Ok(0)
    }
}

/// The JSON files that these paths name or hold, outside `reports`.
pub fn files(paths: &[PathBuf], reports: &Path) -> Result<Vec<PathBuf>, BadInput> {
    let mut all = Vec::new();
    for path in paths {
        let (files, passed_over) = trace_files::under(path, reports)?;
        passed_over.iter().for_each(|note| output::note(&format!("note: {note}")));
        all.extend(files);
    }
    Ok(all)
}
