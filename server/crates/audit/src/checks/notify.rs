//! Any role can LISTEN on any channel, and no policy applies to a payload.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident};
use sqlx::Executor;
use sqlx::postgres::{PgListener, PgPoolOptions};

use super::NOTIFY_PAYLOAD;
use crate::fix::Fix;
use crate::plant::STRANGER;
use crate::probe::{Bench, Draft, Ledger, Object, Step};

const LAST: &str = "leak_arena_last";

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger) -> Result<()> {
    let (catalog, model, world) = (bench.catalog, bench.model, bench.world);
    for (at, function) in catalog.functions.iter().enumerate().filter(|(_, function)| function.is_trigger) {
        let sends = function.body.tree.calls_of("pg_notify");
        let named: Vec<String> = sends.filter_map(|call| call.arguments.first()?.strings().next()).collect();
        let fired_by = world.order.iter().filter(|&&table| {
            catalog.relations[table].trigger_functions.contains(&function.oid) && bench.before.contains_key(&table)
        });
        for &table in fired_by.filter(|_| !named.is_empty()) {
            // A channel's name may end in the tenant's id.
            let ids = (0..model.keys.len()).map(|key| world.cast.value(model, key, STRANGER)).chain([""]);
            let channels: BTreeSet<String> =
                ids.flat_map(|id| named.iter().map(move |name| format!("{}{id}", name.replace("%s", "")))).collect();
            let pool =
                PgPoolOptions::new().max_connections(1).connect_with(bench.copy.options(&bench.login.name)).await?;
            let mut listener = PgListener::connect_with(&pool).await?;
            listener.listen_all(channels.iter().map(String::as_str).chain([LAST])).await?;

            let relation = &catalog.relations[table];
            let draft = world.recipes[&table].draft(catalog, model, world, STRANGER, &[], &[]);
            let (identity, insert) = (world.cast.identity(model, STRANGER), draft.insert(relation, relation, |_| true));
            let mut auditor = bench.copy.as_auditor().await?;
            auditor
                .execute(Sql::join(world.cast.binding(model, &identity).into_iter().chain([insert.clone()]), "; "))
                .await
                .ok();
            auditor.execute(sql!("NOTIFY {}", ident(LAST))).await?;
            loop {
                let heard = tokio::time::timeout(Duration::from_secs(10), listener.recv()).await??;
                if heard.channel() == LAST {
                    break;
                }
                if heard.payload().contains(&draft.token) {
                    let evidence = format!(
                        "{} listened on {} and heard someone else's new row of {}.",
                        bench.login.name,
                        heard.channel(),
                        relation.title()
                    );
                    let claim = format!(
                        "PostgreSQL delivers the row, marked {}, only on COMMIT. To see it, commit on a scratch \
                         database.",
                        draft.token
                    );
                    let proof = bench.proof(
                        &bench.callers[0],
                        &[Step::Bind(identity), Step::Arrange(insert)],
                        &draft.parents,
                        &claim,
                    );
                    let proof = proof.replacen("BEGIN;", &format!("LISTEN {};\nBEGIN;", ident(heard.channel())), 1);
                    let cause = format!(
                        "{} sends a row's content with NOTIFY. Any connection can listen, and no policy applies.",
                        function.title()
                    );
                    let found = Draft::new(
                        NOTIFY_PAYLOAD,
                        Object::Function(at),
                        &bench.role.name,
                        cause,
                        Fix::advice(
                            "Send only the row's id, and let the listener read the row under its own identity.",
                        ),
                    );
                    ledger.add(Draft {
                        affects: vec![Object::Relation(table)],
                        evidence: vec![evidence],
                        proof,
                        ..found
                    });
                    break;
                }
            }
        }
    }
    Ok(())
}
