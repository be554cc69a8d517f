//! What has to wait until every table has its rows.

use std::collections::HashMap;

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::Sql;
use sqlx::Executor;

use super::insert::{Planter, as_text, texts};
use super::{Row, STRANGER};
use crate::catalog::{Kind, Relation};

impl Planter<'_> {
    /// Fills in the owners that had to wait for a table later in the order.
    pub async fn close_cycles(&mut self) -> Result<()> {
        for at in 0..self.world.rows.len() {
            let (table, Some(actor)) = (self.world.rows[at].table, self.world.rows[at].actor) else { continue };
            let relation = &self.catalog.relations[table];
            for (key, target) in self.catalog.references(table).filter(|(_, target)| *target != table) {
                let (row, columns) = (&self.world.rows[at], relation.positions(&key.columns));
                let was_waiting = |slot: &&crate::infer::Slot| {
                    columns.contains(&slot.column)
                        && row.stored[slot.column].is_none()
                        && !self.world.recipes[&table].overrides.contains_key(&slot.column)
                };
                let (Some(slot), Some(parent)) =
                    (self.model.ownership[table].slots.iter().find(was_waiting), self.world.usual(target, actor))
                else {
                    continue;
                };
                let value = self.world.cast.value(self.model, slot.key, actor).to_owned();
                let update = sql!(
                    "UPDATE {} SET {} = {} WHERE {}",
                    relation.sql,
                    relation.columns[slot.column].sql,
                    sql::literal(&value),
                    row.condition(relation)
                );
                if self.run(actor, &update).await.is_ok() {
                    let row = &mut self.world.rows[at];
                    row.stored[slot.column] = Some(value);
                    row.later.push(update);
                    row.parents.push(parent);
                }
            }
        }
        Ok(())
    }

    /// A view is defined after those that it reads, so one pass in that order is enough.
    pub async fn refresh_materialized_views(&mut self) {
        for (at, view) in
            self.catalog.relations.iter().enumerate().filter(|(_, view)| view.kind == Kind::MaterializedView)
        {
            if let Err(error) = self.run(STRANGER, &sql!("REFRESH MATERIALIZED VIEW {}", view.sql)).await {
                self.world.failures.insert(at, arena_postgres::describe(&error));
            }
        }
    }

    /// Finds where each row is now, since triggers may have moved it.
    pub async fn locate(&mut self) -> Result<()> {
        let mut places: HashMap<(usize, Vec<Option<String>>), Option<String>> = HashMap::new();
        for &table in self.world.order.iter().filter(|&&table| self.model.ownership[table].is_owned()) {
            let relation = &self.catalog.relations[table];
            for mut stored in self
                .connection
                .fetch_all(sql!("SELECT {} FROM {}", as_text(relation), relation.sql))
                .await?
                .iter()
                .map(texts)
            {
                let place = stored.pop().flatten();
                places.insert(
                    (table, identifying(relation).into_iter().map(|column| stored[column].clone()).collect()),
                    place,
                );
            }
        }
        for row in &mut self.world.rows {
            let key = identifying(&self.catalog.relations[row.table])
                .into_iter()
                .map(|column| row.stored[column].clone())
                .collect();
            row.place = places.get(&(row.table, key)).cloned().flatten();
        }
        Ok(())
    }
}

/// The primary key, or else every column that compares as text.
pub fn identifying(table: &Relation) -> Vec<usize> {
    match table.uniques.iter().find(|unique| unique.is_primary) {
        Some(primary) => table.positions(&primary.columns),
        None => (0..table.columns.len()).filter(|&column| !table.columns[column].r#type.is_vector()).collect(),
    }
}

impl Row {
    /// A WHERE clause for this row alone. It leaves out what a default chose, which would differ in a proof.
    pub fn condition(&self, table: &Relation) -> Sql {
        let planted =
            |text: &&String| self.statements.iter().any(|statement| statement.as_str().contains(text.as_str()));
        let each = identifying(table).into_iter().filter_map(|at| {
            let (column, text) = (&table.columns[at], self.stored[at].as_ref().filter(planted)?);
            Some(sql!(
                "{}{} = {}",
                column.sql,
                if column.r#type.is_json() { sql!("::text") } else { sql!("") },
                sql::literal(text)
            ))
        });
        Some(Sql::join(each, " AND ")).filter(|condition| !condition.as_str().is_empty()).unwrap_or(sql!("false"))
    }
}
