//! Calls every function that the role may call, and looks at what it returns and what it changes.

use anyhow::Result;
use arena_postgres::sql::Sql;

use super::{Check, arguments, blame, reads, views};
use crate::plant::{ADMIN, COLLEAGUE, MEMBER, STRANGER};
use crate::probe::{Bench, Caller, Draft, Ledger, Object, Probe, Rows, Session, Situation, Step};
use crate::text::lexer::tokens;

const DEFINER: Check = Check::failure("definer_function", "A function acts with more rights than its caller");
/// A function with the caller's own rights can reach nothing new, so a few calls are enough to see that.
const CALLS_OF_AN_INVOKER: usize = 4;
const CALLS_COMPARED: usize = 12;
const MOST_TABLES_WATCHED: usize = 8;

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    let caller = session.caller.clone();
    let is_first = caller.situation == Situation::Normal && caller.actor == Some(MEMBER);
    for (at, function) in bench.catalog.functions.iter().enumerate() {
        let is_public = bench.config.is_public(&function.title());
        let is_known = ledger.failure_of(&Object::Function(at)).is_some() && caller.situation != Situation::Anonymous;
        let elevates = function.is_definer
            || function.body.contains("set_config")
            || function.settings.iter().any(|setting| setting.contains('.') || setting.starts_with("role="));
        let is_ours =
            caller.actor != Some(STRANGER) && caller.actor != Some(COLLEAGUE) || function.arguments.is_empty();
        if function.is_trigger
            || is_public
            || is_known
            || !bench.rights[&caller.role].functions.contains(&function.oid)
            || !(is_first || elevates && is_ours)
        {
            continue;
        }
        let calls = arguments::calls(bench, at, STRANGER).into_iter().take(if elevates {
            usize::MAX
        } else {
            CALLS_OF_AN_INVOKER
        });
        try_calls(bench, ledger, session, at, calls.collect()).await?;
    }
    Ok(())
}

async fn try_calls(
    bench: &Bench<'_>,
    ledger: &mut Ledger,
    session: &mut Session,
    at: usize,
    calls: Vec<Sql>,
) -> Result<()> {
    let (caller, object, function) = (session.caller.clone(), Object::Function(at), &bench.catalog.functions[at]);
    let tables = &bench.model.function_reach[at].relations;
    let bodies = [at]
        .into_iter()
        .chain(bench.model.function_reach[at].functions.iter().copied())
        .map(|inner| &bench.catalog.functions[inner].body);
    let writes = function.volatility == 'v'
        && bodies
            .flat_map(|body| tokens(body))
            .any(|token| token.is_any(&["insert", "update", "delete", "merge", "truncate", "execute"]));
    let watched: Vec<usize> = tables
        .iter()
        .copied()
        .filter(|table| writes && bench.before.contains_key(table))
        .take(MOST_TABLES_WATCHED)
        .collect();
    let is_helper = bench.model.relation_reach.iter().any(|reach| reach.functions.contains(&at));
    let counts = function.is_definer
        && !writes
        && !is_helper
        && function.returns.category != 'B'
        && caller.situation == Situation::Normal
        && caller.actor == Some(MEMBER);
    let leaking = ledger.leaking_rows.clone();

    let (mut has_run, mut failure) = (false, None);
    for (number, call) in calls.into_iter().enumerate() {
        let probe = calling(bench, &caller, at, &call, &watched);
        let results = match session.run(bench, &probe.steps).await? {
            Ok(results) => results,
            Err(refusal) => {
                has_run |= refusal.is_deliberate() || refusal.code.starts_with("23");
                failure.get_or_insert(refusal.message);
                continue;
            }
        };
        let seen = bench.oracle.rows_in(&results[0], tables, call.as_str(), true);
        reads::record_sight(bench, ledger, &caller, object.clone(), &probe, &seen, "call");
        // A search that finds nothing for anyone has shown nothing.
        has_run |= !function.returns_set || !results[0].is_empty();
        let mut wronged = (probe.judge)(&results);
        let mut probe = Probe {
            did: if bench.oracle.leaks(&seen, caller.actor).is_empty() {
                "called it, and changed or added to"
            } else {
                "called it, and read"
            }
            .into(),
            ..probe
        };

        let gain = bench
            .gaining(&caller, &watched, call.clone(), &leaking)
            .filter(|_| caller.situation == Situation::Normal && caller.actor != Some(ADMIN));
        let count = (counts && seen.is_empty() && number < CALLS_COMPARED)
            .then(|| views::depending_on_a_stranger(bench, &tables.iter().copied().collect::<Vec<_>>(), call));
        for further in gain.into_iter().chain(count) {
            if wronged.is_empty() {
                (wronged, probe) = (session.wronged(bench, &further).await?, further);
            }
        }
        if let Some(&row) = wronged.first() {
            blame_function(bench, ledger, &caller, at, probe, row);
            return Ok(());
        }
    }
    let reads_owned = tables.iter().any(|table| bench.before.contains_key(table));
    if has_run && caller.situation == Situation::Normal {
        ledger.problems.remove(&object);
    } else if function.is_definer
        && reads_owned
        && !is_helper
        && caller.situation == Situation::Normal
        && caller.actor == Some(MEMBER)
    {
        let how = failure.map_or("returned no row".into(), |cause| format!("failed ({cause})"));
        ledger.cannot_check(
            object,
            format!("It runs with its owner's rights, and every call {how}, even with the caller's own ids."),
        );
    }
    Ok(())
}

fn calling<'a>(bench: &'a Bench<'a>, caller: &Caller, function: usize, call: &Sql, watched: &[usize]) -> Probe<'a> {
    let (text, watched, actor) = (call.to_string(), watched.to_vec(), caller.actor);
    let steps =
        [Step::Try(call.clone())].into_iter().chain(watched.iter().map(|&table| Step::Observe(table))).collect();
    let judge = move |results: &[Rows]| {
        let read = bench.oracle.leaks(
            &bench.oracle.rows_in(&results[0], &bench.model.function_reach[function].relations, &text, true),
            actor,
        );
        let written = watched.iter().zip(&results[1..]).flat_map(|(&table, observed)| {
            let added = bench.world.usual(table, STRANGER).filter(|&row| bench.joined(row, observed, false));
            bench.touched(table, observed).into_iter().chain(added).filter(|&row| !bench.oracle.may_change(row, actor))
        });
        read.into_iter().chain(written).collect()
    };
    // Whatever the arguments name must be there for the proof too.
    let is_named = |row: &crate::plant::Row| {
        row.variant.is_none()
            && row.stored.iter().flatten().any(|value| value.len() > 6 && call.as_str().contains(value.as_str()))
    };
    let tables = &bench.model.function_reach[function].relations;
    let needs = tables
        .iter()
        .flat_map(|&table| bench.world.rows_of(table))
        .filter(|(_, row)| is_named(row) || row.actor == Some(STRANGER) && row.variant.is_none());
    Probe {
        steps,
        judge: Box::new(judge),
        command: 'r',
        did: "called it, and read".into(),
        needs: needs.map(|(row, _)| row).collect(),
    }
}

fn blame_function(bench: &Bench, ledger: &mut Ledger, caller: &Caller, at: usize, probe: Probe, row: usize) {
    let (function, object, table) = (&bench.catalog.functions[at], Object::Function(at), bench.world.rows[row].table);
    if blame::explained_by_role(bench, ledger, caller, &object, &probe, row) {
        return;
    }
    let owner_is_bound = bench.catalog.role(&function.owner).is_some_and(|owner| bench.is_guarded(table, owner));
    // A definer that asks a faulty helper, or trusts the same flag as the policies, has no fault of its own.
    let has_own_rights =
        function.is_definer && !owner_is_bound && matches!(caller.situation, Situation::Normal | Situation::Anonymous);
    if let Some(finding) = views::inherited(ledger, &bench.model.function_reach[at]).filter(|_| !has_own_rights) {
        return ledger.explain(finding, object, &caller.role);
    }
    let audience = if function.grantees.contains(&"public".to_owned()) {
        "every role may call it, as by default".into()
    } else {
        format!("{} may call it", caller.role)
    };
    let cause = match function.is_definer {
        true => format!(
            "{} is SECURITY DEFINER, so it runs as {} and the caller's policies do not apply. It does not hold the caller to their own rows, and {audience}.",
            function.title(),
            function.owner
        ),
        false => format!("{} changes the identity that policies see, and {audience}.", function.title()),
    };
    let draft = Draft::new(DEFINER, object, &caller.role, cause, bench.fix_function(at, caller));
    ledger.add(bench.proven(draft, caller, &probe, row));
}
