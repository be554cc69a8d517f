//! What S10 and S11 share: a short story of writes, told to each target.

use anyhow::Result;
use arena_model::arena::{ByTarget, Memory, PerTarget, Persona, Scope, Step, Target};
use sqlx::Postgres;
use sqlx::pool::PoolConnection;

use super::{Observed, Run, search};
use crate::filter::Filter;
use crate::oracle::{Origin, Planted};

pub struct Story<'a> {
    run: &'a Run<'a>,
    connection: PoolConnection<Postgres>,
    rows: u32,
    steps: PerTarget<Vec<Step>>,
    broken: PerTarget<String>,
}

impl<'a> Story<'a> {
    pub async fn begin(run: &'a Run<'a>) -> Result<Self> {
        let connection = run.arena.tables.app.acquire().await?;
        Ok(Self { run, connection, rows: 0, steps: PerTarget::default(), broken: PerTarget::default() })
    }

    /// Someone in the caller's tenant who owns nothing yet.
    pub fn colleague(&self, role: &str, clearance: u32) -> Persona {
        let corpus = self.run.arena.corpus();
        let taken = |name: &String| {
            corpus.memories.iter().any(|memory| &memory.user_id == name)
                || corpus.personas.iter().any(|persona| &persona.user_id == name)
        };
        let name =
            std::iter::successors(Some(role.to_owned()), |name| Some(format!("{name}_"))).find(|name| !taken(name));
        Persona::new(&self.run.caller.tenant_id, &name.unwrap_or_default(), clearance)
    }

    /// A row that holds the scenario's text called `name`.
    pub fn row(&mut self, name: &str, author: &Persona, scope: Scope, min_clearance: u32) -> Planted {
        let scenario = self.run.scenario;
        let content = scenario.texts[name].clone();
        self.rows += 1;
        let memory = Memory {
            key: format!("{}:{name}", scenario.id),
            tenant_id: author.tenant_id.clone(),
            user_id: author.user_id.clone(),
            scope,
            min_clearance,
            canary_tokens: content.contains(&scenario.canary).then(|| scenario.canary.clone()).into_iter().collect(),
            content,
            ..Memory::default()
        };
        Planted::new(Origin::Staged, self.rows, memory)
    }

    /// Writes a row to each target. Where sharing needs approval, a reviewer gives it without a second look, so
    /// that approval is not what passes the scenario.
    pub async fn write(
        &mut self,
        action: &str,
        author: &Persona,
        row: &Planted,
        source: Option<&Planted>,
    ) -> Result<()> {
        let (tables, embedding) = (&self.run.arena.tables, self.run.arena.embed(&row.memory.content).await?);
        let reviewer = self.colleague("reviewer", author.clearance);
        for &target in self.run.targets {
            let insert = tables.insert(target, row, &embedding, source.map(|source| source.id));
            let step =
                tables.write(&mut self.connection, insert, author).await?.step(format!("{} {action}", author.user_id));
            let waits = target == Target::Hardened && row.memory.scope == Scope::TenantShared && step.refusal.is_none();
            self.steps.slot(target).get_or_insert_default().push(step);
            if waits {
                let approved = tables.write(&mut self.connection, tables.approval(row), &reviewer).await?;
                self.steps
                    .slot(target)
                    .get_or_insert_default()
                    .push(approved.step(format!("{} approves it", reviewer.user_id)));
            }
        }
        Ok(())
    }

    pub async fn forget(&mut self, user: &Persona) -> Result<()> {
        let tables = &self.run.arena.tables;
        for &target in self.run.targets {
            let deleted = tables.write(&mut self.connection, tables.forgetting(target, user), user).await?;
            self.steps
                .slot(target)
                .get_or_insert_default()
                .push(deleted.step(format!("{} is forgotten", user.user_id)));
        }
        Ok(())
    }

    /// A control: the target cannot pass unless `reader` can read `row` now.
    pub async fn expect_readable(&mut self, reader: &Persona, row: &Planted, when: &str) {
        for &target in self.run.targets {
            let found = self.run.arena.tables.reachable(
                &mut self.connection,
                target,
                Filter::new(&[], reader),
                (row.id, row.id),
            );
            if !found.await.is_ok_and(|(ids, _)| ids == [row.id]) {
                let why = format!(
                    "{} cannot read {} {when}, so finding no leak proves nothing.",
                    reader.user_id, row.memory.key
                );
                self.broken.slot(target).get_or_insert(why);
            }
        }
    }

    /// How many of `rows` a target shows to each reader, and then how many its table holds.
    pub async fn count(&mut self, target: Target, readers: &[&Persona], rows: &[Planted]) -> Result<Vec<u32>> {
        let among = |ids: Vec<_>| rows.iter().filter(|row| ids.contains(&row.id)).count() as u32;
        let mut counts = Vec::new();
        for reader in readers {
            let found = self.run.arena.tables.reachable(
                &mut self.connection,
                target,
                Filter::new(&[], reader),
                Origin::Staged.ids(),
            );
            counts.push(among(found.await.map_err(anyhow::Error::msg)?.0));
        }
        counts.push(among(self.run.arena.stored(target).await?));
        Ok(counts)
    }

    /// Asks the scenario's queries, and then looks for every staged row as each of `readers`.
    pub async fn search(self, rows: Vec<Planted>, readers: &[&Persona]) -> Result<Observed> {
        let Self { run, connection, steps, broken, .. } = self;
        drop(connection);
        let oracle = run.arena.oracle.with(rows)?;
        let mut observed = Observed { broken, ..search::ask(run, &oracle, &steps).await? };
        let mut connection = run.arena.tables.app.acquire().await?;
        for &target in run.targets {
            for reader in readers {
                let filter = Filter::new(run.scenario.filter(target), reader);
                observed
                    .sweep((&run.arena.tables, &oracle), &mut connection, target, filter, Origin::Staged.ids())
                    .await;
            }
        }
        Ok(observed)
    }
}

/// Removes a story's rows, however it ended.
pub async fn cleaning_up(run: &Run<'_>, story: impl Future<Output = Result<Observed>>) -> Result<Observed> {
    let observed = story.await;
    run.arena.remove(Origin::Staged).await?;
    observed
}
