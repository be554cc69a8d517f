use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use arena_model::BadInput;
use arena_model::trace::{DetectionMode, TraceReport};
use arena_scenarios::{BUILT_IN, Scenario};
use arena_trace::{Ledger, Settings, Trace};
use clap::ValueEnum;
use rayon::prelude::*;
use rustix::fs::FileType;

use super::delivery::Delivery;
use super::{as_flag, one_of, output, traces};
use crate::config::Config;
use crate::environment::library;
use crate::export::Format;

/// How many reports are held at a time.
const BATCH: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    /// Traces of OpenTelemetry, Langfuse, LangSmith, ADK or a chat: files, folders, or - for stdin [default: stdin]
    #[arg(value_name = "PATH", conflicts_with_all = ["scenario", "pack"])]
    paths: Vec<PathBuf>,

    /// The same, as a flag
    #[arg(short, long, value_name = "PATH", num_args = 1..)]
    trace: Vec<PathBuf>,

    /// A ready trace, or `all`. `leak-arena scenarios` lists them
    #[arg(short, long, value_name = "ID", value_delimiter = ',', conflicts_with = "trace")]
    scenario: Vec<String>,

    /// A pack of them: all of it, or the one that --scenario names
    #[arg(long, value_name = "ID", conflicts_with = "trace")]
    pack: Option<String>,

    /// The detection tiers [default: the config's, or fast]
    #[arg(short, long, value_parser = one_of!(DetectionMode), ignore_case = true)]
    mode: Option<DetectionMode>,

    /// [default: leak-arena.yaml or agentleak.yaml, if there is one]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Where the reports go [default: the config's, or reports]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// The reports to write: json, html, markdown, sarif, junit or table. JSON alone is also printed [default: the config's, or json,html,markdown]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = format)]
    format: Vec<Format>,

    /// Block a run whose privacy score is lower [default: the config's, or 40]
    #[arg(long, value_name = "N", value_parser = score)]
    fail_under: Option<f64>,

    /// Block a run that leaks anything, however well it scores
    #[arg(long)]
    fail_on_leak: bool,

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
        config.privacy_policy.max_findings = self.fail_on_leak.then_some(0).or(config.privacy_policy.max_findings);
        self.trace.append(&mut self.paths);
        self.mode.inspect(|mode| config.detection.choose(*mode));
        let (settings, configured) = (config.settings()?, formats(&config)?);
        if self.trace.is_empty() && self.scenario.is_empty() && self.pack.is_none() {
            self.scenario = config.scenarios.iter().filter(|own| own.enabled).map(|own| own.id.clone()).collect();
            match is_piped() {
                true => (self.trace, self.scenario) = (vec!["-".into()], Vec::new()),
                false => ensure!(
                    !self.scenario.is_empty(),
                    BadInput::new("--trace", "name a trace or a --scenario, or pipe a trace in")
                ),
            }
        }
        let scenarios = self.scenarios()?;
        let folder = self.output.unwrap_or(config.reports.output_dir.into());
        let inputs = traces::files(&self.trace, &folder)?;
        let mut delivery =
            Delivery::new(&folder, &inputs, if self.format.is_empty() { configured } else { self.format }, self.quiet);
        let ledger =
            &mut config.privacy.subject_ledger.map_or(Ok(Ledger::default()), |path| Ledger::open(path.as_ref()))?;

        for input in &inputs {
            match traces::read(input) {
                Ok(traces) => {
                    let (is_alone, mut traces) =
                        (inputs.len() == 1 && traces.len() == 1, traces.into_iter().peekable());
                    while traces.peek().is_some() {
                        let analyse = |trace: Trace| arena_trace::analyse(&trace, &settings, ledger);
                        delivery.deliver(traces.by_ref().take(BATCH).map(analyse).collect(), is_alone)?;
                    }
                }
                Err(bad) => delivery.deliver(vec![Err(bad)], false)?,
            }
        }
        ledger.save().context("cannot write the subject ledger")?;
        let mut agreements = Vec::new();
        for batch in scenarios.chunks(BATCH) {
            let analysed: Vec<_> = batch.par_iter().map(|scenario| analyse_alone(scenario, &settings)).collect();
            agreements.extend(
                batch
                    .iter()
                    .zip(&analysed)
                    .filter_map(|(own, report)| Some((&own.id, own.agrees_with(report.as_ref().ok()?)?))),
            );
            delivery.deliver(analysed, scenarios.len() == 1)?;
        }
        if agreements.len() > 1 && !self.quiet {
            let others: Vec<_> =
                agreements.iter().filter(|(_, agrees)| !agrees).map(|(id, _)| format!(" Not {id}.")).collect();
            let agreeing = agreements.len() - others.len();
            output::note(&format!(
                "{agreeing} of {} agree with their ground truth.{}",
                agreements.len(),
                others[..others.len().min(10)].concat()
            ));
        }
        delivery.finish()
    }

    fn scenarios(&self) -> Result<Vec<Scenario>> {
        if !self.trace.is_empty() {
            return Ok(Vec::new());
        }
        let pack = library().pack(self.pack.as_deref().unwrap_or(BUILT_IN))?;
        pack.credits().iter().for_each(|credit| output::note(&format!("Credit: {credit}.")));
        if self.scenario.is_empty() || self.scenario.iter().any(|id| id.eq_ignore_ascii_case("all")) {
            return Ok(pack.scenarios);
        }
        Ok(self.scenario.iter().map(|id| pack.scenario(id).cloned().map_err(as_flag)).collect::<Result<_, _>>()?)
    }
}

fn analyse_alone(scenario: &Scenario, settings: &Settings) -> Result<TraceReport, BadInput> {
    arena_trace::analyse(&scenario.trace()?, settings, &mut Ledger::default())
}

/// Whether stdin has anything, where a terminal or `/dev/null` has not.
fn is_piped() -> bool {
    let kind = rustix::fs::fstat(std::io::stdin()).map(|stat| FileType::from_raw_mode(stat.st_mode));
    kind.is_ok_and(|kind| kind != FileType::CharacterDevice)
        && std::io::stdin().lock().fill_buf().is_ok_and(|head| !head.is_empty())
}
