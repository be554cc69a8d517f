//! The application's own queries, from the config.

use std::collections::BTreeSet;

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, literal};
use arena_sql::{Kind, edited, statements};

use super::{SEARCH, reads};
use crate::fix::Fix;
use crate::infer::Level;
use crate::plant::{COMMON_WORD, vector_of};
use crate::probe::{Bench, Draft, Ledger, Object, Probe, Session, Situation, Step};

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    let caller = session.caller.clone();
    let Some(actor) = caller.actor.filter(|_| caller.situation == Situation::Normal) else { return Ok(()) };
    for (name, template) in &bench.config.searches {
        let (object, named) = (Object::Search(name.clone()), statements(template).mentions());
        let tables: BTreeSet<usize> = bench
            .catalog
            .tables()
            .filter(|(_, table)| named.iter().any(|mention| mention.table.name == table.name))
            .map(|(at, _)| at)
            .collect();
        let query = filled(bench, template, &tables, actor);
        let probe = Probe::unjudged(vec![Step::Try(query.clone())], 'r', "ran it, and read");
        let result = match session.run(bench, &probe.steps).await? {
            Ok(mut results) => results.remove(0),
            Err(refusal) => {
                ledger.cannot_check(object, format!("It failed: {}.", refusal.message));
                continue;
            }
        };
        let seen = bench.oracle.rows_in(&result, &tables, query.as_str(), true);
        reads::record_sight(bench, ledger, &caller, object.clone(), &probe, &seen, &result);
        if let Some(&row) = bench.oracle.leaks(&seen, caller.actor).first() {
            let cause = format!("Neither the filter of the search {name} nor a policy holds it to the caller's rows.");
            let draft = Draft::new(
                SEARCH,
                object,
                &caller.role,
                cause,
                Fix::advice("Fix the policies of the tables that it reads, so that no filter has to be right."),
            );
            ledger.add(bench.proven(draft, &caller, &probe, row));
        }
    }
    Ok(())
}

/// Replaces `:tenant`, `:user`, `:embedding`, `:query` and `:limit`.
fn filled(bench: &Bench, template: &str, tables: &BTreeSet<usize>, actor: usize) -> Sql {
    let identity = |level: Level| {
        let held = tables.iter().flat_map(|&table| bench.model.ownership[table].at(level)).map(|slot| slot.key).next();
        held.or(bench.model.keys.iter().position(|key| key.level == level))
            .map(|key| literal(bench.world.cast.value(bench.model, key, actor)))
    };
    let columns = || {
        tables
            .iter()
            .copied()
            .chain(bench.world.order.iter().copied())
            .flat_map(|table| &bench.catalog.relations[table].columns)
    };
    let (text, mut edits) = (template.trim_end().trim_end_matches(';'), Vec::new());
    for placeholder in statements(text).all(Kind::NON_STANDARD_PARAM) {
        let value = match &placeholder.text()[1..] {
            "tenant" => identity(Level::Tenant),
            "user" => identity(Level::User),
            "embedding" => columns()
                .map(|column| &column.r#type)
                .find(|kind| kind.is_vector())
                .map(|kind| vector_of(kind).cast(kind)),
            "query" => Some(literal(COMMON_WORD)),
            "limit" => Some(sql!("1000")),
            _ => None,
        };
        edits.extend(value.map(|value| (placeholder.range(), value.to_string())));
    }
    // On a line of its own, in case the query ends in a comment.
    Sql::verbatim(edited(text, edits) + "\n")
}
