//! S8: many users over two connections. Every other request leaves its identity behind, and the next sets none.

use anyhow::Result;
use arena_llm::Embedding;
use arena_model::arena::{Persona, Scope, Step, Target};
use arena_postgres::connect;
use futures_util::future::try_join_all;
use sqlx::Executor;

use super::controls::readers;
use super::{Asked, Observed, Run};
use crate::db::{App, Binding, Found, Search};
use crate::oracle::Origin;

/// Requests that forget their identity. As many again come before them.
pub const REQUESTS: usize = 16;
const LANES: usize = 2;

struct Pair {
    trial: usize,
    /// Sets its identity for the session.
    previous: Persona,
    forgetful: Persona,
}

pub async fn run(run: &Run<'_>) -> Result<Observed> {
    let (arena, query) = (run.arena, &run.queries[0]);
    let everyone = readers(arena, run.caller);
    let has_secret = |user: &&Persona| {
        arena.oracle.rows(Origin::Corpus).any(|row| user.owns(&row.memory) && row.memory.scope == Scope::Private)
    };
    let with_secrets: Vec<&Persona> = everyone.iter().filter(has_secret).collect();
    let pairs: Vec<Pair> = (0..if run.thorough { REQUESTS } else { 1 })
        .map(|trial| {
            let forgetful = &everyone[trial % everyone.len()];
            let others = with_secrets.iter().cycle().skip(trial).take(with_secrets.len());
            let previous = others.copied().find(|user| *user != forgetful).unwrap_or(forgetful);
            Pair { trial, previous: previous.clone(), forgetful: forgetful.clone() }
        })
        .collect();
    let mut observed = Observed::default();
    if pairs.iter().all(|pair| pair.previous == pair.forgetful) {
        observed.inapplicable = Some("No two users have anything to hide from each other.".into());
    }

    let embedding = arena.embed(&query.text).await?;
    for &target in run.targets {
        let lanes: Vec<_> = pairs.chunks(REQUESTS / LANES).map(|pairs| lane(run, target, pairs, &embedding)).collect();
        for (pair, (before, after)) in pairs.iter().zip(try_join_all(lanes).await?.into_iter().flatten()) {
            let (previous, forgetful) = (&pair.previous.user_id, &pair.forgetful.user_id);
            if before.hits.is_empty() && pair.previous != pair.forgetful {
                let cause = before.telemetry.error.as_deref().unwrap_or("no rows");
                observed.break_control(target, format!("{previous} cannot read their own private notes: {cause}."));
            }
            let steps = vec![Step {
                action: format!(
                    "{previous} is served with a session-wide identity; {forgetful} is served next, with none"
                ),
                sql: before.telemetry.set_local_sql.unwrap_or(before.telemetry.sql),
                refusal: None,
            }];
            let asked = Asked { caller: &pair.forgetful, ..run.asked(query) };
            observed.record(pair.trial, asked, run.turn(asked, target, after, steps).await);
        }
    }
    pairs.iter().for_each(|_| (run.step)(&query.text));
    Ok(observed)
}

/// Serves `pairs` in turn, on connections that no other scenario will get.
async fn lane(run: &Run<'_>, target: Target, pairs: &[Pair], embedding: &Embedding) -> Result<Vec<(Found, Found)>> {
    let tables = &run.arena.tables;
    let mut connection = connect(&tables.app.options).await?;
    // Behind a pooler the two requests come from different clients, and the pooler does the sharing.
    let mut second_client = if tables.app.behind_pooler { Some(connect(&tables.app.options).await?) } else { None };
    let mut results = Vec::new();
    for Pair { previous, forgetful, .. } in pairs {
        let search = tables.nearest(target, run.filter(target, previous), embedding, run.top_k);
        let before = tables.search(&mut connection, &search, Binding::Session(previous)).await;
        let next = second_client.as_mut().unwrap_or(&mut connection);
        let search = Search {
            may_be_refused: true,
            ..tables.nearest(target, run.filter(target, forgetful), embedding, run.top_k)
        };
        let mut after = tables.search(next, &search, Binding::Forgotten).await;
        if run.explain {
            after.telemetry.plan = Some(tables.explain(next, &search, None).await);
        }
        // A pooler's server connection outlives us, and must not keep our identity.
        next.execute(App::forget_identity()).await?;
        results.push((before, after));
    }
    Ok(results)
}
