use std::path::PathBuf;

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::runs::RunReport;
use arena_model::trace::DetectionMode;
use arena_scan::{Gate, Login, Source};

use super::{baseline, one_of, output, run};
use crate::config::Config;
use crate::export::{self, Format};
use crate::files::{ensure_ours, is_same_file, write_text};

const BASELINE_HEADER: &str = "# Findings that `leak-arena scan` accepts: a rule, a file and a digest on each line.\n";

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a file or a zip
    #[arg(default_value = ".")]
    path: PathBuf,

    /// A git repository to fetch instead: OWNER/NAME on GitHub, a URL or a path
    #[arg(short, long, value_name = "REPOSITORY", conflicts_with = "path")]
    repo: Option<String>,

    /// [default: the repository's own]
    #[arg(long, requires = "repo")]
    branch: Option<String>,

    /// [default: leak-arena.yaml or agentleak.yaml, if there is one]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// The detection tiers [default: the config's, or fast]
    #[arg(short, long, value_parser = one_of!(DetectionMode), ignore_case = true)]
    mode: Option<DetectionMode>,

    /// Write the report here, and print the table
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// [default: json for --output, or else table]
    #[arg(short, long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// Also fail if the score is lower
    #[arg(long, value_name = "N", value_parser = run::score)]
    fail_under: Option<f64>,

    /// Findings to accept
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write this scan's findings as a baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        let mut config = Config::find(self.config.as_deref(), false)?;
        self.mode.inspect(|mode| config.detection.choose(*mode));
        let gate = Gate { fail_under: self.fail_under, baseline: baseline::read(self.baseline.as_deref())? };
        self.write_baseline.as_deref().map_or(Ok(()), |path| ensure_ours(path, BASELINE_HEADER, "scan"))?;
        let is_the_source = self.output.as_deref().is_some_and(|output| is_same_file(output, &self.path));
        ensure!(!is_the_source, BadInput::new("--output", "is what is being scanned; choose a new file"));
        let source = match self.repo {
            Some(address) => Source::Repository { address, branch: self.branch, login: Login::Users },
            None => Source::Path(self.path),
        };
        let scan = arena_scan::scan(&source, &config.settings()?, &gate)?;
        let report = RunReport::Scan(scan.report.into());
        let code = output::report(&report, self.format.filter(|_| self.output.is_none()).unwrap_or(Format::Table))?;
        if let Some(path) = &self.output {
            export::save(&report, self.format.unwrap_or(Format::Json), path)?;
            output::note(&format!("Wrote {}.", path.display()));
        }
        if let Some(path) = &self.write_baseline {
            let lines: String = scan.baseline.iter().flat_map(|line| [line, "\n"]).collect();
            write_text(path, &(BASELINE_HEADER.to_owned() + &lines))?;
            output::note(&format!("Wrote {}.", path.display()));
        }
        Ok(code)
    }
}
