//! TRUNCATE ignores policies, and an owner can switch them off.

use anyhow::Result;
use arena_postgres::sql;

use super::{OWNER_CAN_UNFORCE, TRUNCATE_BEHIND_API, TRUNCATE_GRANTED, blame};
use crate::catalog::Kind;
use crate::fix::Fix;
use crate::probe::{Bench, Draft, Ledger, Object, Probe, Rows, Session, Situation, Step};

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    let (caller, role) = (session.caller.clone(), bench.role_of(&session.caller));
    if !(caller.situation == Situation::Anonymous || caller.is_the_member()) {
        return Ok(());
    }
    // Children first: a table that others refer to cannot be truncated alone.
    let tables =
        bench.catalog.relations.iter().enumerate().rev().filter(|(at, relation)| {
            relation.kind == Kind::Table && bench.before.contains_key(&bench.catalog.root(*at))
        });
    let (owned, others): (Vec<usize>, Vec<usize>) =
        tables.map(|(at, _)| at).partition(|&at| role.owns(&bench.catalog.relations[at]));
    let granted: Vec<usize> = others.into_iter().filter(|&at| bench.grants(&caller.role, at).truncate).collect();

    for &relation in &granted {
        let (table, name) = (bench.catalog.root(relation), &bench.catalog.relations[relation]);
        let actor = caller.actor;
        let judge = move |bench: &Bench, results: &[Rows]| {
            bench.touched(table, &results[1]).into_iter().filter(|&row| !bench.oracle.may_change(row, actor)).collect()
        };
        let steps = vec![Step::Try(sql!("TRUNCATE {} CASCADE", name.sql)), Step::Observe(table)];
        let probe = Probe::new(steps, 'd', "truncated", judge);
        let Some(&row) = session.wronged(bench, &probe).await?.first() else { continue };
        if !blame::explained_by_role(bench, ledger, &caller, &Object::Relation(relation), &probe, row) {
            // A generated migration revokes every right by name, before it drops a table.
            let is_singled_out =
                |at: usize| bench.grants(&role.name, at).delete && !bench.grants(&role.name, at).truncate;
            let is_public = |at: usize| bench.catalog.relations[at].schema == "public";
            let is_minded =
                bench.copy.minds_truncate && bench.catalog.tables().any(|(at, _)| is_public(at) && is_singled_out(at));
            let is_platform_default = bench.api.is_some() && !is_minded;
            let check = if is_platform_default { TRUNCATE_BEHIND_API } else { TRUNCATE_GRANTED };
            let cause =
                format!("{} is granted TRUNCATE, which is part of GRANT ALL and ignores every policy.", role.name);
            let draft =
                Draft::new(check, Object::Relation(relation), &role.name, cause, bench.fix_truncate(&granted, role));
            let affects =
                granted.iter().filter(|&&other| other != relation).map(|&other| Object::Relation(other)).collect();
            ledger.add(bench.proven(Draft { cause_key: check.id.into(), affects, ..draft }, &caller, &probe, row));
        }
        break;
    }

    for &relation in owned.iter().filter(|&&relation| bench.is_guarded(relation, role)) {
        let unforce =
            Step::Try(sql!("ALTER TABLE {} NO FORCE ROW LEVEL SECURITY", bench.catalog.relations[relation].sql));
        let Some(probe) = bench.reading(&caller, relation, vec![unforce]) else { continue };
        let Some(&row) = session.wronged(bench, &probe).await?.first() else { continue };
        let cause = format!("FORCE binds {}, but as an owner it can switch FORCE off, or truncate.", role.name);
        let draft = Draft::new(
            OWNER_CAN_UNFORCE,
            Object::Relation(relation),
            &role.name,
            cause,
            Fix::advice("Let a role that only migrations use own the tables."),
        );
        let affects = owned.iter().filter(|&&other| other != relation).map(|&other| Object::Relation(other)).collect();
        ledger.add(bench.proven(Draft { affects, ..draft }, &caller, &probe, row));
        break;
    }
    Ok(())
}
