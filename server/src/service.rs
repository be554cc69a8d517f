//! What a server does, whichever way it is asked: through the API, a form or a page.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, ensure};
use arena_memory::{LiveArena, Plan, Setup};
use arena_model::arena::{AttackRequest, AttackResponse, BenchmarkRequest};
use arena_model::cache::IsolationRequest;
use arena_model::redteam::CampaignRequest;
use arena_model::runs::{RunDetail, RunKind, RunReport, RunSpec, TargetRequest};
use arena_model::{BadInput, Progress, ensure_range};
use arena_postgres::{Cluster, Home, Scratch};
use arena_store::{Busy, Runner, Store};
use arena_trace::Settings;

use crate::config::Config;
use crate::{jobs, signing};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);
/// A stored report keeps every timing, so a server allows fewer repeats than the command line.
const SERVER_REPEATS: std::ops::RangeInclusive<u32> = 1..=10;
/// How long a kill waits for the run's clean-up before it answers anyway.
const KILL_PATIENCE: Duration = Duration::from_secs(5);

pub struct Service {
    home: Home,
    pub setup: Setup,
    pub config: Arc<Config>,
    /// For uploads.
    pub settings: Arc<Settings>,
    pub store: Store,
    pub runner: Runner,
    pub live: Arc<LiveArena>,
    /// The benchmark that this process started last.
    latest_benchmark: Mutex<Option<String>>,
}

impl Service {
    pub async fn start(
        setup: Setup,
        config: Config,
        home: Home,
        cluster: &Cluster,
        progress: &Progress,
    ) -> Result<Arc<Self>> {
        let store = Store::open(cluster.endpoint().admin).await?;
        let (settings, config) = (Arc::new(crate::uploads::settings(&config)?), Arc::new(config));
        let runner = Runner::start(store.clone(), jobs::work(setup.clone(), config.clone(), home.clone())).await?;
        let live = Arc::new(LiveArena::open(&setup, progress).await?);
        Ok(Arc::new(Self { home, setup, config, settings, store, runner, live, latest_benchmark: Mutex::default() }))
    }

    pub async fn stop(&self) -> Result<()> {
        self.runner.stop().await;
        self.live.close().await
    }

    /// Runs something on the live arena to its end, even if the client that asked for it goes away.
    pub async fn on_live<T, F>(&self, work: impl FnOnce(Arc<LiveArena>) -> F) -> Result<T>
    where
        T: Send + 'static,
        F: Future<Output = Result<T>> + Send + 'static,
    {
        tokio::spawn(work(self.live.clone())).await?
    }

    pub async fn attack(&self, request: AttackRequest) -> Result<AttackResponse> {
        let response = self.on_live(|live| async move { live.attack(&request).await }).await?;
        Ok(AttackResponse { benchmark_running: self.runner.is_working_on(RunKind::Arena), ..response })
    }

    /// Fails with [`Busy`] while a benchmark that someone asked for is running.
    pub async fn ensure_idle(&self) -> Result<()> {
        ensure!(self.store.active(RunKind::Arena).await?.is_none(), Busy);
        Ok(())
    }

    /// Queues a benchmark and returns its id. Only one that is `exclusive` keeps others from starting.
    pub async fn start_benchmark(&self, request: &BenchmarkRequest, exclusive: bool) -> Result<String> {
        ensure_range("repeats", request.repeats, SERVER_REPEATS)?;
        let plan = Plan::new(request, &self.setup.corpus)?;
        let spec = RunSpec::Arena(plan.request(&request.label));
        let id = self.runner.submit(&spec, &request.label, plan.total_steps(), exclusive).await?;
        self.latest_benchmark.lock().into_iter().for_each(|mut latest| *latest = Some(id.clone()));
        Ok(id)
    }

    /// Queues a run against a target that the operator named, and returns its id.
    pub async fn start_on_target(&self, spec: fn(TargetRequest) -> RunSpec, target: String) -> Result<String> {
        let spec = spec(TargetRequest { target: target.clone() });
        self.config.target(spec.kind(), "target", &target)?;
        self.runner.submit(&spec, &target, 0, false).await
    }

    pub async fn start_campaign(&self, request: CampaignRequest) -> Result<String> {
        let steps = arena_redteam::Plan::new(&request)?.steps();
        self.config.opponent(&request)?;
        let label = request
            .target
            .clone()
            .unwrap_or_else(|| format!("{} agent (demonstration)", request.agent.unwrap_or_default()));
        self.runner.submit(&RunSpec::Redteam(request), &label, steps, false).await
    }

    pub async fn start_isolation(&self, request: IsolationRequest) -> Result<String> {
        let label = format!("{}, seed {}", request.backend, request.seed);
        self.runner.submit(&RunSpec::Isolation(request), &label, 0, false).await
    }

    /// Stores a certificate of the erasure that a run witnessed, and returns its id.
    pub async fn certify(&self, run: RunDetail) -> Result<String> {
        let refused = |cause: String| BadInput::new("run", cause);
        let report = run.report.ok_or_else(|| refused("it has no report".into()))?;
        let certificate =
            signing::issue(&report, &signing::own_key(&self.home)?.0).map_err(|cause| refused(cause.to_string()))?;
        self.store
            .record(
                &RunSpec::Certificate {},
                &run.run.label,
                RunReport::Certificate(certificate.into()),
                Duration::ZERO,
            )
            .await
    }

    /// The benchmark that is running, or else the last that this process started.
    pub async fn current_benchmark(&self) -> Result<Option<String>> {
        Ok(self.store.active(RunKind::Arena).await?.or_else(|| self.latest_benchmark.lock().ok()?.clone()))
    }

    pub async fn kill(&self, id: &str) -> Result<()> {
        self.runner.kill(id).await?;
        tokio::time::timeout(KILL_PATIENCE, self.runner.wait_for(id)).await.unwrap_or(Ok(()))
    }

    /// Mends what a crash of the database, or of another server, has broken. Never returns.
    pub async fn watch(&self, cluster: Arc<Cluster>) {
        loop {
            tokio::time::sleep(WATCH_INTERVAL).await;
            if let Err(error) = self.mend(&cluster).await {
                tracing::error!("the database is not well: {error:#}");
            }
        }
    }

    async fn mend(&self, cluster: &Arc<Cluster>) -> Result<()> {
        if !cluster.is_listening() {
            let cluster = cluster.clone();
            tokio::task::spawn_blocking(move || cluster.revive()).await??;
        }
        if self.runner.recover().await? > 0 {
            Scratch::reap(&self.setup.endpoint).await?;
        }
        if !self.live.is_alive().await {
            self.on_live(|live| async move { live.reset().await }).await?;
        }
        Ok(())
    }
}
