//! A deleted row's bytes stay in the table's file, even after VACUUM.

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::literal;
use sqlx::{Executor, Row};

use super::RESIDUE;
use crate::fix::Fix;
use crate::probe::{Bench, Draft, Ledger, Object, Step};

/// It holds for every table alike, so one is enough.
pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger) -> Result<()> {
    // VACUUM moves later rows over earlier ones, so the last row is the one to look for.
    let mut rows = bench.world.rows.iter().enumerate().rev().filter(|(_, row)| {
        row.has_canary()
            && row.actor.is_some()
            && row.place.is_some()
            && bench.catalog.relations[row.table].partition_key.is_none()
    });
    let Some((at, row)) = rows.next() else { return Ok(()) };
    let table = &bench.catalog.relations[row.table];
    let delete = sql!("DELETE FROM {} WHERE {}", table.sql, row.condition(table));
    let search = sql!(
        "SELECT position({}::bytea IN pg_read_binary_file(pg_relation_filepath({}))) > 0 AS still_there",
        literal(&row.token),
        literal(table.sql.as_str())
    );

    let mut auditor = bench.copy.as_auditor().await?;
    let deleted = auditor.execute(sql!("SET session_replication_role = replica; {}", delete)).await;
    if !deleted.is_ok_and(|deleted| deleted.rows_affected() > 0)
        || auditor.execute(sql!("VACUUM {}", table.sql)).await.is_err()
    {
        return Ok(());
    }
    let found = bench.copy.as_root().await?.fetch_one(sql!("CHECKPOINT; {}", search)).await;
    if found.is_ok_and(|found| found.get(0)) {
        let evidence = format!("After DELETE and VACUUM, the file of {} still held the row's text.", table.title());
        let steps = [delete, sql!("CHECKPOINT"), search].map(Step::Arrange);
        let proof = bench.proof(&bench.callers[0], &steps, &[at], &evidence);
        let cause = "PostgreSQL frees a deleted row's space without clearing it, so whoever reads the files or a \
            physical backup reads the row.";
        let fix = Fix::advice("Where an erasure must reach the disk, follow it with VACUUM FULL.");
        let draft = Draft::new(RESIDUE, Object::Relation(row.table), &bench.role.name, cause.into(), fix);
        // Not through `add`: it says nothing of what the role reaches.
        ledger.drafts.push(Draft { evidence: vec![evidence], proof, ..draft });
    }
    Ok(())
}
