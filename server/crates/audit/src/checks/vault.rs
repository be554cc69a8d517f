//! Functions that hand out what Supabase's Vault holds.

use std::collections::BTreeSet;

use anyhow::Result;
use arena_model::verdict::{Access, Who};
use arena_postgres::sql;
use arena_postgres::sql::{Sql, literal};

use super::{DEFINER, OPEN_TABLE, arguments};
use crate::fix::Fix;
use crate::infer::names;
use crate::parsed::Body;
use crate::plant::STRANGER;
use crate::probe::{Bench, Draft, Ledger, Object, Session, Step};

const CANARY: &str = "zq999999x";

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, member: &mut Session) -> Result<()> {
    let (catalog, caller) = (bench.catalog, member.caller.clone());
    for (at, function) in catalog.functions.iter().enumerate().filter(|(_, function)| !function.is_trigger) {
        let (object, inner) = (Object::Function(at), &bench.model.function_reach[at].functions);
        let bodies = [&at].into_iter().chain(inner).map(|&own| &catalog.functions[own].body);
        let readers: Vec<&Body> = bodies.filter(|body| body.contains("decrypted_secrets")).collect();
        let is_callable = bench.rights[&caller.role].functions.contains(&function.oid);
        if readers.is_empty() || !is_callable || bench.config.is_public(&function.title()) {
            continue;
        }
        let scene = Step::Arrange(secrets(bench, &readers));
        for call in arguments::calls(bench, at) {
            let steps = [scene.clone(), Step::Try(call)];
            let results = member.run(bench, &steps).await?.unwrap_or_default();
            if results.iter().flatten().flatten().any(|text| text.contains(CANARY)) {
                let evidence = format!("{} called it, and read a secret that is not its own.", caller.role);
                let cause = format!("{} returns what the Vault holds, and does not ask whose it is.", function.title());
                let fix = bench.fix_uncallable(at, &caller);
                let proof = bench.proof(&caller, &steps, &[], &format!("{evidence} It is marked {CANARY}."));
                let advice = "Let only the service role call it, or look the secret up by auth.uid().".into();
                // The Vault also holds plain settings. With no argument, the value is no one user's.
                let is_a_setting = function.arguments.is_empty() && !names::is_presented_secret(&function.name);
                let check = if is_a_setting { OPEN_TABLE } else { DEFINER };
                let access = vec![Access::new(&function.title(), Who::Strangers, "read")];
                let draft = Draft::new(check, object, &caller.role, cause, Fix { advice, ..fix });
                let cause_key = if is_a_setting { check.id.into() } else { draft.cause_key.clone() };
                ledger.add(Draft { evidence: vec![evidence], proof, access, cause_key, ..draft });
                break;
            }
        }
    }
    Ok(())
}

/// A secret under each name that the functions could build: a constant, a stranger's id, or the two joined.
fn secrets(bench: &Bench, bodies: &[&Body]) -> Sql {
    let constants: Vec<String> = bodies.iter().flat_map(|body| body.tree.strings()).collect();
    let ids = (0..bench.model.keys.len()).map(|key| bench.world.cast.value(bench.model, key, STRANGER)).chain([""]);
    let mut names = BTreeSet::from([crate::plant::COMMON_WORD.to_owned()]);
    for id in ids {
        names.insert(id.into());
        names.extend(
            constants.iter().flat_map(|text| [format!("{text}{id}"), format!("{id}{text}"), text.replace("%s", id)]),
        );
    }
    sql!(
        "INSERT INTO vault.secrets (name, secret) SELECT unnest(ARRAY[{}]), {}\n  \
         ON CONFLICT (name) DO UPDATE SET secret = excluded.secret",
        Sql::join(names.iter().map(|name| literal(name)), ", "),
        literal(CANARY)
    )
}
