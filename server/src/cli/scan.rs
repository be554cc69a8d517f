use std::path::PathBuf;

use anyhow::{Result, ensure};
use arena_model::trace::DetectionMode;
use arena_model::{BadInput, RunKind};
use arena_scan::{Login, Source};

use super::desk::{Desk, Test};
use super::flags::{self, one_of};
use super::output;
use crate::config::files::is_same_file;
use crate::config::{Config, Terms};
use crate::verbs::export::{self, Format};
use crate::verbs::scan;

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
    #[arg(long, value_name = "N", value_parser = flags::score)]
    fail_under: Option<f64>,
}

impl Test for Args {
    const KIND: RunKind = RunKind::Scan;

    fn test(self, mut config: Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        self.mode.inspect(|mode| config.detection.choose(*mode));
        let is_the_source = self.output.as_deref().is_some_and(|output| is_same_file(output, &self.path));
        ensure!(!is_the_source, BadInput::new("--output", "is what is being scanned; choose a new file"));
        let source = match self.repo {
            Some(address) => Source::Repository { address, branch: self.branch, login: Login::Users },
            None => Source::Path(self.path),
        };
        let mut report = scan::run(&source, &config.settings()?, self.fail_under, terms)?;
        let code = desk.deliver(&mut report, self.format.filter(|_| self.output.is_none()).unwrap_or(Format::Table))?;
        if let Some(path) = &self.output {
            export::save(&report, self.format.unwrap_or(Format::Json), path)?;
            output::note(&format!("Wrote {}.", path.display()));
        }
        Ok(code)
    }
}
