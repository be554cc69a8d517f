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
mod reads;
mod residue;
mod roles;
mod searches;
mod stale;
mod truncate;
mod views;
mod writes;

use anyhow::Result;
use arena_model::{Outcome, Progress};

pub use coverage::is_unclear;

use crate::probe::{Bench, Ledger, Session};

/// A kind of finding. docs/checks.md has a section for each id.
#[derive(Clone, Copy)]
pub struct Check {
    pub id: &'static str,
    pub title: &'static str,
    pub outcome: Outcome,
    /// No schema can close it, so not even a strict audit fails on it.
    is_inherent: bool,
    /// What it shows may be meant, so only the user can judge it.
    pub is_question: bool,
}

impl Check {
    const fn failure(id: &'static str, title: &'static str) -> Self {
        Self { id, title, outcome: Outcome::Fail, is_inherent: false, is_question: false }
    }

    const fn boundary(id: &'static str, title: &'static str) -> Self {
        Self { id, title, outcome: Outcome::Boundary, is_inherent: false, is_question: false }
    }

    const fn question(id: &'static str, title: &'static str) -> Self {
        Self { is_question: true, ..Self::boundary(id, title) }
    }

    const fn inherent(id: &'static str, title: &'static str) -> Self {
        Self { is_inherent: true, ..Self::boundary(id, title) }
    }

    pub fn judged(&self, strict: bool) -> Outcome {
        if strict && !self.is_inherent { Outcome::Fail } else { self.outcome }
    }
}

pub async fn run(bench: &mut Bench<'_>, progress: &Progress) -> Result<Ledger> {
    let mut ledger = Ledger::default();
    let mut member = Session::open(bench, &bench.callers[0]).await?;
    reads::learn_what_colleagues_see(bench, &mut member).await?;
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
    }
    public_bucket::check(bench, &mut ledger);
    cascade::check(bench, &mut ledger, &mut member).await?;
    empty_owner::check(bench, &mut ledger).await?;
    identity::check(bench, &mut ledger, &mut member).await?;
    // These three commit, so they come last.
    stale::check(bench, &mut ledger).await?;
    notify::check(bench, &mut ledger).await?;
    residue::check(bench, &mut ledger).await?;
    coverage::check(bench, &mut ledger);
    progress.step("Done", 2 * total, 2 * total);
    Ok(ledger)
}
