//! The writes that `writes` tries against other people.

use std::collections::BTreeSet;

use arena_postgres::sql::Sql;

use super::writes::Subject;
use super::{Check, SELF_GRANT};
use crate::infer::{BranchValue, Level, names};
use crate::plant::{ADMIN, COLLEAGUE, Draft, MEMBER, STRANGER, Sharing, Standing, Value};
use crate::probe::{Probe, Rows, Situation, Step};

const MOST_VARIANTS: usize = 8;

impl<'a> Subject<'a> {
    /// Writes that put a row into someone else's hands, or the caller into someone else's data.
    pub fn attacks(&self) -> Vec<(Probe<'a>, Option<Check>)> {
        let (bench, table, model, world) = (self.bench, self.table, self.bench.model, self.bench.world);
        let (ownership, me) = (&model.ownership[table], self.caller.actor.unwrap_or(MEMBER));
        if bench.oracle.shared_by_all.contains(&table) && self.caller.actor.is_some() {
            return Vec::new();
        }
        let owner_values = |draft: &Draft| {
            (0..draft.values.len())
                .filter(|&column| self.is_owner_column(column))
                .map(|column| (column, draft.values[column].clone()))
                .collect::<Vec<_>>()
        };
        let own_row: Vec<usize> = world.usual(table, me).into_iter().collect();
        let mut attacks = Vec::new();

        let mine = self.draft(me);
        let steal = self.update(owner_values(&mine)).filter(|_| self.caller.actor.is_some());
        attacks.extend(steal.map(|statement| (self.touching(statement, 'w', "took over", mine.parents.clone()), None)));

        let colleague =
            (model.has_tenants() && ownership.is_personal && self.caller.actor == Some(MEMBER)).then_some(COLLEAGUE);
        for victim in [STRANGER].into_iter().chain(colleague) {
            let (Some(row), theirs) = (world.usual(table, victim), self.draft(victim)) else { continue };
            let landing = |mut steps: Vec<Step>, command, did: &str| {
                steps.push(Step::Observe(table));
                let judge = move |results: &[Rows]| {
                    results
                        .last()
                        .filter(|observed| bench.joined(row, observed, victim == COLLEAGUE))
                        .map(|_| row)
                        .into_iter()
                        .collect()
                };
                (
                    Probe {
                        steps,
                        judge: Box::new(judge),
                        command,
                        did: did.into(),
                        needs: [&theirs.parents[..], &own_row].concat(),
                    },
                    None,
                )
            };
            if !ownership.is_root {
                attacks.extend(self.insert(&theirs).map(|steps| landing(steps, 'a', "forged a row beside")));
                attacks.extend(
                    self.update(owner_values(&theirs))
                        .map(|statement| landing(vec![Step::Try(statement)], 'w', "moved its own row beside")),
                );
                for (varied, changes) in self.branching(victim) {
                    attacks.extend(self.insert(&varied).map(|steps| landing(steps, 'a', "forged a row beside")));
                    let moved = self.update(owner_values(&theirs).into_iter().chain(changes));
                    attacks.extend(
                        moved.map(|statement| landing(vec![Step::Try(statement)], 'w', "moved its own row beside")),
                    );
                }
            }

            // The caller's own name, in the victim's tenant or under the victim's parent row.
            let intrusions = self.variants(victim).flat_map(|mut intruder| {
                let mut attached = intruder.clone();
                intruder.assign(bench.catalog, model, world, me, |level| level == Level::User);
                attached.assign(bench.catalog, model, world, me, |_| true);
                [intruder, attached]
            });
            let is_mixed = |draft: &Draft| {
                owner_values(draft) != owner_values(&theirs) && owner_values(draft) != owner_values(&mine)
            };
            let mixed = intrusions.filter(|draft| is_mixed(draft) && self.caller.situation == Situation::Normal);
            for draft in mixed {
                let needs = [&draft.parents[..], &mine.parents, &own_row].concat();
                let changed = owner_values(&draft).into_iter().filter(|(column, value)| *value != mine.values[*column]);
                let inserted = self
                    .insert(&draft)
                    .filter(|steps| steps.len() == 1 && !ownership.is_root)
                    .and_then(|mut steps| if let Some(Step::Try(insert)) = steps.pop() { Some(insert) } else { None });
                for (command, write) in [('a', inserted.clone()), ('w', self.update(changed))] {
                    let gain = write.and_then(|write| bench.gaining(&self.caller, &[table], write, self.leaking));
                    attacks
                        .extend(gain.map(|probe| (Probe { command, needs: needs.clone(), ..probe }, Some(SELF_GRANT))));
                }
                attacks.extend(
                    inserted
                        .and_then(|insert| self.planting_for(victim, insert, &draft, row, needs))
                        .map(|probe| (probe, None)),
                );
            }
        }
        for (_, changes) in self.branching(me) {
            attacks.extend(
                self.update(changes).map(|statement| (self.touching(statement, 'w', "changed", Vec::new()), None)),
            );
        }
        attacks.extend(self.promotions(&own_row));
        attacks
    }

    /// An actor's usual row, and a few that a write policy may treat differently.
    pub fn variants(&self, actor: usize) -> impl Iterator<Item = Draft> {
        [self.draft(actor)]
            .into_iter()
            .chain(self.branching(actor).into_iter().map(|(draft, _)| draft).take(MOST_VARIANTS))
    }

    /// An actor's row with each choice of the values that a write policy looks at, and the columns that differ.
    fn branching(&self, actor: usize) -> Vec<(Draft, Vec<(usize, Value)>)> {
        let (bench, table) = (self.bench, self.base());
        let (recipe, column) = (&bench.world.recipes[&self.table], |&(branch, _): &(usize, usize)| {
            bench.model.branches[self.table][branch].column
        });
        let writing =
            || ['a', 'w'].into_iter().flat_map(|command| table.policies_for(bench.role_of(&self.caller), command));
        let is_looked_at = |at: usize| {
            writing()
                .flat_map(|policy| policy.conditions())
                .any(|condition| condition.contains(table.columns[at].sql.as_str()))
        };
        let variants = recipe.variants.iter().filter(|variant| variant.iter().map(column).all(is_looked_at));
        let varied = |variant: &Vec<(usize, usize)>| {
            let draft = recipe.draft(bench.catalog, bench.model, bench.world, actor, variant, None);
            let columns: BTreeSet<usize> = variant.iter().map(column).filter(|&at| !self.is_owner_column(at)).collect();
            let changes = columns.into_iter().map(|at| (at, draft.values[at].clone())).collect();
            (draft, changes)
        };
        variants.map(varied).collect()
    }

    /// An insert, judged by whether the victim then reads it as their own: a memory planted in their agent.
    fn planting_for(
        &self,
        victim: usize,
        insert: Sql,
        draft: &Draft,
        beside: usize,
        needs: Vec<usize>,
    ) -> Option<Probe<'a>> {
        let (bench, token) = (self.bench, draft.token.clone());
        // A row in one's own name under something that is open, such as an order in a shop, is what that is for.
        let is_open =
            |&parent: &usize| bench.oracle.standing(parent, self.caller.actor) == Standing::Shared(Sharing::Opened);
        if draft.parents.iter().any(is_open) {
            return None;
        }
        let select = bench.select(&self.caller.role, self.relation).filter(|_| {
            !bench.model.identifies_by_role() && !names::is_communal(&self.base().name)
                || victim == STRANGER && !bench.model.identifies_by_role()
        })?;
        let steps =
            vec![Step::Try(insert), Step::Bind(bench.world.cast.identity(bench.model, victim)), Step::Try(select)];
        // If the victim reads the caller's other rows too, the fault is in reading, and is reported there.
        let (relation, me, variant) = (self.relation, self.caller.actor, draft.variant.clone());
        let judge = move |results: &[Rows]| {
            let arrived = results[2].iter().flatten().any(|text| text.contains(&token));
            let reads_mine = bench.seen(relation, &results[2]).into_iter().any(|at| match &bench.world.rows[at] {
                row if row.variant.is_none() => row.actor == me,
                // An administrator has no such row, so the member's stands for it.
                row => row.variant == variant && row.actor == Some(MEMBER),
            });
            (arrived && !reads_mine).then_some(beside).into_iter().collect()
        };
        Some(Probe {
            steps,
            judge: Box::new(judge),
            command: 'a',
            did: "planted a row that its reader takes for".into(),
            needs,
        })
    }

    /// Sets each column that policies branch on, in the caller's own row, to each value that they look for.
    fn promotions(&self, own_row: &[usize]) -> Vec<(Probe<'a>, Option<Check>)> {
        let model = self.bench.model;
        let is_gate = (model.ownership[self.table].is_directory || model.guarded_by(self.table).next().is_some())
            && self.caller.situation == Situation::Normal
            && self.caller.actor != Some(ADMIN);
        let branches = self.bench.model.branches[self.table].iter().filter(|branch| is_gate && branch.path.is_empty());
        let values = branches.flat_map(|branch| {
            branch.values.iter().filter_map(|value| {
                if let BranchValue::Is(text) = value { Some((branch.column, Value::Text(text.clone()))) } else { None }
            })
        });
        let probes = values
            .filter_map(|change| self.bench.gaining(&self.caller, &[self.table], self.update([change])?, self.leaking));
        probes.map(|probe| (Probe { command: 'w', needs: own_row.to_vec(), ..probe }, Some(SELF_GRANT))).collect()
    }
}
