//! A trace or a zip that was sent to the server. It is analysed here and now, and only the masked report is stored.

use std::time::Instant;

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::runs::{RunReport, RunSpec};
use arena_model::scenarios::ScenarioRequest;
use arena_trace::{Ledger, Settings};

use crate::config::Config;
use crate::environment::library;
use crate::files::decode;
use crate::service::Service;

const MOST_RUNS: usize = 200;
const MOST_LISTED: usize = 2000;
const LONGEST_LABEL: usize = 100;

pub fn settings(config: &Config) -> Result<Settings> {
    let mut settings = config.settings()?;
    settings.config.privacy.redact_values = true;
    settings.most_listed = MOST_LISTED;
    Ok(settings)
}

impl Service {
    /// Returns the id and the report of each run in it.
    pub async fn analyse(&self, name: String, bytes: Vec<u8>) -> Result<Vec<(String, RunReport)>> {
        self.keep(RunSpec::Trace {}, move |settings| {
            let (traces, mut ledger) = (arena_trace::import(&name, &decode(&name, bytes)?)?, Ledger::default());
            ensure!(
                traces.len() <= MOST_RUNS,
                BadInput::new(name, format!("has more than {MOST_RUNS} runs; use `leak-arena run`"))
            );
            let analyse = |trace| {
                arena_trace::analyse(trace, settings, &mut ledger)
                    .map(|report| (report.run_id.clone(), RunReport::Trace(report.into())))
            };
            Ok(traces.iter().map(analyse).collect::<Result<_, _>>()?)
        })
        .await
    }

    pub async fn run_scenario(&self, request: ScenarioRequest) -> Result<Vec<(String, RunReport)>> {
        self.keep(RunSpec::Trace {}, move |settings| {
            let pack = library().pack(request.pack.as_deref().unwrap_or(arena_scenarios::BUILT_IN))?;
            let report =
                arena_trace::analyse(&pack.scenario(&request.scenario_id)?.trace()?, settings, &mut Ledger::default())?;
            Ok(vec![(report.run_id.clone(), RunReport::Trace(report.into()))])
        })
        .await
    }

    pub async fn scan(&self, name: String, bytes: Vec<u8>) -> Result<Vec<(String, RunReport)>> {
        self.keep(RunSpec::Scan {}, move |settings| {
            let source = arena_scan::Source::Zip { name, bytes };
            let report = arena_scan::scan(&source, settings, &Default::default())?.report;
            Ok(vec![(report.source_ref.clone(), RunReport::Scan(report.into()))])
        })
        .await
    }

    /// `work` gives each report with its label.
    async fn keep(
        &self,
        spec: RunSpec,
        work: impl FnOnce(&Settings) -> Result<Vec<(String, RunReport)>> + Send + 'static,
    ) -> Result<Vec<(String, RunReport)>> {
        let (settings, started) = (self.settings.clone(), Instant::now());
        let (mut stored, reports) = (Vec::new(), tokio::task::spawn_blocking(move || work(&settings)).await??);
        for (label, report) in reports {
            let label: String = label.chars().take(LONGEST_LABEL).collect();
            stored.push((self.store.record(&spec, &label, report.clone(), started.elapsed()).await?, report));
        }
        Ok(stored)
    }
}
