//! What the environment configures, read once for every verb.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use arena_llm::{Embedder, Engines, ModelFiles};
use arena_memory::{Corpus, DEFAULT_APP_NAME, HARDENED_SQL, Policies, Setup};
use arena_model::BadInput;
use arena_postgres::{Endpoint, Home, parse_dsn};

pub const SHARED_DATABASE: &str = "LEAK_ARENA_DATABASE_URL";

/// An empty variable counts as unset, as CI systems pass a missing secret.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The database that several processes share. It is never `DATABASE_URL`, which usually names the user's own app.
pub fn shared_database() -> Result<Option<sqlx::postgres::PgConnectOptions>, BadInput> {
    variable(SHARED_DATABASE).map(|dsn| parse_dsn(SHARED_DATABASE, &dsn)).transpose()
}

/// The user's own server, if they name one.
pub fn external_endpoint() -> Result<Option<Endpoint>> {
    let parse = |name| variable(name).map(|dsn| parse_dsn(name, &dsn)).transpose();
    match (parse("ARENA_ADMIN_DSN")?, parse("ARENA_DB_DSN")?) {
        (Some(admin), None) => Ok(Some(Endpoint { admin, app: parse("MEMSHIELD_DB_DSN")? })),
        (Some(admin), app) => Ok(Some(Endpoint { admin, app })),
        (None, Some(_)) => {
            bail!(BadInput::new("ARENA_DB_DSN", "needs ARENA_ADMIN_DSN too, to create the run's schema"))
        }
        (None, None) => Ok(None),
    }
}

/// The bundled packs work even where there can be no home.
pub fn library() -> arena_scenarios::Library {
    arena_scenarios::Library(Home::from_env().ok().map(|home| home.path().join("packs")))
}

/// An arena's parts, short of a database to put them in.
pub struct ArenaParts {
    pub corpus: Corpus,
    policies: Policies,
    embedder: Embedder,
}

impl ArenaParts {
    pub fn new(home: &Home, corpus: Corpus, policies: Policies, model_folder: Option<&Path>) -> Result<Self> {
        let files =
            model_folder.map_or_else(|| Ok(ModelFiles::pinned(&home.path().join("models"))), ModelFiles::in_folder)?;
        Ok(Self { corpus, policies, embedder: Embedder::new(files, &home.private("embeddings")?) })
    }

    pub fn on(self, endpoint: Endpoint) -> Setup {
        Setup {
            endpoint,
            app_name: variable("ARENA_APP_NAME").unwrap_or_else(|| DEFAULT_APP_NAME.into()),
            corpus: Arc::new(self.corpus),
            policies: Arc::new(self.policies),
            hardened_sql: HARDENED_SQL.into(),
            embedder: Arc::new(self.embedder),
            engines: Arc::new(Engines::from_env()),
        }
    }
}
