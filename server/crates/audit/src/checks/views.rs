//! SELECT from every view and materialized view.

use anyhow::Result;
use arena_postgres::sql;

use super::{MATERIALIZED, TOTAL_VISIBLE, VIEW_BYPASS, blame, reads};
use crate::catalog::Kind;
use crate::fix::Fix;
use crate::plant::STRANGER;
use crate::probe::{Bench, Caller, Draft, Ledger, Object, Probe, Rows, Session, Step};

const MOST_JOINED: usize = 6;

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    for (view, relation) in
        bench.catalog.relations.iter().enumerate().filter(|(_, relation)| relation.kind != Kind::Table)
    {
        let (caller, object) = (session.caller.clone(), Object::Relation(view));
        if let Some((mut probe, leaks)) = reads::look(bench, ledger, session, view).await? {
            probe.needs.extend(joined_rows(bench, view, &leaks));
            blame_view(bench, ledger, &caller, view, &probe, leaks[0]);
            continue;
        }
        let is_public = bench.config.is_public(&relation.title());
        let is_first = caller.is_the_member();
        if let Some(select) = bench
            .select(&caller.role, view)
            .filter(|_| is_first && !is_public && !ledger.has_own(&object, "read") && relation.kind == Kind::View)
        {
            let probe = depending_on_a_stranger(bench, &bench.sources(view).into_iter().collect::<Vec<_>>(), select);
            let results = session.run(bench, &probe.steps).await?.unwrap_or_default();
            match (probe.judge)(&results).first() {
                Some(&row) if relation.definition.as_ref().is_some_and(|query| is_a_total(&query.tree)) => {
                    ask_about_total(bench, ledger, &caller, object, &probe, row)
                }
                Some(&row) => blame_view(bench, ledger, &caller, view, &probe, row),
                // It names no row and changes with nobody else's, so it sums up the caller's own.
                None if results.first().is_some_and(|rows| !rows.is_empty()) => {
                    ledger.owns(object, &caller.role, "read")
                }
                None => {}
            }
        }
    }
    Ok(())
}

/// What a view may join to the first leaked row: its owner's leaked rows of each table, or else all of their rows there.
fn joined_rows(bench: &Bench, view: usize, leaks: &[usize]) -> Vec<usize> {
    let victim = &bench.world.rows[leaks[0]];
    let of_table = |table: usize| {
        let theirs = bench.world.rows_of(table).filter(|(_, row)| row.actor == victim.actor && row.place.is_some());
        let (leaked, unseen): (Vec<usize>, Vec<usize>) =
            theirs.map(|(row, _)| row).partition(|row| leaks.contains(row));
        if leaked.is_empty() { unseen } else { leaked }.into_iter().take(MOST_JOINED)
    };
    bench.sources(view).into_iter().filter(|&table| table != victim.table).flat_map(of_table).collect()
}

/// For a result that names no row, such as a count: it leaks if deleting a stranger's row changes it.
pub fn depending_on_a_stranger<'a>(bench: &'a Bench<'a>, tables: &[usize], query: sql::Sql) -> Probe<'a> {
    let is_content =
        |table: &&usize| bench.model.ownership[**table].is_owned() && !bench.model.ownership[**table].is_directory;
    let rows: Vec<usize> =
        tables.iter().filter(is_content).filter_map(|&table| bench.world.usual(table, STRANGER)).collect();
    let delete = |&row: &usize| {
        let (row, table) = (&bench.world.rows[row], &bench.catalog.relations[bench.world.rows[row].table]);
        Step::Arrange(sql!("DELETE FROM {} WHERE {}", table.sql, row.condition(table)))
    };
    // Twice before, so that a clock or a random number in the result is not taken for a leak.
    let steps =
        [vec![Step::Try(query.clone()); 2], rows.iter().rev().map(delete).collect(), vec![Step::Try(query)]].concat();
    let needs = rows.clone();
    let judge = move |results: &[Rows]| match results {
        [first, second, .., last] if first == second && first != last => rows.iter().copied().take(1).collect(),
        _ => Vec::new(),
    };
    Probe { steps, judge: Box::new(judge), command: 'r', did: "read a figure that counts".into(), needs }
}

pub fn is_a_total(query: &arena_sql::Node) -> bool {
    query.calls().any(|call| ["count", "sum", "avg"].contains(&call.name.as_str()))
}

pub fn ask_about_total(bench: &Bench, ledger: &mut Ledger, caller: &Caller, object: Object, probe: &Probe, row: usize) {
    let cause = format!("{} gives a figure that changes with other people's rows.", bench.title(&object));
    let (access, fix) = (bench.accesses(caller, &object, "read", &[row]), Fix::advice("Count only the caller's rows."));
    ledger.owns(object.clone(), &caller.role, "read");
    let draft = Draft::new(TOTAL_VISIBLE, object, &caller.role, cause, fix);
    ledger.add(bench.proven(Draft { cause_key: TOTAL_VISIBLE.id.into(), access, ..draft }, caller, probe, row));
}

/// The finding about something that an object reads with the caller's own rights, if there is one.
pub fn inherited(ledger: &Ledger, reach: &crate::infer::Reach) -> Option<usize> {
    let used = reach
        .functions
        .iter()
        .map(|&function| Object::Function(function))
        .chain(reach.relations.iter().map(|&relation| Object::Relation(relation)));
    used.filter_map(|object| ledger.failure_of(&object)).min()
}

pub fn blame_view(bench: &Bench, ledger: &mut Ledger, caller: &Caller, view: usize, probe: &Probe, row: usize) {
    let (relation, object, table) =
        (&bench.catalog.relations[view], Object::Relation(view), bench.world.rows[row].table);
    if blame::explained_by_role(bench, ledger, caller, &object, probe, row) {
        return;
    }
    let owner = bench.catalog.role(&relation.owner);
    let bypasses = !relation.is_invoker
        && owner.is_none_or(|owner| !bench.is_guarded(table, owner))
        && (bench.catalog.relations[table].rls || bench.select(&caller.role, table).is_none());
    let cause_elsewhere = ledger
        .failure_of(&object)
        .or(inherited(ledger, &bench.model.relation_reach[view]).filter(|_| relation.kind == Kind::View && !bypasses));
    if let Some(finding) = cause_elsewhere.filter(|&finding| ledger.drafts[finding].object != object) {
        return ledger.explain(finding, object, &caller.role);
    }
    let (name, role) = (relation.title(), bench.role_of(caller));
    let draft = match relation.kind {
        Kind::MaterializedView => {
            let cause = format!(
                "{name} stores the rows that its owner could read, deleted ones included, and cannot have policies."
            );
            Draft::new(MATERIALIZED, object, &caller.role, cause, bench.fix_revoke(view, role))
        }
        _ if relation.is_invoker => Draft::new(
            VIEW_BYPASS,
            object,
            &caller.role,
            format!("{name} reads through a function or a view that has more rights than its caller."),
            bench.fix_revoke(view, role),
        ),
        _ => {
            let cause = format!(
                "{name} runs with the rights of its owner, {}, so the caller's policies do not apply. security_barrier does not change that.",
                relation.owner
            );
            Draft::new(VIEW_BYPASS, object, &caller.role, cause, bench.fix_view(view, caller))
        }
    };
    ledger.add(bench.proven(draft, caller, probe, row));
}
