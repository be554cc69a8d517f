//! INSERT, UPDATE and DELETE, on tables, partitions and views.
//!
//! No statement has a WHERE or a RETURNING clause: either would bring in the read policy, and hide an open
//! write policy. The auditor then looks at what really changed, since a trigger may have corrected it.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::Sql;

use super::{Check, blame, views};
use crate::catalog::{Grants, Kind, Relation};
use crate::infer::{BranchValue, Level, names};
use crate::plant::{ADMIN, COLLEAGUE, Draft, MEMBER, STRANGER, Standing, Value};
use crate::probe::{Bench, Caller, Ledger, Object, Probe, Rows, Session, Situation, Step};

const COLUMNS_TRIED: usize = 3;
const MOST_INTRUDING_VARIANTS: usize = 8;

/// A relation to write through, and the table that holds its rows.
struct Subject<'a> {
    bench: &'a Bench<'a>,
    caller: Caller,
    relation: usize,
    through: &'a Relation,
    table: usize,
    grants: &'a Grants,
    leaking: &'a HashSet<usize>,
}

pub async fn check(bench: &Bench<'_>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    let (caller, leaking) = (session.caller.clone(), ledger.leaking_rows.clone());
    let is_partly_unset = matches!(caller.situation, Situation::Unset { .. }) && caller.actor.is_some();
    if caller.actor == Some(STRANGER) || caller.actor == Some(COLLEAGUE) || is_partly_unset {
        return Ok(());
    }
    for (relation, through) in bench.catalog.relations.iter().enumerate().filter(|(_, through)| through.is_writable) {
        let mut tables = bench.sources(relation).into_iter().filter(|&table| bench.model.ownership[table].is_owned());
        let table = if through.kind == Kind::Table {
            Some(bench.catalog.root(relation))
        } else {
            tables.find(|&table| !bench.model.ownership[table].is_directory)
        };
        let Some(table) = table.filter(|table| bench.before.contains_key(table)) else { continue };
        let subject = Subject {
            bench,
            caller: caller.clone(),
            relation,
            through,
            table,
            grants: bench.grants(&caller.role, relation),
            leaking: &leaking,
        };
        // A situation matters only where an ordinary caller is held.
        if caller.situation == Situation::Normal || ledger.failure_of(&Object::Relation(relation)).is_none() {
            subject.try_all(ledger, session).await?;
        }
    }
    Ok(())
}

impl<'a> Subject<'a> {
    async fn try_all(&self, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
        let (bench, object) = (self.bench, Object::Relation(self.relation));
        let is_normal = self.caller.situation == Situation::Normal;
        for (command, alternatives) in [("update", self.updates()), ("delete", self.deletes())] {
            let mut failure = None;
            for probe in alternatives {
                match session.run(bench, &probe.steps).await? {
                    Ok(results) => {
                        let is_own = |&row: &usize| bench.oracle.standing(row, self.caller.actor) == Standing::Own;
                        if is_normal && bench.touched(self.table, &results[1]).iter().any(is_own) {
                            ledger.owns(object.clone(), &self.caller.role, command);
                        }
                        self.report(ledger, session, &probe, (probe.judge)(&results), None).await?;
                        failure = None;
                        break;
                    }
                    // A constraint or a trigger that objects says nothing of who may write.
                    Err(refusal)
                        if refusal.is_deliberate()
                            || ["23", "27", "0A", "55"].iter().any(|class| refusal.code.starts_with(class)) => {}
                    Err(refusal) => failure = Some(refusal.message),
                }
            }
            if let Some(cause) = failure.filter(|_| is_normal && self.through.kind == Kind::Table) {
                ledger.cannot_check(
                    object.clone(),
                    format!("Trying to {command} as {} failed: {cause}.", self.caller.role),
                );
            }
        }
        if let Some(own) = self.caller.actor.filter(|_| is_normal).and_then(|actor| self.insert(&self.draft(actor)))
            && session.run(bench, &own).await?.is_ok()
        {
            ledger.owns(object, &self.caller.role, "insert");
        }
        let mut reported = HashSet::new();
        for (probe, check) in self.attacks() {
            if !reported.contains(&probe.command) {
                let wronged = session.wronged(bench, &probe).await?;
                reported.extend((!wronged.is_empty()).then_some(probe.command));
                self.report(ledger, session, &probe, wronged, check).await?;
            }
        }
        Ok(())
    }

    async fn report(
        &self,
        ledger: &mut Ledger,
        session: &mut Session,
        probe: &Probe<'_>,
        rows: Vec<usize>,
        check: Option<Check>,
    ) -> Result<()> {
        match (rows.first(), self.through.kind) {
            (None, _) => Ok(()),
            (Some(_), Kind::Table) => {
                blame::table(self.bench, ledger, session, self.relation, probe, &rows, check).await
            }
            (Some(&row), _) => {
                views::blame_view(self.bench, ledger, &self.caller, self.relation, probe, row);
                Ok(())
            }
        }
    }

    fn base(&self) -> &'a Relation {
        &self.bench.catalog.relations[self.table]
    }

    fn draft(&self, actor: usize) -> Draft {
        let bench = self.bench;
        bench.world.recipes[&self.table].draft(bench.catalog, bench.model, bench.world, actor, &[], None)
    }

    /// A statement, judged by which rows of other people it changed or removed.
    fn touching(&self, statement: Sql, command: char, did: &str, needs: Vec<usize>) -> Probe<'a> {
        let (bench, table, actor) = (self.bench, self.table, self.caller.actor);
        let judge = move |results: &[Rows]| {
            let mut rows = bench.touched(table, &results[1]);
            rows.retain(|&row| !bench.oracle.may_change(row, actor));
            rows.sort_by_key(|&row| {
                (!bench.oracle.crosses_tenants(row, actor), bench.world.rows[row].actor != Some(STRANGER))
            });
            rows
        };
        Probe {
            steps: vec![Step::Try(statement), Step::Observe(table)],
            judge: Box::new(judge),
            command,
            did: did.into(),
            needs,
        }
    }

    fn deletes(&self) -> Vec<Probe<'a>> {
        self.grants
            .delete
            .then(|| self.touching(sql!("DELETE FROM {}", self.through.sql), 'd', "deleted", Vec::new()))
            .into_iter()
            .collect()
    }

    fn update(&self, values: impl IntoIterator<Item = (usize, Value)>) -> Option<Sql> {
        let values = values.into_iter().map(|(column, value)| (&self.base().columns[column], value));
        let allowed = values.filter(|(column, value)| {
            self.grants.update.contains(&column.name)
                && *value != Value::Default
                && !column.is_generated
                && column.default.as_deref() != Some("identity")
        });
        let changes: Vec<Sql> = allowed.map(|(column, value)| sql!("{} = {}", column.sql, value.sql())).collect();
        (!changes.is_empty()).then(|| sql!("UPDATE {} SET {}", self.through.sql, Sql::join(changes, ", ")))
    }

    fn is_owner_column(&self, column: usize) -> bool {
        let (ownership, table) = (&self.bench.model.ownership[self.table], self.base());
        ownership.slots.iter().any(|slot| slot.column == column)
            || ownership
                .parents
                .iter()
                .any(|&key| table.foreign_keys[key].columns.contains(&table.columns[column].name))
    }

    /// Updates of one column, the least constrained first. The first that runs settles it.
    fn updates(&self) -> Vec<Probe<'a>> {
        let (table, draft) = (self.base(), self.draft(self.caller.actor.unwrap_or(MEMBER)));
        let stored = self.bench.world.usual(self.table, MEMBER).map(|row| &self.bench.world.rows[row].stored);
        let value = |column: usize| match (&draft.values[column], stored) {
            (Value::Default, Some(stored)) => Value::of(&stored[column]),
            (value, _) => value.clone(),
        };
        let mut columns: Vec<usize> = (0..table.columns.len()).collect();
        columns.sort_by_key(|&column| {
            let name = &table.columns[column].name;
            let is_branch = self.bench.model.branches[self.table].iter().any(|branch| branch.column == column);
            (
                table.uniques.iter().any(|unique| unique.columns.contains(name)),
                self.is_owner_column(column),
                is_branch,
                table.checks.iter().any(|check| check.columns.contains(name)),
                !table.columns[column].r#type.is_text(),
            )
        });
        let statements =
            columns.into_iter().filter_map(|column| self.update([(column, value(column))])).take(COLUMNS_TRIED);
        statements.map(|statement| self.touching(statement, 'w', "changed", Vec::new())).collect()
    }

    /// The steps that insert a draft. A row that it would collide with is removed first.
    fn insert(&self, draft: &Draft) -> Option<Vec<Step>> {
        let table = self.base();
        if self.grants.insert.is_empty() || self.through.bound.is_some() {
            return None;
        }
        let collides = |unique: &&crate::catalog::Unique| {
            let columns = table.positions(&unique.columns);
            self.bench
                .world
                .rows_of(self.table)
                .any(|(_, row)| columns.iter().all(|&column| draft.values[column] == Value::of(&row.stored[column])))
        };
        let clear = table.uniques.iter().filter(collides).map(|unique| {
            let each = table
                .positions(&unique.columns)
                .into_iter()
                .map(|column| sql!("{} = {}", table.columns[column].sql, draft.values[column].sql()));
            Step::Arrange(sql!("DELETE FROM {} WHERE {}", table.sql, Sql::join(each, " AND ")))
        });
        Some(
            clear
                .chain([Step::Try(draft.insert(table, self.through, |column| self.grants.insert.contains(column)))])
                .collect(),
        )
    }

    /// Writes that put a row into someone else's hands, or the caller into someone else's data.
    fn attacks(&self) -> Vec<(Probe<'a>, Option<Check>)> {
        let (bench, table, model, world) = (self.bench, self.table, self.bench.model, self.bench.world);
        let (ownership, me) = (&model.ownership[table], self.caller.actor.unwrap_or(MEMBER));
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
            let branched = self.branching(victim).into_iter().map(|(draft, _)| draft).take(MOST_INTRUDING_VARIANTS);
            let intrusions = [self.draft(victim)].into_iter().chain(branched).flat_map(|mut intruder| {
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
                    attacks.extend(
                        gain.map(|probe| (Probe { command, needs: needs.clone(), ..probe }, Some(blame::SELF_GRANT))),
                    );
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
        probes
            .map(|probe| (Probe { command: 'w', needs: own_row.to_vec(), ..probe }, Some(blame::SELF_GRANT)))
            .collect()
    }
}
