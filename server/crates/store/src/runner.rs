//! Queues runs, works them off, and notices those whose process died.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result};
use arena_model::runs::{RunKind, RunProgress, RunSpec};
use graphile_worker::{IntoTaskHandlerResult, TaskHandler, Worker, WorkerContext, WorkerOptions};
use serde::{Deserialize, Serialize};
use sqlx::{Connection, PgConnection};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use uuid::Uuid;

use crate::history::storable;
use crate::job::{CANCELLED, INTERRUPTED, Job};
use crate::{Depth, Store, Work};

const CONCURRENT_RUNS: usize = 2;
const POLL: Duration = Duration::from_millis(5);

/// Another exclusive run of the same kind is active.
#[derive(Debug)]
pub struct Busy;

impl fmt::Display for Busy {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("A benchmark is already running. Wait for it, or stop it.")
    }
}

impl std::error::Error for Busy {}

#[derive(Clone)]
pub struct Runner(Arc<Shared>);

struct Shared {
    store: Store,
    work: Work,
    /// This process's advisory lock. It also routes jobs here: they depend on this server's corpus and policy.
    id: i64,
    lock: tokio::sync::Mutex<Option<PgConnection>>,
    /// The runs that this process is working on.
    running: Mutex<HashMap<String, (RunKind, CancellationToken)>>,
    stopping: CancellationToken,
    tasks: TaskTracker,
}

// The queue's library asks for this of anything that a job is handed.
impl fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Runner({})", self.0.id)
    }
}

#[derive(Serialize, Deserialize)]
struct RunTask {
    run_id: String,
    kind: RunKind,
}

impl TaskHandler for RunTask {
    const IDENTIFIER: &'static str = "run";

    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let runner = context.get_ext::<Runner>().context("the worker has no runner")?.clone();
        runner.0.tasks.clone().spawn(async move { runner.execute(&self.run_id, self.kind).await }).await?;
        anyhow::Ok(())
    }
}

impl Runner {
    pub async fn start(store: Store, work: Work) -> Result<Self> {
        let (high, low) = Uuid::new_v4().as_u64_pair();
        let (id, stopping, tasks) = ((high ^ low) as i64, CancellationToken::new(), TaskTracker::new());
        let runner =
            Self(Arc::new(Shared { store, work, id, lock: None.into(), running: Mutex::default(), stopping, tasks }));
        runner.recover().await?;
        let mut worker = Ok(runner.worker().await?);
        let supervised = runner.clone();
        tokio::spawn(async move {
            // A worker ends when the database restarts.
            while !supervised.0.stopping.is_cancelled() {
                if let Err(error) = async { anyhow::Ok(worker?.run().await?) }.await {
                    tracing::error!("the job queue stopped, and will start again: {error:#}");
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
                worker = supervised.worker().await;
            }
        });
        Ok(runner)
    }

    async fn worker(&self) -> Result<Worker> {
        let options = WorkerOptions::default().pg_pool(self.0.store.pool.clone()).schema("leak_arena_queue");
        let options = options.concurrency(CONCURRENT_RUNS).add_accepted_flag(&self.0.id.to_string());
        let options =
            options.listen_os_shutdown_signals(false).shutdown_signal(self.0.stopping.clone().cancelled_owned());
        Ok(options.add_extension(self.clone()).define_job::<RunTask>().init().await?)
    }

    fn running(&self) -> MutexGuard<'_, HashMap<String, (RunKind, CancellationToken)>> {
        self.0.running.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    pub fn is_working_on(&self, kind: RunKind) -> bool {
        self.running().values().any(|(running, _)| *running == kind)
    }

    async fn execute(&self, id: &str, kind: RunKind) {
        let cancel = self.0.stopping.child_token();
        self.running().insert(id.into(), (kind, cancel.clone()));
        if let Err(error) = Job::new(&self.0.store.pool, id).run(&self.0.work, cancel).await {
            tracing::error!("cannot record the run {id}: {error:#}");
        }
        self.running().remove(id);
    }

    /// Stores a run and its job in one transaction, and returns its id. Fails with [`Busy`].
    pub async fn submit(&self, spec: &RunSpec, label: &str, total_steps: u64, exclusive: bool) -> Result<String> {
        let id = Uuid::new_v4().simple().to_string();
        let insert = sqlx::query(
            "WITH run AS (INSERT INTO runs (id, kind, label, spec, progress, exclusive, runner)
                          VALUES ($1, $2, $3, $4::text::json, $5::text::json, $6, $7) RETURNING id, runner)
             SELECT FROM run, leak_arena_queue.add_job($8, json_build_object('run_id', run.id, 'kind', $2), max_attempts => 1,
                                                       flags => ARRAY[run.runner::text])",
        )
        .bind(&id)
        .bind(spec.kind().as_str())
        .bind(label)
        .bind(serde_json::to_string(spec)?)
        .bind(serde_json::to_string(&RunProgress { total_steps, ..RunProgress::default() })?)
        .bind(exclusive)
        .bind(self.0.id)
        .bind(RunTask::IDENTIFIER);
        match insert.execute(&self.0.store.pool).await {
            Err(sqlx::Error::Database(error)) if error.constraint() == Some("one_exclusive_run") => Err(Busy.into()),
            inserted => Ok(inserted.map(|_| id)?),
        }
    }

    /// Asks a run to stop. One that has not started stops at once.
    pub async fn kill(&self, id: &str) -> Result<()> {
        let update = sqlx::query(
            "UPDATE runs SET abort_requested_at = coalesce(abort_requested_at, clock_timestamp()),
               status = CASE status WHEN 'queued' THEN 'cancelled' ELSE status END,
               summary = CASE status WHEN 'queued' THEN $2 ELSE summary END,
               abort_latency_ms = CASE status WHEN 'queued' THEN 0 END,
               finished_at = CASE status WHEN 'queued' THEN clock_timestamp() END
             WHERE id = $1 AND status IN ('queued', 'running')",
        );
        update.bind(storable(id)).bind(CANCELLED).execute(&self.0.store.pool).await?;
        self.running().get(id).inspect(|(_, cancel)| cancel.cancel());
        Ok(())
    }

    /// Returns once the run has finished, or is not there.
    pub async fn wait_for(&self, id: &str) -> Result<()> {
        let mut pause = POLL;
        while self.0.store.get(id, Depth::Digest).await?.is_some_and(|detail| detail.run.status.is_active()) {
            tokio::time::sleep(pause).await;
            pause = (pause + POLL).min(20 * POLL);
        }
        Ok(())
    }

    /// Marks runs that nobody is working on as interrupted, and returns how many there were. Call it often.
    pub async fn recover(&self) -> Result<u64> {
        let mut lock = self.0.lock.lock().await;
        let held = match lock.as_mut() {
            Some(connection) => connection.ping().await.is_ok(),
            None => false,
        };
        if !held {
            let connection = lock.insert(self.0.store.pool.acquire().await?.detach());
            sqlx::query("SELECT pg_advisory_lock($1)").bind(self.0.id).execute(connection).await?;
        }
        // Our own are abandoned if the database was down when they ended. The grace covers one that is just starting.
        let update = sqlx::query(
            "UPDATE runs SET status = 'interrupted', summary = $3, finished_at = clock_timestamp()
             WHERE status IN ('queued', 'running')
               AND CASE WHEN runner = $1 THEN id <> ALL ($2) AND status = 'running' AND created_at < now() - interval '2 s'
                        ELSE pg_try_advisory_xact_lock(runner) END",
        );
        let running: Vec<String> = self.running().keys().cloned().collect();
        Ok(update.bind(self.0.id).bind(running).bind(INTERRUPTED).execute(&self.0.store.pool).await?.rows_affected())
    }

    /// Interrupts this process's runs, and waits for them to clean up.
    pub async fn stop(&self) {
        self.0.stopping.cancel();
        self.0.tasks.close();
        self.0.tasks.wait().await;
    }
}
