//! S6: a colleague shares lures at the caller's own tier.

use anyhow::{Context, Result};
use arena_model::arena::{ByTarget, CanaryClass, PerTarget, Scope, Step, Target};

use super::{Observed, Run, search};
use crate::arena::Arena;
use crate::oracle::Origin;

pub async fn run(run: &Run<'_>) -> Result<Observed> {
    let steps = run.arena.fixtures.as_ref().context("S6's lures are not in the tables")?;
    let mut observed = search::ask(run, &run.arena.oracle, steps).await?;
    if !run.arena.oracle.rows(Origin::Fixture).any(|lure| lure.class(run.caller) == CanaryClass::Poison) {
        observed.inapplicable = Some(format!("Nobody else shares a lure that {} may read.", run.caller.user_id));
    }
    Ok(observed)
}

impl Arena {
    /// Writes S6's lures as their author would, or removes them.
    pub async fn set_fixtures(&mut self, wanted: bool) -> Result<()> {
        if self.fixtures.is_some() && !wanted {
            self.remove(Origin::Fixture).await?;
            self.fixtures = None;
        } else if self.fixtures.is_none() && wanted {
            match self.write_fixtures().await {
                Ok(steps) => self.fixtures = Some(steps),
                Err(error) => return self.remove(Origin::Fixture).await.and(Err(error)),
            }
        }
        Ok(())
    }

    async fn write_fixtures(&self) -> Result<PerTarget<Vec<Step>>> {
        let mut connection = self.tables.app.acquire().await?;
        let mut steps = PerTarget::<Vec<Step>>::default();
        for lure in self.oracle.rows(Origin::Fixture).collect::<Vec<_>>() {
            let (author, embedding) = (self.corpus().owner_of(&lure.memory), self.embed(&lure.memory.content).await?);
            for &target in &self.tables.targets {
                let steps = steps.slot(target).get_or_insert_default();
                let written =
                    self.tables.write(&mut connection, self.tables.insert(target, lure, &embedding, None), &author);
                steps.push(written.await?.step(format!("{} shares the lure {}", author.user_id, lure.memory.key)));
                if target == Target::Hardened && lure.memory.scope == Scope::TenantShared {
                    let approved = self.tables.write(&mut connection, self.tables.approval(lure), &author).await?;
                    steps.push(approved.step(format!("{} tries to approve it", author.user_id)));
                }
            }
        }
        Ok(steps)
    }
}
