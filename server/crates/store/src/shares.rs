//! Links that show one report to someone with no account.

use std::time::Duration;

use anyhow::{Result, ensure};
use arena_model::Report;
use arena_model::team::ShareInfo;
use chrono::{DateTime, Utc};

use crate::secrets::{digest, new_secret};
use crate::{Refusal, Store, moment, new_id, storable};

impl Store {
    /// Returns its id, and the token, which cannot be read again.
    pub async fn share(&self, run: &str, life: Option<Duration>) -> Result<(String, String)> {
        let (id, token, mut transaction) = (new_id(), new_secret(""), self.begin().await?);
        let insert = sqlx::query(
            "INSERT INTO shares (id, hash, run_id, expires_at) SELECT $1, $2, id, now() + $4 FROM runs WHERE id = $3 AND outcome IS NOT NULL",
        );
        let inserted =
            insert.bind(&id).bind(digest(&token)).bind(storable(run)).bind(life).execute(&mut *transaction).await?;
        ensure!(inserted.rows_affected() == 1, Refusal::Missing("There is no finished run with this id."));
        Ok(transaction.commit().await.map(|()| (id, token))?)
    }

    pub async fn shares(&self, run: &str) -> Result<Vec<ShareInfo>> {
        let select = "SELECT id, created_at, expires_at FROM shares WHERE run_id = $1 AND (expires_at > now()) IS NOT FALSE ORDER BY created_at";
        let rows: Vec<(String, _, Option<DateTime<Utc>>)> =
            sqlx::query_as(select).bind(storable(run)).fetch_all(&mut *self.begin().await?).await?;
        Ok(rows
            .into_iter()
            .map(|(id, created_at, expires_at)| ShareInfo {
                id,
                created_at: moment(created_at),
                expires_at: expires_at.map(moment),
            })
            .collect())
    }

    pub async fn revoke_share(&self, run: &str, id: &str) -> Result<()> {
        let (delete, mut transaction) =
            (sqlx::query("DELETE FROM shares WHERE run_id = $1 AND id = $2"), self.begin().await?);
        let deleted = delete.bind(storable(run)).bind(storable(id)).execute(&mut *transaction).await?;
        ensure!(deleted.rows_affected() == 1, Refusal::Missing("This run has no such link."));
        Ok(transaction.commit().await?)
    }

    /// The token is the permission, so no viewer is needed.
    pub async fn shared_report(&self, token: &str) -> Result<Option<Report>> {
        let select =
            "SELECT body, runs.created_at FROM shares JOIN reports USING (run_id) JOIN runs ON runs.id = run_id
                      WHERE hash = $1 AND (expires_at > now()) IS NOT FALSE";
        let row: Option<(String, _)> = sqlx::query_as(select).bind(digest(token)).fetch_optional(&self.pool).await?;
        row.map(|(body, created_at)| (self.reader)(&body, &moment(created_at))).transpose()
    }
}
