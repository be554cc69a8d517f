//! Calls every function that the role may call, and looks at what it returns and what it changes.

use std::collections::BTreeSet;

use anyhow::Result;
use arena_postgres::sql::Sql;

use super::{DEFINER, arguments, blame, reads, views};
use crate::plant::{ADMIN, COLLEAGUE, STRANGER};
use crate::probe::{Bench, Caller, Draft, Ledger, Object, Probe, Rows, Session, Situation, Step};

/// A function with the caller's own rights can reach nothing new, so a few calls are enough to see that.
const CALLS_OF_AN_INVOKER: usize = 4;
const CALLS_COMPARED: usize = 12;
/// The relations that the transaction has written to so far, whether by EXECUTE, TRUNCATE or anything else.
const WRITTEN: &str = "SELECT DISTINCT relation FROM pg_locks
    WHERE pid = pg_backend_pid() AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')";

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    let caller = session.caller.clone();
    for (at, function) in bench.catalog.functions.iter().enumerate() {
        let is_public = bench.config.is_public(&function.title());
        let is_known = ledger.failure_of(&Object::Function(at)).is_some() && caller.situation != Situation::Anonymous;
        // A function that the API serves may be the way to one that it does not.
        let is_a_way_in = |&inner: &usize| {
            bench.catalog.functions[inner].is_definer
                && bench.api.is_some_and(|api| !api.serves(bench.catalog, &Object::Function(inner)))
        };
        let elevates = function.is_definer
            || bench.model.function_reach[at].functions.iter().any(is_a_way_in)
            || function.body.contains("set_config")
            || function.settings.iter().any(|setting| setting.contains('.') || setting.starts_with("role="));
        let is_ours =
            caller.actor != Some(STRANGER) && caller.actor != Some(COLLEAGUE) || function.arguments.is_empty();
        if function.is_trigger
            || is_public
            || is_known
            || !bench.rights[&caller.role].functions.contains(&function.oid)
            || !(caller.is_the_member() || elevates && is_ours)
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
    let bodies = [&at].into_iter().chain(&bench.model.function_reach[at].functions);
    let writes =
        function.volatility == 'v' && bodies.into_iter().any(|&inner| bench.catalog.functions[inner].body.may_write());
    let is_helper = bench.model.relation_reach.iter().any(|reach| reach.functions.contains(&at));
    let counts =
        function.is_definer && !writes && !is_helper && function.returns.category != 'B' && caller.is_the_member();
    let is_a_total = counts && views::is_a_total(&function.body.tree);
    let leaking = ledger.leaking_rows.clone();

    let (mut has_run, mut failure) = (false, None);
    for (number, call) in calls.into_iter().enumerate() {
        let asking = [Step::Try(call.clone()), Step::Try(Sql::verbatim(WRITTEN))];
        let mut results = match session.run(bench, &asking[..1 + usize::from(writes)]).await? {
            Ok(results) => results,
            Err(refusal) => {
                // Any other error may come from our arguments, before the function reached its rows.
                has_run |= refusal.code == "42501" || refusal.code.starts_with("28");
                failure.get_or_insert(refusal.message);
                continue;
            }
        };
        let watched = written(bench, at, results.get(1));
        let probe = calling(bench, &caller, at, &call, &watched);
        if !watched.is_empty() {
            let Ok(observed) = session.run(bench, &probe.steps).await? else { continue };
            results = observed;
        }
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
        let (total, count) = if is_a_total { (count, None) } else { (None, count) };
        if let Some(total) = total.filter(|_| wronged.is_empty())
            && let Some(&row) = session.wronged(bench, &total).await?.first()
        {
            views::ask_about_total(bench, ledger, &caller, object.clone(), &total, row);
        }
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
    let is_dynamic = tables.is_empty() && function.body.tree.executes_text();
    let reads_owned = is_dynamic || tables.iter().any(|table| bench.before.contains_key(table));
    if has_run && caller.situation == Situation::Normal {
        ledger.finished.insert(at);
        ledger.problems.remove(&object);
    } else if function.is_definer
        && !ledger.finished.contains(&at)
        && reads_owned
        && !is_helper
        && caller.is_the_member()
    {
        let how = failure.map_or("returned no row".into(), |cause| format!("failed ({cause})"));
        ledger.cannot_check(
            object,
            format!("It runs with its owner's rights, and every call {how}, even with the caller's own ids."),
        );
    }
    Ok(())
}

/// The owned tables among those that a call locked for writing. Less those that only a trigger or a cascade wrote.
fn written(bench: &Bench, function: usize, locks: Option<&Rows>) -> Vec<usize> {
    let (catalog, reach) = (bench.catalog, &bench.model.function_reach);
    let locked = locks.into_iter().flatten().filter_map(|row| catalog.position(row[0].parse().ok()?));
    let locked: BTreeSet<usize> = locked.map(|relation| catalog.root(relation)).collect();
    let is_fired = |oid: u32| locked.iter().any(|&table| catalog.relations[table].trigger_functions.contains(&oid));
    let by_a_trigger = |table: &usize| {
        catalog.functions.iter().zip(reach).any(|(trigger, own)| own.relations.contains(table) && is_fired(trigger.oid))
    };
    let by_a_cascade =
        |table| catalog.references(table).any(|(key, to)| key.cascades && to != table && locked.contains(&to));
    let is_its_own =
        |table: &usize| reach[function].relations.contains(table) || !by_a_trigger(table) && !by_a_cascade(*table);
    locked.iter().copied().filter(|table| bench.before.contains_key(table) && is_its_own(table)).collect()
}

fn calling<'a>(bench: &'a Bench<'a>, caller: &Caller, function: usize, call: &Sql, watched: &[usize]) -> Probe<'a> {
    let (text, watched, also, actor) = (call.to_string(), watched.to_vec(), watched.to_vec(), caller.actor);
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
        .chain(&also)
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
