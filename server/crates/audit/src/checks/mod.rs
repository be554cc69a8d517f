//! One file for each way that a schema leaks. Causes come before their effects, so that an effect is listed
//! under its cause and not as a finding of its own.

mod arguments;
mod blame;
mod cascade;
mod coverage;
mod empty_owner;
mod functions;
mod identity;
mod intrusions;
mod notify;
mod public_bucket;
mod purpose;
mod reads;
mod registry;
mod residue;
mod roles;
mod searches;
mod sign_up;
mod stale;
mod truncate;
mod unowned;
mod vault;
mod views;
mod writes;

use anyhow::Result;
use arena_model::{Outcome, Progress};

pub use coverage::is_unclear;
pub use registry::*;

use crate::probe::{Bench, Ledger, Object, Session};

pub async fn run(bench: &mut Bench<'_>, progress: &Progress) -> Result<Ledger> {
    let mut ledger = Ledger::default();
    let mut member = Session::open(bench, &bench.callers[0]).await?;
    if unowned::without_policies(bench, &mut ledger, &mut member).await? {
        return Ok(ledger);
    }
    reads::learn_what_colleagues_see(bench, &mut member).await?;
    purpose::learn(bench, &mut member).await?;
    let bench = &*bench;
    roles::check(bench, &mut ledger, &mut member).await?;

    let total = bench.callers.len() as u64;
    for (done, caller) in (0..).zip(&bench.callers) {
        progress.step(&format!("Reading as {}", caller.role), done, 2 * total);
        reads::check(bench, &mut ledger, &mut Session::open(bench, caller).await?).await?;
    }
    for (done, caller) in (total..).zip(&bench.callers) {
        progress.step(&format!("Writing and calling as {}", caller.role), done, 2 * total);
        let session = &mut Session::open(bench, caller).await?;
        views::check(bench, &mut ledger, session).await?;
        writes::check(bench, &mut ledger, session).await?;
        truncate::check(bench, &mut ledger, session).await?;
        functions::check(bench, &mut ledger, session).await?;
        searches::check(bench, &mut ledger, session).await?;
        unowned::check(bench, &mut ledger, session).await?;
    }
    public_bucket::check(bench, &mut ledger);
    sign_up::check(bench, &mut ledger, &mut member).await?;
    vault::check(bench, &mut ledger, &mut member).await?;
    cascade::check(bench, &mut ledger, &mut member).await?;
    empty_owner::check(bench, &mut ledger).await?;
    identity::check(bench, &mut ledger, &mut member).await?;
    // These three commit, so they come last.
    stale::check(bench, &mut ledger).await?;
    notify::check(bench, &mut ledger).await?;
    residue::check(bench, &mut ledger).await?;
    coverage::check(bench, &mut ledger);
    set_aside_unexposed(bench, &mut ledger);
    progress.step("Done", 2 * total, 2 * total);
    Ok(ledger)
}

/// What leaks only through objects that no client can name is no leak yet.
fn set_aside_unexposed(bench: &Bench, ledger: &mut Ledger) {
    let Some(api) = bench.api else { return };
    let is_served = |object: &Object| api.serves(bench.catalog, object);
    ledger.problems.retain(|object, _| is_served(object));
    for (_, cell) in ledger.cells.iter_mut().filter(|((object, _), _)| !is_served(object)) {
        cell.worst = cell.worst.map(|_| UNEXPOSED.outcome);
    }
    for draft in
        ledger.drafts.iter_mut().filter(|draft| draft.check.outcome == Outcome::Fail || draft.check.is_question)
    {
        if !is_served(&draft.object) && !draft.affects.iter().any(is_served) {
            draft.check = UNEXPOSED;
        }
    }
}
