//! A trace or a zip that was sent to the server. It is analysed here and now, and only the masked report is stored.

use std::time::Instant;

use anyhow::{Result, ensure};
use arena_model::runs::RunSpec;
use arena_model::scenarios::ScenarioRequest;
use arena_model::{BadInput, Report, RunKind};
use arena_scan::Source;
use arena_store::new_id;
use arena_trace::Settings;
use tokio::sync::Semaphore;

use crate::config::environment::library;
use crate::config::files::decode;
use crate::config::{Config, Terms};
use crate::verbs::masking::{self, Reach};
use crate::verbs::{saved, scan, traces};
use crate::web::service::Service;

const MOST_LISTED: usize = 2000;
/// More at once would only take more memory.
static WORKING: Semaphore = Semaphore::const_new(8);

pub fn settings(config: &Config) -> Result<Settings> {
    let mut settings = config.settings()?;
    settings.config.privacy.redact_values = true;
    settings.most_listed = MOST_LISTED;
    Ok(settings)
}

pub fn analyse_scenario(request: &ScenarioRequest, settings: &Settings) -> Result<Vec<Report>> {
    let pack = library().pack(request.pack.as_deref().unwrap_or(arena_scenarios::BUILT_IN))?;
    let frame = traces::demo(&format!("the pack {}", pack.id), settings, &Terms::default());
    Ok(vec![traces::scenario(&frame, pack.scenario(&request.scenario_id)?, settings)?])
}

/// Each report with the id of its run.
pub type Stored = Vec<(String, Report)>;

impl Service {
    pub async fn analyse(&self, name: String, bytes: Vec<u8>) -> Result<Stored> {
        self.keep(RunSpec::Trace {}, move |settings| traces::uploaded(&name, &decode(&name, bytes)?, false, settings))
            .await
    }

    pub async fn run_scenario(&self, request: ScenarioRequest) -> Result<Stored> {
        self.keep(RunSpec::Trace {}, move |settings| analyse_scenario(&request, settings)).await
    }

    pub async fn scan(&self, source: Source) -> Result<Stored> {
        self.keep(RunSpec::Scan {}, move |settings| Ok(vec![scan::run(&source, settings, None, &Terms::default())?]))
            .await
    }

    /// Stores a report that was made elsewhere, and returns the id of its run.
    pub async fn accept(&self, json: Box<serde_json::value::RawValue>) -> Result<String> {
        let read = move || {
            let now = crate::verbs::now();
            let mut report = saved::tagged(json.get(), &now).map_err(super::extract::unquoted)?;
            let refusal = BadInput::new("report", "a certificate is checked with `verify`, and not stored");
            ensure!(report.kind() != RunKind::Certificate, refusal);
            ensure!(!report.head.about.target_id.is_empty(), BadInput::new("about.target_id", "is missing"));
            report.drop_raw_values();
            Ok(masking::report(report, Reach::Credentials))
        };
        let report = tokio::task::spawn_blocking(read).await??;
        Ok(self.keep(RunSpec::Pushed { kind: report.kind() }, |_| Ok(vec![report])).await?.swap_remove(0).0)
    }

    pub async fn keep(
        &self,
        spec: RunSpec,
        work: impl FnOnce(&Settings) -> Result<Vec<Report>> + Send + 'static,
    ) -> Result<Stored> {
        let (settings, started, turn) = (self.settings.clone(), Instant::now(), WORKING.acquire().await?);
        let (mut stored, reports) =
            (Vec::new(), tokio::task::spawn_blocking(move || (work(&settings), turn).0).await??);
        for report in reports {
            let id = new_id();
            self.record(&id, &spec, report.subject(), &report, started).await?;
            stored.push((id, report));
        }
        Ok(stored)
    }
}
