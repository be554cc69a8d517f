//! INSERT, UPDATE and DELETE, on tables, partitions and views.
//!
//! No statement has a WHERE or a RETURNING clause: either would bring in the read policy, and hide an open
//! write policy. The auditor then looks at what really changed, since a trigger may have corrected it.

use std::collections::HashSet;

use anyhow::Result;
use arena_model::Outcome;
use arena_postgres::sql;
use arena_postgres::sql::Sql;
use futures_util::future::try_join_all;

use super::{Check, blame, views};
use crate::catalog::{Grants, Kind, Relation};
use crate::plant::{COLLEAGUE, Draft, MEMBER, STRANGER, Standing, Value};
use crate::probe::{Bench, Caller, Ledger, Object, Probe, Refusal, Rows, Session, Situation, Step};

/// With fewer relations, more connections cost more than they save.
const SCREENED_TOGETHER: usize = 24;
const SCREENS: usize = 3;
const COLUMNS_TRIED: usize = 3;

/// A relation to write through, and the table that holds its rows.
pub struct Subject<'a> {
    pub bench: &'a Bench<'a>,
    pub caller: Caller,
    pub relation: usize,
    through: &'a Relation,
    pub table: usize,
    grants: &'a Grants,
    pub leaking: &'a HashSet<usize>,
}

pub async fn check<'a>(bench: &Bench<'a>, ledger: &mut Ledger, session: &mut Session) -> Result<()> {
    let (caller, leaking) = (session.caller.clone(), ledger.leaking_rows.clone());
    let is_partly_unset = matches!(caller.situation, Situation::Unset { .. }) && caller.actor.is_some();
    if caller.actor == Some(STRANGER) || caller.actor == Some(COLLEAGUE) || is_partly_unset {
        return Ok(());
    }
    let subject = |(relation, through): (usize, &'a Relation)| {
        let mut tables = bench.sources(relation).into_iter().filter(|&table| bench.model.ownership[table].is_owned());
        let table = if through.kind == Kind::Table {
            Some(bench.catalog.root(relation))
        } else {
            tables.find(|&table| !bench.model.ownership[table].is_directory)
        };
        let (table, grants) =
            (table.filter(|table| bench.before.contains_key(table))?, bench.grants(&caller.role, relation));
        Some(Subject { bench, caller: caller.clone(), relation, through, table, grants, leaking: &leaking })
    };
    let writable = bench.catalog.relations.iter().enumerate().filter(|(_, through)| through.is_writable);
    let subjects: Vec<_> = writable.filter_map(subject).collect();
    let is_large =
        subjects.len() > SCREENED_TOGETHER && ledger.drafts.iter().all(|draft| draft.check.outcome != Outcome::Fail);
    let screened = if is_large {
        try_join_all(subjects.chunks(subjects.len().div_ceil(SCREENS)).map(screen)).await?
    } else {
        Vec::new()
    };
    let mut screened = screened.into_iter().flatten();
    for subject in &subjects {
        if let Some(sound) = screened.next().flatten() {
            ledger.absorb_controls(sound);
        // A situation matters only where an ordinary caller is held.
        } else if caller.situation == Situation::Normal
            || ledger.failure_of(&Object::Relation(subject.relation)).is_none()
        {
            subject.try_all(ledger, session).await?;
        }
    }
    Ok(())
}

/// Tries relations on a connection of their own, beside other such. It returns what it learnt of each that showed
/// nothing and met no other connection's lock. The rest are tried again in order, since findings explain one another.
async fn screen(subjects: &[Subject<'_>]) -> Result<Vec<Option<Ledger>>> {
    let mut session = Session::open(subjects[0].bench, &subjects[0].caller).await?;
    let mut sound = Vec::new();
    for subject in subjects {
        // A trigger may catch a deadlock's error, and so hide it.
        if subject.through.kind != Kind::Table || !subject.base().trigger_functions.is_empty() {
            sound.push(None);
            continue;
        }
        let mut ledger = Ledger::default();
        subject.try_all(&mut ledger, &mut session).await?;
        let is_sound =
            !std::mem::take(&mut session.was_disturbed) && ledger.drafts.is_empty() && ledger.problems.is_empty();
        sound.push(is_sound.then_some(ledger));
    }
    Ok(sound)
}

/// The schema said no, or the relation takes no such write from anyone.
fn is_denial(refusal: &Refusal) -> bool {
    refusal.is_deliberate() || ["27", "0A", "55"].iter().any(|class| refusal.code.starts_with(class))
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
                    Err(refusal) if is_denial(&refusal) => {}
                    Err(refusal) => failure = Some(refusal),
                }
            }
            self.lacks_control(ledger, command, failure);
        }
        let own_rows = self.caller.actor.filter(|_| is_normal).into_iter().flat_map(|actor| self.variants(actor));
        let (mut failure, mut is_settled) = (None, false);
        for steps in own_rows.filter_map(|draft| self.insert(&draft)).collect::<Vec<_>>() {
            match session.run(bench, &steps).await? {
                Ok(_) => {
                    ledger.owns(object, &self.caller.role, "insert");
                    is_settled = true;
                    break;
                }
                Err(refusal) if is_denial(&refusal) => is_settled = true,
                // The policy let the row through, and only one like it was there already.
                Err(refusal) if refusal.code == "23505" => is_settled = true,
                Err(refusal) => failure = Some(refusal),
            }
        }
        self.lacks_control(ledger, "insert", failure.filter(|_| !is_settled));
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

    /// A write that breaks even for the caller's own rows shows nothing of whose rows it may reach.
    fn lacks_control(&self, ledger: &mut Ledger, command: &str, failure: Option<Refusal>) {
        let Some(Refusal { code, message }) = failure else { return };
        // The member's writes are the control for constraints and for inserts, which are drafted to fit its rows.
        let counts = self.caller.actor == Some(MEMBER) || command != "insert" && !code.starts_with("23");
        if counts && self.caller.situation == Situation::Normal && self.through.kind == Kind::Table {
            let reason = format!("Trying to {command} as {} failed: {message}.", self.caller.role);
            ledger.cannot_check(Object::Relation(self.relation), reason);
        }
    }

    async fn report(
        &self,
        ledger: &mut Ledger,
        session: &mut Session,
        probe: &Probe<'_>,
        rows: Vec<usize>,
        check: Option<Check>,
    ) -> Result<()> {
        let can = check.map_or(blame::command_name(probe.command), |check| check.id);
        ledger.wrongs.extend(self.bench.accesses(&self.caller, &Object::Relation(self.relation), can, &rows));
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

    pub fn base(&self) -> &'a Relation {
        &self.bench.catalog.relations[self.table]
    }

    pub fn draft(&self, actor: usize) -> Draft {
        let bench = self.bench;
        bench.world.recipes[&self.table].draft(bench.catalog, bench.model, bench.world, actor, &[], None)
    }

    /// A statement, judged by which rows of other people it changed or removed.
    pub fn touching(&self, statement: Sql, command: char, did: &str, needs: Vec<usize>) -> Probe<'a> {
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

    pub fn update(&self, values: impl IntoIterator<Item = (usize, Value)>) -> Option<Sql> {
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

    pub fn is_owner_column(&self, column: usize) -> bool {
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
    pub fn insert(&self, draft: &Draft) -> Option<Vec<Step>> {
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
}
