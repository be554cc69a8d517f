//! A project's ledger of who got which text.

use anyhow::{Context, Result};

use crate::{Refusal, Store, storable};

impl Store {
    /// What the digests of the viewer's project are keyed with.
    pub async fn ledger_key(&self) -> Result<String> {
        let select = sqlx::query_scalar("SELECT ledger_key FROM projects WHERE id = $1").bind(&self.viewer.project_id);
        select.fetch_optional(&mut *self.begin().await?).await?.context(Refusal::NO_SUCH_PROJECT)
    }

    /// The newest lines after this position that fit in `bytes`, the oldest of them first, each with its position.
    pub async fn holdings_after(&self, position: i64, bytes: i64) -> Result<Vec<(i64, String)>> {
        let select = "SELECT position, lines FROM (
                SELECT position, lines, sum(octet_length(lines)) OVER (ORDER BY position DESC) AS newer
                FROM holdings WHERE project_id = $1 AND position > $2
            ) AS all_of_them WHERE newer <= $3 ORDER BY position";
        let select = sqlx::query_as(select).bind(&self.viewer.project_id).bind(position).bind(bytes);
        Ok(select.fetch_all(&mut *self.begin().await?).await?)
    }

    pub async fn add_holdings(&self, lines: &str) -> Result<()> {
        let (insert, mut transaction) =
            (sqlx::query("INSERT INTO holdings (project_id, lines) VALUES ($1, $2)"), self.begin().await?);
        insert.bind(&self.viewer.project_id).bind(storable(lines)).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
