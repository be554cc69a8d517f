//! A probe written out for psql. It plants what it needs and rolls back.

use std::collections::BTreeSet;

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};

use super::{Bench, Caller, Situation, Step};
use crate::catalog::Kind;
use crate::plant::{Identity, Row};
use crate::repair::comment;

const HEADER: &str = "-- Run as a superuser, on a copy of the database. It rolls back.";

impl Bench<'_> {
    /// `rows` are the planted rows that the steps touch. `claim` says what the output shows.
    pub fn proof(&self, caller: &Caller, steps: &[Step], rows: &[usize], claim: &str) -> String {
        let by_login = caller.situation == Situation::OtherRole || caller.login != caller.role;
        let role = sql!("SET LOCAL ROLE {}", ident(&caller.role));
        let become_caller = match by_login || self.model.identifies_by_role() {
            true => sql!("SET LOCAL SESSION AUTHORIZATION {};\n{}", ident(&caller.login), role),
            false => role,
        };
        let acting = self.acting(caller, steps, &[sql!("SET LOCAL SESSION AUTHORIZATION DEFAULT"), become_caller]);
        let statements = self.planting(caller, steps, rows).into_iter().chain(acting);
        format!(
            "{HEADER}\nBEGIN;\n{}{}ROLLBACK;\n",
            statements.map(|own| format!("{own};\n")).collect::<String>(),
            comment(claim)
        )
    }

    /// The steps as statements. `switches` are those that become the administrator and the caller.
    pub fn acting(&self, caller: &Caller, steps: &[Step], switches: &[Sql; 2]) -> Vec<Sql> {
        let path = self.catalog.role(&caller.login).and_then(|login| login.setting("search_path"));
        let mut statements =
            Vec::from_iter(path.map(|path| sql!("SELECT set_config('search_path', {}, true)", literal(path))));
        let mut is_caller = false;
        for step in [&Step::Bind(caller.identity.clone())].into_iter().chain(steps) {
            let (as_caller, statement) = match step {
                Step::Bind(identity) => {
                    (is_caller && self.model.seal.is_none(), self.world.cast.binding(self.model, identity))
                }
                Step::Try(statement) => (true, Some(statement.clone())),
                Step::Attempt(look) => (true, Some(look.statement.clone())),
                Step::Arrange(statement) | Step::Inspect(statement) => (false, Some(statement.clone())),
                Step::Observe(table) => {
                    let table = &self.catalog.relations[*table].sql;
                    (false, Some(sql!("SELECT * FROM {} WHERE xmin = pg_current_xact_id()::xid", table)))
                }
            };
            if std::mem::replace(&mut is_caller, as_caller) != as_caller {
                statements.push(switches[usize::from(as_caller)].clone());
            }
            statements.extend(statement);
        }
        statements
    }

    /// The rows asked for, the rows that make the caller a member, and their parents.
    pub fn planting(&self, caller: &Caller, steps: &[Step], rows: &[usize]) -> Vec<Sql> {
        let (world, model) = (self.world, self.model);
        let is_bound = |actor: &usize| {
            Some(*actor) == caller.actor
                || steps
                    .iter()
                    .any(|step| matches!(step, Step::Bind(identity) if *identity == world.cast.identity(model, *actor)))
        };
        let actors: Vec<usize> = (0..world.cast.actors.len())
            .filter(|actor| {
                is_bound(actor)
                    || world
                        .cast
                        .identity(model, *actor)
                        .0
                        .iter()
                        .zip(&caller.identity.0)
                        .all(|(own, given)| given.is_some() && own == given)
            })
            .collect();
        let is_gate = |table: &&usize| {
            let ownership = &model.ownership[**table];
            ownership.is_directory
                && model.relation_reach.iter().chain(&model.function_reach).any(|reach| reach.relations.contains(table))
        };
        let gates = world
            .order
            .iter()
            .filter(is_gate)
            .flat_map(|&table| actors.iter().filter_map(move |&actor| world.usual(table, actor)));

        let is_read = |name: &Sql| {
            steps.iter().any(|step| matches!(step, Step::Try(statement) if statement.as_str().contains(name.as_str())))
        };
        let relations = self.catalog.relations.iter().map(|relation| &relation.sql).zip(&model.relation_reach);
        let functions = self.catalog.functions.iter().map(|function| &function.sql).zip(&model.function_reach);
        let reached: BTreeSet<usize> = relations
            .chain(functions)
            .filter(|(name, _)| is_read(name))
            .flat_map(|(_, reach)| reach.relations.clone())
            .collect();
        // A view or a function may show a row only through a join with its children.
        let is_joined =
            |child: &Row| reached.contains(&child.table) && rows.last().is_some_and(|row| child.parents.contains(row));
        let children = (0..world.rows.len()).filter(|&child| is_joined(&world.rows[child]));

        let (mut needed, mut pending) =
            (BTreeSet::new(), rows.iter().copied().chain(gates).chain(children).collect::<Vec<_>>());
        while let Some(row) = pending.pop() {
            pending.extend(needed.insert(row).then_some(&world.rows[row].parents).into_iter().flatten());
        }
        let is_fresh = matches!(caller.situation, Situation::Unset { is_fresh: true, .. });
        let has_triggers = |row: &usize| !self.catalog.relations[world.rows[*row].table].trigger_functions.is_empty();
        let has_cycles = needed.iter().any(|&row| {
            self.catalog.references(world.rows[row].table).any(|(_, target)| {
                world.order.iter().position(|&table| table == target)
                    > world.order.iter().position(|&table| table == world.rows[row].table)
            })
        });
        let mut statements: Vec<Sql> = has_cycles.then(|| sql!("SET CONSTRAINTS ALL DEFERRED")).into_iter().collect();
        // Stating an identity for a trigger would leave the connection used, and no longer fresh.
        let silenced = is_fresh && needed.iter().any(has_triggers);
        statements.extend(silenced.then(|| sql!("SET LOCAL session_replication_role = replica")));

        let mut bound = None;
        for row in &needed {
            let table = &self.catalog.relations[world.rows[*row].table];
            let reads_identity = has_triggers(row)
                || table.columns.iter().zip(&world.recipes[&world.rows[*row].table].fillers).any(|(column, filler)| {
                    !filler.varies()
                        && column.default.as_ref().is_some_and(|default| default.contains("current_setting"))
                        && !model.ownership[world.rows[*row].table]
                            .slots
                            .iter()
                            .any(|slot| table.columns[slot.column].name == column.name)
                });
            if let Some(actor) =
                world.rows[*row].actor.filter(|&actor| reads_identity && !is_fresh && bound != Some(actor))
            {
                statements.extend(world.cast.binding(model, &world.cast.identity(model, actor)));
                bound = Some(actor);
            }
            statements.extend(world.rows[*row].statements.iter().cloned());
        }
        statements.extend(needed.iter().flat_map(|&row| world.rows[row].later.iter().cloned()));
        statements.extend(silenced.then(|| sql!("SET LOCAL session_replication_role = DEFAULT")));
        statements.extend(
            bound.and_then(|_| world.cast.binding(model, &Identity(vec![Some(String::new()); model.sources.len()]))),
        );

        let stale =
            self.catalog.relations.iter().enumerate().filter(|(at, view)| {
                view.kind == Kind::MaterializedView && (is_read(&view.sql) || reached.contains(at))
            });
        statements.extend(stale.map(|(_, view)| sql!("REFRESH MATERIALIZED VIEW {}", view.sql)));
        statements
    }
}
