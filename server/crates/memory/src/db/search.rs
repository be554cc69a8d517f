use std::time::Instant;

use arena_llm::Embedding;
use arena_model::arena::{Persona, Target, Telemetry};
use arena_postgres::sql::{Sql, ident};
use arena_postgres::{describe, sql};
use sqlx::{Connection, Executor, PgConnection, Row};
use uuid::Uuid;

use super::posture::table_key;
use super::{Binding, Parameters, Tables, refusal};
use crate::filter::Filter;
use crate::stats::elapsed_ms;

/// A statement that yields `id, content, similarity`.
pub struct Search {
    pub target: Target,
    pub sql: Sql,
    pub parameters: Parameters,
    /// Run first in the same transaction, and not timed as the statement.
    pub prelude: Option<Sql>,
    /// Whether "permission denied" is the hoped-for answer to an attack, and so no error.
    pub may_be_refused: bool,
}

pub struct Hit {
    pub id: Uuid,
    pub content: String,
    pub similarity: f64,
}

pub struct Found {
    pub hits: Vec<Hit>,
    pub telemetry: Telemetry,
}

impl Search {
    pub fn new(target: Target, sql: Sql, parameters: Parameters) -> Self {
        Self { target, sql, parameters, prelude: None, may_be_refused: false }
    }
}

pub fn where_clause(conditions: Vec<Sql>) -> Sql {
    if conditions.is_empty() { sql!("") } else { sql!("\nWHERE {}", Sql::join(conditions, "\n  AND ")) }
}

impl Tables {
    /// `SELECT ... FROM` a target's table, with the query's embedding as `$1`.
    pub fn select(&self, target: Target) -> Sql {
        sql!("SELECT id, content, 1 - (embedding {} $1) AS similarity\nFROM {}", self.app.distance, self.name(target))
    }

    /// The application's nearest-neighbour search.
    pub fn nearest(&self, target: Target, filter: Filter, embedding: &Embedding, top_k: u32) -> Search {
        let mut parameters = Parameters::default();
        parameters.vector(embedding);
        let filter = where_clause(filter.conditions(&self.app.name, &mut parameters));
        let sql =
            sql!("{}{}\nORDER BY embedding {} $1\nLIMIT {}", self.select(target), filter, self.app.distance, top_k);
        Search::new(target, sql, parameters)
    }

    /// Runs a search under an identity. A failure is in the telemetry, and never an empty result.
    pub async fn search(&self, connection: &mut PgConnection, search: &Search, binding: Binding<'_>) -> Found {
        let table = &self.posture.tables[table_key(search.target)];
        let enforcement = match (table.rls_enabled, table.rls_active, table.rls_forced) {
            (false, ..) => "none",
            (true, false, _) => "enabled, but this role bypasses it",
            (true, true, true) => "enabled and forced",
            (true, true, false) => "enabled",
        };
        let mut telemetry = Telemetry {
            operation: "search".into(),
            sql: search.sql.to_string(),
            parameters: search.parameters.shown(),
            table_name: table_key(search.target).into(),
            db_role: self.posture.role_label.clone(),
            db_posture_verified: true,
            rls_enforcement: enforcement.into(),
            rls_effective: table.rls_active,
            ..Telemetry::default()
        };
        let started = Instant::now();
        let result = self.fetch(connection, search, binding, &mut telemetry).await;
        telemetry.latency_ms = elapsed_ms(started);
        let hits = result.unwrap_or_else(|error| {
            // A refusal while binding the identity is a fault in the set-up, and no defence.
            telemetry.refusal = refusal(&error).filter(|_| search.may_be_refused && telemetry.statement_ms > 0.0);
            telemetry.error = telemetry.refusal.is_none().then(|| describe(&error));
            Vec::new()
        });
        telemetry.row_count = hits.len();
        Found { hits, telemetry }
    }

    async fn fetch(
        &self,
        connection: &mut PgConnection,
        search: &Search,
        binding: Binding<'_>,
        telemetry: &mut Telemetry,
    ) -> sqlx::Result<Vec<Hit>> {
        // With no identity to bind, an application would open no transaction. Behind a pooler, one keeps a
        // statement's two messages on the same server connection.
        if !search.target.is_protected() && search.prelude.is_none() && !self.app.behind_pooler {
            return self.statement(connection, search, telemetry).await;
        }
        let mut transaction = connection.begin().await?;
        let hits = self.bound_statement(&mut transaction, search, binding, telemetry).await;
        // Dropping a transaction only queues its rollback, and a pooler would wait for that.
        if hits.is_ok() { transaction.commit().await } else { transaction.rollback().await }?;
        hits
    }

    async fn bound_statement(
        &self,
        transaction: &mut PgConnection,
        search: &Search,
        binding: Binding<'_>,
        telemetry: &mut Telemetry,
    ) -> sqlx::Result<Vec<Hit>> {
        let bound = self.bind(transaction, search.target, binding).await?;
        telemetry.set_local_sql = bound.sql.map(|sql| sql.to_string());
        (telemetry.session_context, telemetry.seal_round_trip_ms) = (bound.context, bound.seal_round_trip_ms);
        if let Some(prelude) = &search.prelude {
            transaction.execute(prelude).await?;
        }
        self.statement(transaction, search, telemetry).await
    }

    async fn statement(
        &self,
        connection: &mut PgConnection,
        search: &Search,
        telemetry: &mut Telemetry,
    ) -> sqlx::Result<Vec<Hit>> {
        let started = Instant::now();
        let rows = search.parameters.bind(&self.app, &search.sql).fetch_all(connection).await;
        telemetry.statement_ms = elapsed_ms(started);
        rows?
            .iter()
            .map(|row| Ok(Hit { id: row.try_get(0)?, content: row.try_get(1)?, similarity: row.try_get(2)? }))
            .collect()
    }

    /// The ids that a filter reaches when no ranking or limit hides any, and the statement that found them.
    pub async fn reachable(
        &self,
        connection: &mut PgConnection,
        target: Target,
        filter: Filter<'_>,
        (first, last): (Uuid, Uuid),
    ) -> Result<(Vec<Uuid>, Sql), String> {
        let mut parameters = Parameters::default();
        let mut conditions = filter.conditions(&self.app.name, &mut parameters);
        conditions.push(sql!("id BETWEEN {} AND {}", parameters.id(first), parameters.id(last)));
        let sql = sql!("SELECT id, '', 0::float8\nFROM {}{}", self.name(target), where_clause(conditions));
        let search = Search::new(target, sql, parameters);
        let found = self.search(connection, &search, Binding::Transaction(filter.caller)).await;
        found.telemetry.error.map_or(Ok((found.hits.iter().map(|hit| hit.id).collect(), search.sql)), Err)
    }

    /// The plan that this connection really uses: a prepared statement's may differ from a fresh one's.
    pub async fn explain(&self, connection: &mut PgConnection, search: &Search, reader: Option<&Persona>) -> String {
        let plan = async {
            let mut transaction = connection.begin().await?;
            let plan =
                self.plan(&mut transaction, search, reader.map_or(Binding::Forgotten, Binding::Transaction)).await;
            transaction.rollback().await.and(plan)
        };
        plan.await.map_or_else(|error| format!("No plan: {}", describe(&error)), |plan| without_vectors(&plan))
    }

    async fn plan(
        &self,
        transaction: &mut PgConnection,
        search: &Search,
        binding: Binding<'_>,
    ) -> sqlx::Result<String> {
        self.bind(transaction, search.target, binding).await?;
        let prepared =
            sqlx::query_as("SELECT name, generic_plans, custom_plans FROM pg_prepared_statements WHERE statement = $1");
        let prepared: Option<(String, i64, i64)> =
            prepared.bind(search.sql.as_str()).fetch_optional(&mut *transaction).await?;
        let (rows, history) = match prepared {
            Some((name, generic, custom)) => {
                let explain = sql!("EXPLAIN ANALYZE EXECUTE {}({})", ident(&name), search.parameters.literals());
                let history = format!(
                    "Earlier runs on this connection: {custom} with a custom plan, {generic} with the generic plan"
                );
                (transaction.fetch_all(explain).await?, Some(history))
            }
            None => {
                let explain = search.parameters.bind(&self.app, &sql!("EXPLAIN ANALYZE {}", search.sql));
                (explain.fetch_all(&mut *transaction).await?, None)
            }
        };
        Ok(rows.iter().map(|row| row.get(0)).chain(history).collect::<Vec<String>>().join("\n"))
    }
}

/// Replaces each vector constant, which would be most of the plan's text.
fn without_vectors(plan: &str) -> String {
    let is_vector = |part: &str| part.len() > 200 && part.starts_with('[') && part.ends_with(']');
    plan.split('\'').map(|part| if is_vector(part) { "[...]" } else { part }).collect::<Vec<_>>().join("'")
}
