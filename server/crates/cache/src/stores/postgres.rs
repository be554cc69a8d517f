use std::sync::Arc;

use anyhow::{Context, Result};
use arena_postgres::sql::{Sql, ident};
use arena_postgres::{connect, sql};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Executor, PgPool};
use tokio::runtime::Handle;

use crate::{Page, PageStore};

/// One table. Its calls block, so they belong on threads outside the runtime that opened it.
pub struct PostgresStore {
    pool: PgPool,
    table: Sql,
    runtime: Handle,
}

impl PostgresStore {
    /// Whoever calls this must also call [`Self::close`].
    pub async fn open(options: PgConnectOptions) -> Result<Self> {
        let table = ident(&format!("leak_arena_pages_{}", uuid::Uuid::new_v4().simple()));
        let create = sql!(
            "CREATE UNLOGGED TABLE {} (key text PRIMARY KEY, owner text, scope text, digest bytea, bytes bytea)",
            &table
        );
        connect(&options).await?.execute(create).await.context("cannot create the benchmark's table")?;
        Ok(Self {
            pool: PgPoolOptions::new().test_before_acquire(false).connect_lazy_with(options),
            table,
            runtime: Handle::current(),
        })
    }

    pub async fn close(&self) -> Result<()> {
        self.pool
            .execute(sql!("DROP TABLE {}", &self.table))
            .await
            .with_context(|| format!("cannot drop {}", self.table.as_str()))?;
        self.pool.close().await;
        Ok(())
    }
}

impl PageStore for PostgresStore {
    fn insert(&self, key: &str, page: Page) -> Result<bool> {
        let insert =
            sqlx::query(sql!("INSERT INTO {} VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", &self.table));
        let insert = insert.bind(key).bind(page.owner).bind(page.scope.as_str()).bind(page.digest).bind(page.bytes);
        Ok(self.runtime.block_on(insert.execute(&self.pool))?.rows_affected() == 1)
    }

    fn get(&self, key: &str) -> Result<Option<Arc<Page>>> {
        let select =
            sqlx::query_as(sql!("SELECT owner, scope, digest, bytes FROM {} WHERE key = $1", &self.table)).bind(key);
        let row: Option<(_, String, _, _)> = self.runtime.block_on(select.fetch_optional(&self.pool))?;
        row.map(|(owner, scope, digest, bytes)| {
            Ok(Page { owner, scope: super::scope_named(&scope)?, digest, bytes }.into())
        })
        .transpose()
    }

    fn remove(&self, key: &str) -> Result<()> {
        self.runtime
            .block_on(sqlx::query(sql!("DELETE FROM {} WHERE key = $1", &self.table)).bind(key).execute(&self.pool))?;
        Ok(())
    }
}
