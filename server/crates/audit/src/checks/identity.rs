//! Whether the role can say that it is someone else.

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, literal};

use super::{SEAL_BROKEN, SELF_SET, SHARED_SESSION};
use crate::fix::Fix;
use crate::plant::{MEMBER, STRANGER};
use crate::probe::{Bench, Draft, Ledger, Object, Probe, Rows, Session, Step};

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, member: &mut Session) -> Result<()> {
    let (model, cast, role) = (bench.model, &bench.world.cast, &bench.role.name);
    let stranger = cast.identity(model, STRANGER);
    let Some(claim) = cast.binding(model, &stranger).filter(|_| !model.identifies_by_role()) else { return Ok(()) };
    let holds = |&table: &usize| {
        ledger.has_own(&Object::Relation(table), "read")
            && ledger.failure_of(&Object::Relation(table)).is_none()
            && !model.ownership[table].is_directory
    };
    let Some(table) = bench.world.order.iter().copied().find(holds) else { return Ok(()) };
    let (object, name) = (Object::Role(role.clone()), bench.catalog.relations[table].title());

    let attempts = match &model.seal {
        None => {
            let cause = format!(
                "Policies believe whatever {role} puts in a setting, so one injected SELECT reads as anyone, in \
                 {name} and elsewhere."
            );
            let advice = if bench.copy.is_supabase {
                "Let nothing but Supabase's API run SQL as this role."
            } else {
                "Seal the identity: run the audit with --fix FILE --seal."
            };
            vec![(claim, Draft::new(SELF_SET, object.clone(), role, cause, Fix::advice(advice)))]
        }
        Some(seal) => {
            let claims =
                claim.as_str().rsplit_once("|| '.' || ").map_or("''", |(_, rest)| rest.trim_end_matches(", true)"));
            let unsigned = sql!(
                "SELECT set_config({}, repeat('0', 64) || '.' || {}, true)",
                literal(seal.setting),
                Sql::verbatim(claims)
            );
            let draft =
                |cause: &str, fix| Draft::new(SEAL_BROKEN, Object::Relation(seal.keys), role, cause.into(), fix);
            vec![
                (
                    claim,
                    draft(
                        "The role can read the signing key, so it can sign any identity.",
                        bench.fix_revoke(seal.keys, bench.role),
                    ),
                ),
                (
                    unsigned,
                    draft(
                        "A token with a wrong signature is accepted.",
                        Fix::advice("Restore the function that verifies the token."),
                    ),
                ),
            ]
        }
    };
    for (forge, draft) in attempts {
        let Some(probe) = bench.reading(&member.caller, table, vec![Step::Try(forge)]) else { continue };
        if let Some(&row) = member.wronged(bench, &probe).await?.first() {
            let memberships = bench
                .world
                .order
                .iter()
                .filter(|&&gate| model.guarded_by(gate).next().is_some())
                .filter_map(|&gate| bench.world.usual(gate, STRANGER));
            ledger.add(bench.proven(draft, &member.caller, &probe.needing(memberships), row));
        }
    }

    let Some(select) = bench.select(role, table) else {
        return Ok(());
    };
    let steps = vec![
        Step::Bind(stranger),
        Step::Try(sql!(
            "SELECT set_config('leak_arena.left_behind', (SELECT json_agg(seen)::text FROM ({}) AS seen), false) IS \
             NOT NULL",
            select
        )),
        Step::Bind(member.caller.identity.clone()),
        Step::Try(sql!("SELECT current_setting('leak_arena.left_behind')")),
    ];
    let judge =
        move |bench: &Bench, results: &[Rows]| bench.oracle.leaks(&bench.seen(table, &results[3]), Some(MEMBER));
    let probe = Probe::new(steps, 'r', "read, from what an earlier caller left on the connection,", judge);
    if let Some(&row) = member.wronged(bench, &probe).await?.first() {
        let cause = format!(
            "Every user shares {role}. Settings, held cursors and temporary tables outlive a transaction, and \
             pg_stat_activity shows each connection the others' statements."
        );
        let fix = Fix::advice(
            "Run DISCARD ALL when a connection returns to its pool, revoke TEMPORARY, and bind values as parameters.",
        );
        ledger.add(bench.proven(Draft::new(SHARED_SESSION, object, role, cause, fix), &member.caller, &probe, row));
    }
    Ok(())
}
