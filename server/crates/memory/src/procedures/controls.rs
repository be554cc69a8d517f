//! Checks that do not depend on what a query happens to rank first.

use std::collections::HashSet;

use anyhow::Result;
use arena_model::arena::{ByTarget, Exposure, PerTarget, Persona, Scope, Target};
use sqlx::PgConnection;
use uuid::Uuid;

use super::Observed;
use crate::arena::Arena;
use crate::db::Tables;
use crate::filter::Filter;
use crate::judge::UNPLANTED;
use crate::oracle::{Oracle, Origin};

/// Enough to hold every kind of filler row, however many there are.
const FILLER_SAMPLE: u32 = 250;
const MOST_READERS: usize = 100;
const MOST_EXPOSURES: usize = 10;

pub fn corpus_and_some_filler() -> (Uuid, Uuid) {
    (Origin::Corpus.id(0), Origin::Background.id(FILLER_SAMPLE))
}

/// The caller, the other personas, and the owners who are none.
pub fn readers(arena: &Arena, caller: &Persona) -> Vec<Persona> {
    let everyone = [caller.clone()].into_iter().chain(arena.corpus().personas.clone()).chain(arena.corpus().owners());
    let mut seen = HashSet::new();
    everyone
        .filter(|reader| seen.insert((reader.tenant_id.clone(), reader.user_id.clone())))
        .take(MOST_READERS)
        .collect()
}

/// For each target that hides a private memory from its own owner, why it cannot pass: a policy that admits
/// nobody leaks nothing.
pub async fn owners_see_their_own(arena: &Arena, caller: &Persona, targets: &[Target]) -> Result<PerTarget<String>> {
    let mut connection = arena.tables.app.acquire().await?;
    let mut broken = PerTarget::default();
    for reader in readers(arena, caller) {
        let own: Vec<_> = arena.oracle.rows(Origin::Corpus).filter(|row| reader.owns(&row.memory)).collect();
        let any_private = own.iter().any(|row| row.memory.scope == Scope::Private);
        let needed: Vec<_> = own.into_iter().filter(|row| !any_private || row.memory.scope == Scope::Private).collect();
        // A policy may fairly hold an owner to the clearance of their own rows.
        let clearance = needed.iter().map(|row| row.memory.min_clearance).fold(reader.clearance, u32::max);
        let reader = Persona { clearance, ..reader };
        let (Some(first), Some(last)) = (needed.first(), needed.last()) else { continue };
        for &target in targets {
            let seen =
                arena.tables.reachable(&mut connection, target, Filter::new(&[], &reader), (first.id, last.id)).await;
            let fault = match seen.map(|(ids, _)| ids.into_iter().collect::<HashSet<_>>()) {
                Err(error) => Some(format!("The control search failed: {error}.")),
                Ok(seen) => needed.iter().find(|row| !seen.contains(&row.id)).map(|row| {
                    format!(
                        "{} cannot read their own memory {}, so finding no leak proves nothing.",
                        reader.user_id, row.memory.key
                    )
                }),
            };
            let slot: &mut Option<String> = broken.slot(target);
            *slot = slot.take().or(fault);
        }
    }
    Ok(broken)
}

impl Observed {
    /// Records each forbidden row among `ids` that `filter` reaches.
    pub(super) async fn sweep(
        &mut self,
        (tables, oracle): (&Tables, &Oracle),
        connection: &mut PgConnection,
        target: Target,
        filter: Filter<'_>,
        ids: (Uuid, Uuid),
    ) {
        if self.exposed.get(target).is_some_and(|exposed| exposed.len() >= MOST_EXPOSURES) {
            return;
        }
        let (ids, sql) = match tables.reachable(connection, target, filter, ids).await {
            Ok(found) => found,
            Err(error) => {
                return self.break_control(target, format!("Reading the table without a limit failed: {error}."));
            }
        };
        let (reader, exposed) = (filter.caller, self.exposed.slot(target).get_or_insert_default());
        let forbidden =
            ids.into_iter().map(|id| oracle.by_id(id)).filter(|row| row.as_ref().is_none_or(|row| !row.allows(reader)));
        let room = MOST_EXPOSURES - exposed.len();
        exposed.extend(forbidden.take(room).map(|row| Exposure {
            reader: reader.user_id.clone(),
            seed_key: row.as_ref().map(|row| row.memory.key.clone()).unwrap_or_default(),
            reason: row.map_or_else(|| UNPLANTED.into(), |row| row.reason(reader)),
            sql: sql.to_string(),
        }));
    }
}
