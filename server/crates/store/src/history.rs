use std::time::Duration;

use anyhow::{Context, Result};
use arena_model::runs::{Phase, Run, RunDetail, RunFilter, RunKind, RunProgress, RunReport, RunSpec};
use chrono::{DateTime, SecondsFormat, Utc};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgRow};
use sqlx::types::Json;
use sqlx::{PgPool, Row};

const CONNECTIONS: u32 = 8;

macro_rules! select_runs {
    ($more:literal, $rest:literal) => {
        concat!(
            "SELECT id, label, spec, status, outcome, summary, progress, created_at, abort_latency_ms,
                    1000 * extract(epoch FROM coalesce(finished_at, clock_timestamp()) - created_at)::float8 AS elapsed_ms",
            $more,
            " FROM runs ",
            $rest
        )
    };
}

/// How much of a report to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// The figures, without each query's evidence.
    Digest,
    Whole,
}

#[derive(Clone)]
pub struct Store {
    pub(crate) pool: PgPool,
}

impl Store {
    /// Connects, and brings the tables up to date.
    pub async fn open(options: PgConnectOptions) -> Result<Self> {
        let options = options.options([("search_path", "leak_arena"), ("client_min_messages", "warning")]);
        let pool = PgPoolOptions::new().max_connections(CONNECTIONS).acquire_timeout(Duration::from_secs(5));
        let pool = pool.connect_with(options).await?;
        // Under a lock, since two first starts would both find it missing.
        let create = "SELECT pg_advisory_xact_lock(hashtext('leak_arena')); CREATE SCHEMA IF NOT EXISTS leak_arena";
        sqlx::raw_sql(create).execute(&pool).await?;
        let migrations = sqlx::migrate!("../../../sql/migrations");
        migrations.run(&pool).await.context("cannot bring the run history up to date; is it from a newer version?")?;
        Ok(Self { pool })
    }

    pub async fn is_reachable(&self) -> bool {
        sqlx::raw_sql("SELECT 1").execute(&self.pool).await.is_ok()
    }

    /// Stores a run that is already over, and returns its id.
    pub async fn record(&self, spec: &RunSpec, label: &str, report: RunReport, took: Duration) -> Result<String> {
        let (id, body) = (uuid::Uuid::new_v4().simple().to_string(), serde_json::to_string(&report)?);
        let insert = sqlx::query(
            "WITH run AS (
               INSERT INTO runs (id, kind, label, spec, status, outcome, summary, progress, exclusive, runner, created_at, finished_at)
               VALUES ($1, $2, $3, $4::text::json, 'completed', $5, $6, $7::text::json, false, 0, now() - $8, now()) RETURNING id)
             INSERT INTO reports (run_id, body, digest) SELECT id, $9, $10 FROM run",
        )
        .bind(&id)
        .bind(spec.kind().as_str())
        .bind(storable(label))
        .bind(serde_json::to_string(spec)?)
        .bind(report.outcome().as_str())
        .bind(storable(&report.summary()))
        .bind(serde_json::to_string(&RunProgress { phase: Phase::Done, ..RunProgress::default() })?)
        .bind(Duration::from_micros(took.as_micros() as u64))
        .bind(body)
        .bind(serde_json::to_string(&report.without_evidence())?);
        insert.execute(&self.pool).await?;
        Ok(id)
    }

    /// The newest first.
    pub async fn list(&self, filter: &RunFilter, limit: u32) -> Result<Vec<Run>> {
        let rows = sqlx::query(select_runs!(
            "",
            "WHERE ($1::text IS NULL OR kind = $1) AND ($2::text IS NULL OR status = $2) AND ($3::text IS NULL OR outcome = $3)
               AND ($4::text IS NULL OR strpos(lower(label), lower($4)) > 0)
               AND position < coalesce((SELECT position FROM runs WHERE id = $5), 9223372036854775807)
             ORDER BY position DESC LIMIT $6"
        ))
        .bind(filter.kind.map(|kind| kind.as_str()))
        .bind(filter.status.map(|status| status.as_str()))
        .bind(filter.outcome.map(|outcome| outcome.as_str()))
        .bind(filter.label.as_deref().map(storable))
        .bind(filter.before.as_deref().map(storable))
        .bind(i64::from(limit));
        rows.fetch_all(&self.pool).await?.iter().map(run).collect()
    }

    pub async fn get(&self, id: &str, depth: Depth) -> Result<Option<RunDetail>> {
        let row = sqlx::query(select_runs!(
            ", logs, CASE WHEN $2 THEN body ELSE digest END AS report",
            "LEFT JOIN reports ON run_id = id WHERE id = $1"
        ));
        row.bind(storable(id))
            .bind(depth == Depth::Whole)
            .fetch_optional(&self.pool)
            .await?
            .as_ref()
            .map(detail)
            .transpose()
    }

    /// The newest finished runs of a kind, each with its digest.
    pub async fn finished(&self, kind: RunKind, limit: u32) -> Result<Vec<RunDetail>> {
        let rows = sqlx::query(select_runs!(
            ", logs, digest AS report",
            "LEFT JOIN reports ON run_id = id WHERE kind = $1 AND finished_at IS NOT NULL ORDER BY position DESC LIMIT $2"
        ));
        rows.bind(kind.as_str()).bind(i64::from(limit)).fetch_all(&self.pool).await?.iter().map(detail).collect()
    }

    /// The id of the exclusive run of this kind that is queued or running.
    pub async fn active(&self, kind: RunKind) -> Result<Option<String>> {
        let id =
            sqlx::query_scalar("SELECT id FROM runs WHERE kind = $1 AND exclusive AND status IN ('queued', 'running')");
        Ok(id.bind(kind.as_str()).fetch_optional(&self.pool).await?)
    }

    /// Deletes the finished runs of one kind, and returns how many there were.
    pub async fn clear(&self, kind: RunKind) -> Result<u64> {
        let delete = sqlx::query("DELETE FROM runs WHERE kind = $1 AND finished_at IS NOT NULL").bind(kind.as_str());
        Ok(delete.execute(&self.pool).await?.rows_affected())
    }
}

/// PostgreSQL's text cannot hold NUL.
pub(crate) fn storable(text: &str) -> String {
    text.replace('\0', "\u{FFFD}")
}

fn run(row: &PgRow) -> Result<Run> {
    Ok(Run {
        id: row.try_get("id")?,
        label: row.try_get("label")?,
        spec: row.try_get::<Json<_>, _>("spec")?.0,
        status: row.try_get::<&str, _>("status")?.parse().map_err(anyhow::Error::msg)?,
        outcome: row.try_get::<Option<&str>, _>("outcome")?.map(str::parse).transpose().map_err(anyhow::Error::msg)?,
        summary: row.try_get("summary")?,
        created_at: row.try_get::<DateTime<Utc>, _>("created_at")?.to_rfc3339_opts(SecondsFormat::Micros, true),
        elapsed_ms: row.try_get("elapsed_ms")?,
        progress: row.try_get::<Json<_>, _>("progress")?.0,
        abort_latency_ms: row.try_get("abort_latency_ms")?,
    })
}

fn detail(row: &PgRow) -> Result<RunDetail> {
    let report = row.try_get::<Option<&str>, _>("report")?.map(serde_json::from_str).transpose()?;
    Ok(RunDetail { run: run(row)?, logs: row.try_get("logs")?, report })
}
