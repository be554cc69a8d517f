//! What each kind of job does.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use arena_memory::{Plan, Setup};
use arena_model::cache::DEFAULT_OPERATIONS;
use arena_model::runs::{RunSpec, TargetRequest};
use arena_model::{Progress, Report};
use arena_postgres::Home;
use arena_store::Work;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::config::targets::Target;
use crate::config::{Config, Terms};
use crate::verbs::{Setting, audit, cache_audit, eval, isolation, masking, probe, redteam};

struct Worker {
    setup: Setup,
    config: Arc<Config>,
    home: Home,
}

pub fn work(setup: Setup, config: Arc<Config>, home: Home) -> Work {
    let worker = Arc::new(Worker { setup, config, home });
    Arc::new(move |spec, progress, cancel| {
        let worker = worker.clone();
        // A job's error is stored, and may quote the target.
        let masked = |error: anyhow::Error| anyhow!(masking::text(&arena_model::describe(error.as_ref())));
        async move { worker.perform(&spec, &progress, &cancel).await.map_err(masked) }.boxed()
    })
}

impl Worker {
    async fn perform(&self, spec: &RunSpec, progress: &Progress, cancel: &CancellationToken) -> Result<Option<Report>> {
        let Self { setup, config, home } = self;
        let name = match spec {
            RunSpec::Audit(TargetRequest { target })
            | RunSpec::Probe(TargetRequest { target })
            | RunSpec::CacheAudit(TargetRequest { target }) => Some(target.as_str()),
            RunSpec::Redteam(request) => request.target.as_deref(),
            _ => None,
        };
        let target = name.map(|name| config.target(spec.kind(), "target", name)).transpose()?;
        let setting = Setting { terms: &terms(config, name)?, progress, cancel };
        match (spec, target) {
            (RunSpec::Arena(request), _) => eval::run(setup, &Plan::new(request, &setup.corpus)?, setting).await,
            (RunSpec::Audit(_), Some(Target::Schema(schema))) => {
                let mut spec = audit::Spec::new(schema, config)?;
                spec.engine.fix = true;
                Ok(audit::run(spec, home, setting).await?.map(|audited| audited.report))
            }
            (RunSpec::Probe(_), Some(Target::Service(service))) => probe::run(&probe::spec(service), setting).await,
            (RunSpec::Probe(_), Some(Target::App(app))) => probe::run_on_an_app(&probe::app_spec(app)?, setting).await,
            (RunSpec::CacheAudit(_), Some(Target::Cache(server))) => cache_audit::run(server, setting).await,
            (RunSpec::Isolation(request), _) => {
                isolation::run(request.seed, DEFAULT_OPERATIONS, request.backend.as_str(), setting).await
            }
            (RunSpec::Redteam(request), _) => redteam::run(&redteam::Spec::configured(request, config)?, setting).await,
            _ => bail!("this kind of run is done at once, and never queued"),
        }
    }
}

/// The operator's answers and waivers are for the operator's own targets.
pub fn terms(config: &Config, target: Option<&str>) -> Result<Terms> {
    match target.filter(|name| !config.is_example(name)) {
        Some(name) => Ok(config.terms(Some(name))?),
        None => Ok(Terms::default()),
    }
}
