//! A trace or a zip that was sent to the server. It is analysed here and now, and only the masked report is stored.

use std::time::Instant;

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::runs::{RunKind, RunReport, RunSpec};
use arena_model::scenarios::ScenarioRequest;
use arena_scan::Source;
use arena_store::new_id;
use arena_trace::{Ledger, Settings};
use tokio::sync::Semaphore;

use crate::config::Config;
use crate::environment::library;
use crate::files::decode;
use crate::service::Service;

const MOST_RUNS: usize = 200;
const MOST_LISTED: usize = 2000;
/// More at once would only take more memory.
static WORKING: Semaphore = Semaphore::const_new(8);

pub fn settings(config: &Config) -> Result<Settings> {
    let mut settings = config.settings()?;
    settings.config.privacy.redact_values = true;
    settings.most_listed = MOST_LISTED;
    Ok(settings)
}

pub fn analyse(name: &str, json: &str, settings: &Settings) -> Result<Vec<RunReport>> {
    let (traces, mut ledger) = (arena_trace::import(name, json)?, Ledger::default());
    ensure!(
        traces.len() <= MOST_RUNS,
        BadInput::new(name, format!("has more than {MOST_RUNS} runs; use `leak-arena run`"))
    );
    traces
        .iter()
        .map(|trace| Ok(RunReport::Trace(arena_trace::analyse(trace, settings, &mut ledger)?.into())))
        .collect()
}

pub fn analyse_scenario(request: &ScenarioRequest, settings: &Settings) -> Result<Vec<RunReport>> {
    let pack = library().pack(request.pack.as_deref().unwrap_or(arena_scenarios::BUILT_IN))?;
    let report =
        arena_trace::analyse(&pack.scenario(&request.scenario_id)?.trace()?, settings, &mut Ledger::default())?;
    Ok(vec![RunReport::Trace(report.into())])
}

/// Each report with the id of its run.
pub type Stored = Vec<(String, RunReport)>;

impl Service {
    pub async fn analyse(&self, name: String, bytes: Vec<u8>) -> Result<Stored> {
        self.keep(RunSpec::Trace {}, move |settings| analyse(&name, &decode(&name, bytes)?, settings)).await
    }

    pub async fn run_scenario(&self, request: ScenarioRequest) -> Result<Stored> {
        self.keep(RunSpec::Trace {}, move |settings| analyse_scenario(&request, settings)).await
    }

    pub async fn scan(&self, source: Source) -> Result<Stored> {
        let scan = move |settings: &Settings| {
            Ok(vec![RunReport::Scan(arena_scan::scan(&source, settings, &Default::default())?.report.into())])
        };
        self.keep(RunSpec::Scan {}, scan).await
    }

    /// Stores a report that was made elsewhere.
    pub async fn accept(&self, mut report: RunReport) -> Result<String> {
        ensure!(
            report.kind() != RunKind::Certificate,
            BadInput::new("report", "a certificate is checked with `verify`, and not stored")
        );
        report.drop_raw_values();
        Ok(self.keep(RunSpec::Pushed { kind: report.kind() }, |_| Ok(vec![report])).await?.swap_remove(0).0)
    }

    pub async fn keep(
        &self,
        spec: RunSpec,
        work: impl FnOnce(&Settings) -> Result<Vec<RunReport>> + Send + 'static,
    ) -> Result<Stored> {
        let (settings, started, turn) = (self.settings.clone(), Instant::now(), WORKING.acquire().await?);
        let (mut stored, reports) =
            (Vec::new(), tokio::task::spawn_blocking(move || (work(&settings), turn).0).await??);
        for report in reports {
            let id = new_id();
            self.record(&id, &spec, &report.subject(), &report, started).await?;
            stored.push((id, report));
        }
        Ok(stored)
    }
}
