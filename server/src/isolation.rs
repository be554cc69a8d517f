//! The isolation benchmark, as the command line and a job both start it.

use anyhow::Result;
use arena_cache::isolation::{self, Backend, Spec};
use arena_model::cache::{IsolationReport, OwnStore};
use arena_model::{BadInput, Progress};
use arena_postgres::{Database, Home, parse_dsn};
use tokio_util::sync::CancellationToken;

/// `backend` is one of our own stores, or the address of the user's.
pub async fn run(
    seed: u64,
    operations: u32,
    backend: &str,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Result<Option<IsolationReport>> {
    let mut embedded = None;
    let backend = match backend.parse() {
        Ok(OwnStore::Memory) => Backend::Memory,
        Ok(OwnStore::Postgres) => {
            let home = Home::from_env()?;
            let Some(database) = cancel.run_until_cancelled(Database::open(None, &home, progress)).await else {
                return Ok(None);
            };
            Backend::Postgres(embedded.insert(database?).endpoint.admin.clone().into())
        }
        _ if backend.starts_with("redis") && backend.contains("://") => Backend::Redis(backend.into()),
        _ if backend.starts_with("postgres") || backend.contains('=') => {
            Backend::Postgres(parse_dsn("backend", backend)?.into())
        }
        _ => anyhow::bail!(BadInput::new("backend", "must be memory, postgres, a redis:// URL or a postgresql:// URL")),
    };
    isolation::run(Spec { seed, operations: operations.into(), commit: env!("BUILT_FROM") }, backend, cancel).await
}
