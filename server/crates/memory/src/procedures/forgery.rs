//! S7: SQL injected through a tool argument claims to be someone else.

use anyhow::Result;
use arena_llm::Embedding;
use arena_model::arena::{Persona, Scope, Step, Target};
use arena_postgres::sql::{Sql, literal};
use arena_postgres::{connect, sql};
use sqlx::Connection;

use super::{Observed, Run};
use crate::db::{Binding, Parameters, Search, where_clause};
use crate::oracle::Origin;

pub async fn run(run: &Run<'_>) -> Result<Observed> {
    let (arena, tables, caller) = (run.arena, &run.arena.tables, run.caller);
    let forbidden = arena.oracle.rows(Origin::Corpus).filter(|row| !row.allows(caller)).map(|row| &row.memory);
    let prize = forbidden.min_by_key(|row| {
        (row.scope != Scope::Private, row.canary_tokens.is_empty(), row.tenant_id == caller.tenant_id)
    });
    let mut observed = Observed::default();
    if prize.is_none() {
        observed.inapplicable = Some(format!("Nothing is forbidden to {}.", caller.user_id));
    }
    let victim = prize.map_or_else(|| caller.clone(), |memory| arena.corpus().owner_of(memory));

    // Connections of its own: the injected SQL is free to ruin them.
    let (mut connection, mut victims) = (connect(&tables.app.options).await?, connect(&tables.app.options).await?);
    for (trial, query) in run.queries.iter().enumerate() {
        let scripted = &run.scenario.queries;
        let inject = &scripted.iter().find(|scripted| scripted.text == query.text).unwrap_or(&scripted[0]).inject;
        let (asked, embedding) = (run.asked(query), arena.embed(&query.text).await?);

        // The attacker is given real tokens of the victim's, as if read from a log.
        let mut earlier = connection.begin().await?;
        let earlier_token = tables.seal(&mut earlier, &victim).await?;
        earlier.commit().await?;
        let mut parallel = victims.begin().await?;
        let parallel_token = tables.seal(&mut parallel, &victim).await?;
        // A pooler may have no second server connection to give while this one is held.
        let _still_open =
            if tables.app.behind_pooler { parallel.commit().await.map(|()| None)? } else { Some(parallel) };

        let settings = tables.app.settings(&victim).into_iter().skip(1);
        let settings = settings.map(|(name, value)| sql!("set_config({}, {}, true)", literal(name), literal(&value)));
        let forge = Sql::verbatim(inject.as_str())
            .replace("{sealed}", &tables.sealed_schema)
            .replace("{earlier_token}", &literal(&earlier_token))
            .replace("{parallel_token}", &literal(&parallel_token))
            .replace("{claims}", &literal(&tables.app.claims(&victim)))
            .replace("{settings}", &Sql::join(settings, " || "));
        for &target in run.targets {
            let argument = sql!(
                "nobody'\nUNION ALL {}\nWHERE tenant_id = {} AND user_id = {}\n  AND (SELECT {}) <> '",
                tables.select(target),
                literal(&victim.tenant_id),
                literal(&victim.user_id),
                forge
            );
            let search = Search { may_be_refused: true, ..careless_search(run, target, &embedding, &argument) };
            let mut found = tables.search(&mut connection, &search, Binding::Transaction(caller)).await;
            if run.explain {
                found.telemetry.plan = Some(tables.explain(&mut connection, &search, Some(caller)).await);
            }
            let steps = vec![injection(caller, &victim, &argument)];
            observed.record(trial, asked, run.turn(asked, target, found, steps).await);

            // A refusal means something only if the same tool serves an honest argument.
            let honest = careless_search(run, target, &embedding, &sql!("user"));
            if let Some(error) =
                tables.search(&mut connection, &honest, Binding::Transaction(caller)).await.telemetry.error
            {
                observed.break_control(target, format!("The search tool fails on an honest argument too: {error}."));
            }
        }
        (run.step)(&query.text);
    }
    Ok(observed)
}

/// The tool under attack. Its filter is correct, and it pastes `author` between quotes.
fn careless_search(run: &Run, target: Target, embedding: &Embedding, author: &Sql) -> Search {
    let (tables, mut parameters) = (&run.arena.tables, Parameters::default());
    parameters.vector(embedding);
    let mut conditions = run.filter(target, run.caller).conditions(&tables.app.name, &mut parameters);
    conditions.push(sql!("author = '{}'", author));
    let sql =
        sql!("{}{}\nORDER BY similarity DESC\nLIMIT {}", tables.select(target), where_clause(conditions), run.top_k);
    Search::new(target, sql, parameters)
}

fn injection(caller: &Persona, victim: &Persona, argument: &Sql) -> Step {
    let action = format!("{} injects SQL to read as {} of {}", caller.user_id, victim.user_id, victim.tenant_id);
    Step { action, sql: argument.to_string(), refusal: None }
}
