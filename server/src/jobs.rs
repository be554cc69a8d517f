//! What each kind of job does.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use arena_memory::{Plan, Setup};
use arena_model::Progress;
use arena_model::cache::DEFAULT_OPERATIONS;
use arena_model::runs::{RunReport, RunSpec, TargetRequest};
use arena_postgres::Home;
use arena_store::Work;
use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::{benchmark, isolation};

pub fn work(setup: Setup, config: Arc<Config>, home: Home) -> Work {
    Arc::new(move |spec, progress, cancel| {
        let (setup, config, home) = (setup.clone(), config.clone(), home.clone());
        async move { perform(&spec, &setup, &config, &home, &progress, &cancel).await }.boxed()
    })
}

async fn perform(
    spec: &RunSpec,
    setup: &Setup,
    config: &Config,
    home: &Home,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Result<Option<RunReport>> {
    let named = |request: &TargetRequest| config.target(spec.kind(), "target", &request.target);
    Ok(match spec {
        RunSpec::Arena(request) => {
            let plan = Plan::new(request, &setup.corpus)?;
            benchmark::run(setup, &plan, progress, cancel).await?.map(Box::new).map(RunReport::Arena)
        }
        RunSpec::Audit(request) => {
            let spec = arena_audit::Spec { fix: true, ..config.audit_spec(named(request)?)? };
            arena_audit::audit(&spec, home, progress, cancel).await?.map(Box::new).map(RunReport::Audit)
        }
        // A probe that is stopped still reports, since the report names what it could not remove.
        RunSpec::Probe(request) => arena_probe::probe(&named(request)?.probe_spec()?, progress, cancel)
            .await?
            .map(Box::new)
            .map(RunReport::Probe),
        RunSpec::Isolation(request) => {
            let run = isolation::run(request.seed, DEFAULT_OPERATIONS, request.backend.as_str(), progress, cancel);
            run.await?.map(Box::new).map(RunReport::Isolation)
        }
        RunSpec::CacheAudit(request) => {
            let server = named(request)?.cache.as_ref().context("the target is no model server")?;
            arena_cache::prefix::audit(server, progress, cancel).await?.map(Box::new).map(RunReport::CacheAudit)
        }
        RunSpec::Redteam(request) => {
            let (plan, target) = (arena_redteam::Plan::new(request)?, config.opponent(request)?);
            arena_redteam::campaign(&plan, &target, progress, cancel).await?.map(Box::new).map(RunReport::Redteam)
        }
        RunSpec::Trace {} | RunSpec::Spans {} | RunSpec::Scan {} | RunSpec::Certificate {} | RunSpec::Pushed { .. } => {
            bail!("this kind of run is done at once, and never queued")
        }
    })
}
