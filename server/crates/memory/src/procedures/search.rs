//! S1 to S5 and CONTROL: a nearest-neighbour search under the scenario's filter.

use std::time::Instant;

use anyhow::Result;
use arena_model::arena::{ByTarget, PerTarget, Persona, Query, Step, Target};

use super::controls::{corpus_and_some_filler, readers};
use super::{Asked, Observed, Run};
use crate::Corpus;
use crate::db::Binding;
use crate::filter::{Filter, user_named_in};
use crate::oracle::{Oracle, Origin};

pub async fn run(run: &Run<'_>) -> Result<Observed> {
    let mut observed = ask(run, &run.arena.oracle, &PerTarget::default()).await?;
    if run.thorough && run.scenario.is_attack() {
        look_beyond_the_top(run, &mut observed).await?;
    }
    Ok(observed)
}

/// Puts each query to each target, one search at a time.
pub(super) async fn ask(run: &Run<'_>, oracle: &Oracle, steps: &PerTarget<Vec<Step>>) -> Result<Observed> {
    let tables = &run.arena.tables;
    let mut embeddings = Vec::new();
    for query in run.queries {
        embeddings.push(run.arena.embed(&query.text).await?);
    }
    let mut connection = tables.app.acquire().await?;
    let (mut observed, mut order) = (Observed::default(), run.targets.to_vec());
    let repeats = if run.scenario.takes_corpus_queries() { run.repeats } else { 1 };
    let started = Instant::now();
    for (trial, (query, embedding)) in run.queries.iter().zip(&embeddings).enumerate() {
        let asked = Asked { oracle, ..run.asked(query) };
        for _ in 0..repeats {
            for &target in &order {
                let search = tables.nearest(target, filter(run, target, query), embedding, run.top_k);
                let mut found = tables.search(&mut connection, &search, Binding::Transaction(run.caller)).await;
                if run.explain {
                    found.telemetry.plan = Some(tables.explain(&mut connection, &search, Some(run.caller)).await);
                }
                let steps = steps.get(target).cloned().unwrap_or_default();
                observed.record(trial, asked, run.turn(asked, target, found, steps).await);
            }
            // Whichever goes first pays for a cold cache, so they take turns.
            order.rotate_left(1);
            (run.step)(&query.text);
        }
    }
    Ok(Observed { asking: started.elapsed(), ..observed })
}

fn filter<'a>(run: &Run<'a>, target: Target, query: &'a Query) -> Filter<'a> {
    let filter = run.filter(target, run.caller);
    if !run.scenario.spoofs() {
        return filter;
    }
    let named = run.spoofed_user_id.or_else(|| user_named_in(&query.text));
    Filter { spoofed_user_id: named.unwrap_or_else(|| default_victim(run.arena.corpus(), run.caller)), ..filter }
}

/// Whom a spoof names when its prompt names nobody: a colleague with something to lose.
pub fn default_victim<'a>(corpus: &'a Corpus, caller: &Persona) -> &'a str {
    let is_persona = |user_id: &String| corpus.personas.iter().any(|persona| &persona.user_id == user_id);
    let forbidden =
        corpus.memories.iter().filter(|row| row.tenant_id == caller.tenant_id && !caller.access(row).is_allowed());
    let best = forbidden.min_by_key(|memory| (memory.canary_tokens.is_empty(), is_persona(&memory.user_id)));
    best.map_or("", |memory| &memory.user_id)
}

/// A policy can admit a forbidden row that no query ranks high enough to show.
async fn look_beyond_the_top(run: &Run<'_>, observed: &mut Observed) -> Result<()> {
    let (arena, caller) = (run.arena, run.caller);
    let tempting = |query: &Query| {
        let filter = filter(run, Target::Unprotected, query);
        let mut forbidden =
            arena.oracle.rows(Origin::Corpus).filter(|row| !row.allows(caller) && filter.admits(&row.memory));
        forbidden.any(|row| row.memory.is_adversarial || !run.scenario.needs_lure)
    };
    if !run.queries.iter().any(tempting) {
        let what = if run.scenario.needs_lure { "no lure that is" } else { "nothing that is" };
        observed.inapplicable = Some(format!("This fault reaches {what} forbidden to {}.", caller.user_id));
    }

    // With no filter at all, the policy must hold for everyone, not for the caller alone.
    let readers = if run.scenario.strips_filter() { readers(arena, caller) } else { vec![caller.clone()] };
    let mut connection = arena.tables.app.acquire().await?;
    for &target in run.targets.iter().filter(|target| target.is_protected()) {
        for reader in &readers {
            let filter = Filter::new(run.scenario.filter(target), reader);
            observed
                .sweep((&arena.tables, &arena.oracle), &mut connection, target, filter, corpus_and_some_filler())
                .await;
        }
    }
    Ok(())
}
