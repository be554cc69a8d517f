use anyhow::Result;
use arena_cache::isolation::{self, Backend, Spec};
use arena_model::cache::OwnStore;
use arena_model::{BadInput, Report, RunKind};
use arena_postgres::{Database, Home, parse_dsn};

use super::Setting;
use super::frame::{Frame, Subject};

pub const BUILT_IN: &str = "the built-in gate";

/// `backend` is one of our own stores, or the address of the user's. The gate is ours either way, so it is a demo.
pub async fn run(seed: u64, operations: u32, backend: &str, setting: Setting<'_>) -> Result<Option<Report>> {
    let Setting { terms, progress, cancel } = setting;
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
    let frame = Frame::new(RunKind::Isolation, Subject::demo(BUILT_IN), terms);
    let spec = Spec { seed, operations: operations.into(), commit: env!("BUILT_FROM") };
    let measured = isolation::run(spec, backend, cancel).await?;
    Ok(measured.map(|detail| frame.conclude(isolation::head(&detail), detail)))
}
