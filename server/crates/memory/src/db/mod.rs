//! The three targets, in PostgreSQL.

mod identity;
mod load;
mod parameters;
mod posture;
mod search;
mod tables;
mod write;

use anyhow::{Context, Result, ensure};
use arena_model::BadInput;
use arena_model::arena::Refusal;
use arena_postgres::sql::{Sql, literal};
use arena_postgres::{Scratch, connect, sql};
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Executor, PgConnection, PgPool, Postgres, Row};

pub use identity::Binding;
pub use parameters::Parameters;
pub use search::{Found, Hit, Search, where_clause};
pub use tables::{HARDENED_SQL, Tables};

const CONNECTIONS: u32 = 8;
const INSUFFICIENT_PRIVILEGE: &str = "42501";

/// The application's side of the database: one role for every target.
pub struct App {
    pub name: String,
    pub pool: PgPool,
    pub options: PgConnectOptions,
    pub behind_pooler: bool,
    vector_oid: sqlx::postgres::types::Oid,
    /// pgvector's cosine distance, as this role must spell it.
    pub distance: Sql,
}

impl App {
    pub async fn connect(scratch: &Scratch, name: &str, may_be_pooled: bool) -> Result<Self> {
        let mut options = scratch.app.clone();
        let behind_pooler = may_be_pooled && is_behind_pooler(&options).await?;
        if behind_pooler {
            // A named statement lives on one server connection, and the next transaction may get another.
            options = options.statement_cache_capacity(0);
        }
        let pool = PgPoolOptions::new().max_connections(CONNECTIONS).test_before_acquire(false);
        // Requests queue here behind slow model calls.
        let pool = pool.acquire_timeout(std::time::Duration::from_secs(600)).connect_lazy_with(options.clone());
        let facts = sql!(
            "SELECT to_regnamespace({}) IS NOT NULL, pg_type_is_visible({})",
            literal(&scratch.name()),
            scratch.vector.oid.0
        );
        // A plain connection first: a pool retries a refused login until it times out, and hides the cause.
        let facts = connect(&options).await?.fetch_one(facts).await?;
        ensure!(
            facts.get::<bool, _>(0),
            BadInput::new("ARENA_DB_DSN", "must name the same database as ARENA_ADMIN_DSN")
        );
        let distance = if facts.get(1) { sql!("<=>") } else { sql!("OPERATOR({}.<=>)", scratch.vector.schema) };
        Ok(Self { name: name.into(), pool, options, behind_pooler, vector_oid: scratch.vector.oid, distance })
    }

    pub async fn acquire(&self) -> Result<PoolConnection<Postgres>> {
        self.pool.acquire().await.context("cannot connect as the application's role")
    }
}

/// Behind a transaction pooler, two clients share a backend, or one client moves between two.
async fn is_behind_pooler(options: &PgConnectOptions) -> Result<bool> {
    async fn backend(connection: &mut PgConnection) -> Result<i32> {
        Ok(connection.fetch_one("SELECT pg_backend_pid()").await?.get(0))
    }
    let (mut first, mut second) = (connect(options).await?, connect(options).await?);
    let (before, other, after) = (backend(&mut first).await?, backend(&mut second).await?, backend(&mut first).await?);
    Ok(before == other || before != after)
}

/// PostgreSQL's deliberate "no", as opposed to a failure.
fn refusal(error: &sqlx::Error) -> Option<Refusal> {
    let error = error.as_database_error().filter(|error| error.code().as_deref() == Some(INSUFFICIENT_PRIVILEGE))?;
    Some(Refusal { sqlstate: INSUFFICIENT_PRIVILEGE.into(), message: error.message().into() })
}
