//! What is stored of a report beside its body, so that lists and dashboards never read one.

use anyhow::Result;
use arena_model::verdict::Tally;
use arena_model::{Report, RunKind};
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use sqlx::{Postgres, Row};

use crate::{Store, moment, storable};

const AT_ONCE: i64 = 100;

/// Reads a stored report of any format. It is given the time of its run, which the first format does not have.
pub type Reader = fn(&str, &str) -> Result<Report>;

#[derive(Default)]
pub(crate) struct Entry {
    target_id: Option<String>,
    batch: Option<String>,
    part: Option<String>,
    demo: bool,
    leaks: Option<i32>,
    /// The report without its evidence. Where it is empty, the body stands in.
    pub digest: String,
    pub tally: Option<String>,
}

impl Entry {
    pub fn of(report: &Report) -> Result<Self> {
        let (about, tally) = (&report.head.about, Tally::of(report));
        let digest = report.without_evidence().map(|digest| serde_json::to_string(&arena_model::Tagged(&digest)));
        // A certificate is no verdict on a target.
        let target_id = if report.kind() == RunKind::Certificate { "" } else { &about.target_id };
        Ok(Self {
            // With its kind, since a pushed report states its own id.
            target_id: Some(if target_id.is_empty() { String::new() } else { key(report.kind(), target_id) }),
            batch: about.batch.as_ref().map(|batch| key(report.kind(), &batch.id)),
            part: about.part.as_deref().map(storable),
            demo: about.demo,
            leaks: Some(i32::try_from(tally.leaks.len())?),
            digest: digest.transpose()?.unwrap_or_default(),
            tally: Some(serde_json::to_string(&tally)?),
        })
    }

    /// Binds `target_id`, `batch`, `part`, `demo` and `leaks`, in that order.
    pub fn bind<'q>(&self, query: Query<'q, Postgres, PgArguments>) -> Query<'q, Postgres, PgArguments> {
        query.bind(&self.target_id).bind(&self.batch).bind(&self.part).bind(self.demo).bind(self.leaks)
    }
}

/// Short enough for an index, whatever was sent.
fn key(kind: RunKind, id: &str) -> String {
    arena_model::verdict::id_of(&[kind.as_str(), id])
}

impl Store {
    /// Makes the entries of runs that were stored before there were any. It can be interrupted.
    pub(crate) async fn enter_earlier_runs(&self) -> Result<()> {
        let select = "SELECT id, created_at, body FROM runs JOIN reports ON run_id = id
                      WHERE outcome IS NOT NULL AND target_id IS NULL ORDER BY position DESC LIMIT $1";
        let update = "WITH run AS (
                        UPDATE runs SET target_id = $1, batch = $2, part = $3, demo = $4, leaks = $5 WHERE id = $6)
                      UPDATE reports SET digest = $7, tally = $8 WHERE run_id = $6";
        loop {
            let rows = sqlx::query(select).bind(AT_ONCE).fetch_all(&self.pool).await?;
            if rows.is_empty() {
                return Ok(());
            }
            let mut transaction = self.pool.begin().await?;
            for row in rows {
                let id: &str = row.try_get("id")?;
                let report = (self.reader)(row.try_get("body")?, &moment(row.try_get("created_at")?));
                let entry = report.and_then(|report| Entry::of(&report)).unwrap_or_else(|error| {
                    tracing::warn!("the report of run {id} cannot be read, and is on no dashboard: {error:#}");
                    Entry { target_id: Some(String::new()), ..Entry::default() }
                });
                let update = entry.bind(sqlx::query(update)).bind(id).bind(&entry.digest).bind(&entry.tally);
                update.execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
        }
    }
}
