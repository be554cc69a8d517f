//! Reads a live database's schema from its catalogs. pg_dump would stop at the first table that the role cannot read.

use anyhow::{Context, Result, anyhow};
use arena_postgres::{connect, describe};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Executor, PgConnection, Row};

use crate::source::Statement;

const SCHEMA_AS_DDL: &str = include_str!("../../data/schema_as_ddl.sql");

pub struct Described {
    pub statements: Vec<Statement>,
    pub login: String,
    /// Whether row-level security does not bind the login.
    pub is_exempt: bool,
}

/// A connection inside a read-only transaction, which also holds behind a pooler.
pub async fn connect_read_only(options: &PgConnectOptions) -> Result<PgConnection> {
    let mut connection =
        connect(&options.clone().application_name("leak-arena audit").extra_float_digits(None)).await?;
    let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL statement_timeout = '30s'; SET LOCAL \
        lock_timeout = '5s'";
    connection.execute(begin).await?;
    Ok(connection)
}

pub async fn describe_server(options: &PgConnectOptions) -> Result<Described> {
    let mut connection = connect_read_only(options).await?;
    let login = "SET LOCAL search_path = pg_catalog; SELECT rolname::text, rolsuper OR rolbypassrls FROM pg_roles \
        WHERE rolname = session_user";
    let login = connection.fetch_one(login).await?;
    let rows = connection
        .fetch_all(SCHEMA_AS_DDL)
        .await
        .map_err(|error| anyhow!(describe(&error)))
        .context("cannot read the catalogs")?;
    connection.execute("ROLLBACK").await?;
    let statements = rows.iter().map(|row| Statement::ours(row.get::<String, _>(0))).collect();
    Ok(Described { statements, login: login.get(0), is_exempt: login.get(1) })
}
