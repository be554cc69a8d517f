//! Writes the rows, learning from each error what the table needs.

use std::collections::HashMap;

use anyhow::Result;
use arena_model::Progress;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident};
use sqlx::postgres::PgDatabaseError;
use sqlx::{Executor, PgConnection, Row as _};

use super::fillers::{self, Filler, Value};
use super::recipe::Override;
use super::{COLLEAGUE, Cast, Draft, MEMBER, Recipe, Row, STRANGER, World};
use crate::Config;
use crate::catalog::{Catalog, Check, Kind, Relation, Role};
use crate::copy::Copy;
use crate::infer::names::{self, Exposure};
use crate::infer::{BranchValue, Level, Model};

const MOST_REPAIRS: usize = 10;
const MOST_COMBINATIONS: usize = 600;
const MOST_INHERITED_VARIANTS: usize = 8;
const SEEDS_READ: usize = 50;
/// Rows are planted one by one, so a check that waits for the commit would come too soon.
const DISABLE_DEFERRED: &str =
    "UPDATE pg_trigger SET tgenabled = 'D' WHERE tgdeferrable AND (tginitdeferred OR tgfoid::regproc::text ~ 'check_')";
/// A probe deletes without a WHERE clause, and our own child rows must not be what stops it.
const DISABLE_RESTRICTING: &str =
    "UPDATE pg_trigger SET tgenabled = 'D' WHERE tgisinternal AND tgfoid::regproc::text ~ 'noaction|restrict'";

struct Planter<'a> {
    connection: PgConnection,
    catalog: &'a Catalog,
    model: &'a Model,
    world: World,
}

pub async fn plant(
    copy: &mut Copy,
    catalog: &Catalog,
    model: &Model,
    role: &Role,
    config: &Config,
    progress: &Progress,
) -> Result<World> {
    copy.root.execute(DISABLE_DEFERRED).await?;
    let mut connection = copy.as_auditor().await?;
    if let Some(seal) = &model.seal {
        // A copy of a live database has no rows, and so no key.
        connection
            .execute(sql!(
                "INSERT INTO {}.identity_keys (key) VALUES (sha256(uuid_send(gen_random_uuid())))",
                seal.schema
            ))
            .await
            .ok();
    }
    let cast = Cast::new(&mut connection, catalog, model, role, config).await?;
    for (key, _) in model.keys.iter().enumerate().filter(|(_, key)| key.of_role.is_some()) {
        // A policy may ask PostgreSQL about the role that a row names.
        for actor in 0..cast.actors.len() {
            connection.execute(sql!("CREATE ROLE {}", ident(cast.value(model, key, actor)))).await.ok();
        }
    }
    let order = parents_first(catalog);
    let (rows, usual, recipes, failures, seeded) = Default::default();
    let mut planter = Planter {
        connection,
        catalog,
        model,
        world: World { cast, rows, usual, recipes, order: order.clone(), failures, seeded },
    };
    for &table in &order {
        planter.adopt_seeds(table).await?;
    }
    for (done, &table) in order.iter().enumerate() {
        progress.preparing("Planting canaries", done as u64, order.len() as u64);
        planter.fill(table).await?;
    }
    planter.close_cycles().await?;
    planter.refresh_materialized_views().await;
    planter.locate().await?;
    copy.root.execute(DISABLE_RESTRICTING).await?;
    Ok(planter.world)
}

/// A cycle is broken at a table whose unmet foreign keys may all be empty, if there is one.
fn parents_first(catalog: &Catalog) -> Vec<usize> {
    let (mut order, mut waiting): (Vec<usize>, Vec<usize>) = (Vec::new(), catalog.tables().map(|(at, _)| at).collect());
    let mut is_waiting: Vec<bool> = (0..catalog.relations.len()).map(|at| waiting.contains(&at)).collect();
    while !waiting.is_empty() {
        let unmet = |table: usize, only_required: bool| {
            let relation = &catalog.relations[table];
            let is_required = |key: &crate::catalog::ForeignKey| {
                relation.positions(&key.columns).iter().all(|&column| relation.columns[column].required)
            };
            catalog
                .references(table)
                .any(|(key, target)| target != table && is_waiting[target] && (!only_required || is_required(key)))
        };
        let next = [false, true]
            .into_iter()
            .find_map(|only_required| waiting.iter().position(|&table| !unmet(table, only_required)));
        let table = waiting.remove(next.unwrap_or(0));
        is_waiting[table] = false;
        order.push(table);
    }
    order
}

fn as_text(table: &Relation) -> Sql {
    let each = table
        .columns
        .iter()
        .map(|column| if column.r#type.is_vector() { sql!("NULL") } else { sql!("{}::text", column.sql) });
    Sql::join(each.chain([sql!("tableoid::text || ctid::text")]), ", ")
}

/// The columns as text, and then the row's place.
fn texts(row: &sqlx::postgres::PgRow) -> Vec<Option<String>> {
    (0..row.len()).map(|column| row.get_unchecked(column)).collect()
}

impl Planter<'_> {
    /// Rows that the SQL put in a lookup table serve as parents, since policies may expect just those.
    async fn adopt_seeds(&mut self, table: usize) -> Result<()> {
        let relation = &self.catalog.relations[table];
        if self.model.ownership[table].is_owned() {
            return Ok(());
        }
        let seeds = self
            .connection
            .fetch_all(sql!("SELECT {} FROM {} LIMIT {}", as_text(relation), relation.sql, SEEDS_READ))
            .await
            .unwrap_or_default();
        let seeds: Vec<_> = seeds.iter().map(texts).collect();
        let named = |wanted: &[&str]| {
            wanted.iter().find_map(|wanted| {
                seeds.iter().find(|seed| seed.iter().flatten().any(|text| text.eq_ignore_ascii_case(wanted)))
            })
        };
        let humble = || {
            seeds.iter().find(|seed| !seed.iter().flatten().any(|text| names::is_privileged(text))).or(seeds.first())
        };
        let Some(usual) = named(&["private"]).or(named(names::ORDINARY_ROLES)).or_else(humble) else { return Ok(()) };
        self.world.seeded.push(table);
        for actor in 0..self.world.cast.actors.len() {
            let stored =
                named(names::TENANT_ADMINS).filter(|_| self.world.cast.actors[actor].is_admin).unwrap_or(usual).clone();
            let (statements, later, parents, token) = Default::default();
            self.world.usual.insert((table, actor), self.world.rows.len());
            self.world.rows.push(Row {
                table,
                actor: None,
                token,
                stored,
                statements,
                later,
                parents,
                exposure: Exposure::Private,
                variant: None,
                place: None,
            });
        }
        Ok(())
    }

    async fn fill(&mut self, table: usize) -> Result<()> {
        let (catalog, model, actors) = (self.catalog, self.model, self.world.cast.actors.len());
        let mut recipe = Recipe::new(&mut self.connection, catalog, model, table).await?;
        let ownership = &model.ownership[table];
        if self.world.seeded.contains(&table) {
            self.world.recipes.insert(table, recipe);
            return Ok(());
        }
        for actor in 0..actors {
            // Two rows of a table that nobody owns are enough: one for administrators, and one for the rest.
            let shared = (!ownership.is_owned() && actor > MEMBER)
                .then(|| self.world.usual(table, if self.world.cast.actors[actor].is_admin { 0 } else { MEMBER }))
                .flatten();
            match shared {
                Some(row) => drop(self.world.usual.insert((table, actor), row)),
                None => match self.write(&mut recipe, actor, &[], None).await? {
                    Ok(row) => drop(self.world.usual.insert((table, actor), row)),
                    Err(cause) if [MEMBER, STRANGER].contains(&actor) => drop(self.world.failures.insert(table, cause)),
                    Err(_) => {}
                },
            }
        }
        let parent = ownership
            .parents
            .first()
            .and_then(|&key| catalog.position(catalog.relations[table].foreign_keys[key].target))
            .map(|parent| catalog.root(parent));
        for actor in
            [MEMBER, COLLEAGUE, STRANGER].into_iter().filter(|_| ownership.is_owned() && !ownership.is_directory)
        {
            let varied = parent
                .into_iter()
                .flat_map(|parent| self.world.rows_of(parent))
                .filter(|(_, row)| row.actor == Some(actor) && row.variant.is_some() && row.place.is_some());
            for parent in varied.map(|(at, _)| at).take(MOST_INHERITED_VARIANTS).collect::<Vec<_>>() {
                self.write(&mut recipe, actor, &[], Some(parent)).await?.ok();
            }
            for variant in recipe.variants.clone() {
                self.write(&mut recipe, actor, &variant, None).await?.ok();
            }
        }
        if ownership.is_owned() && !catalog.relations[table].trigger_functions.is_empty() {
            self.fire_triggers(&mut recipe).await?;
        }
        self.world.recipes.insert(table, recipe);
        Ok(())
    }

    /// Updates and deletes one more row of a stranger's, so that triggers on those copy it too.
    async fn fire_triggers(&mut self, recipe: &mut Recipe) -> Result<()> {
        let (table, known) = (&self.catalog.relations[recipe.table], self.world.rows.len());
        let Some(ghost) = self.write(recipe, STRANGER, &[], None).await?.ok().filter(|&row| row >= known) else {
            return Ok(());
        };
        let row = &self.world.rows[ghost];
        let Some(column) = row
            .stored
            .iter()
            .zip(&table.columns)
            .find(|(value, column)| {
                !column.is_generated && value.as_ref().is_some_and(|value| value.contains(&row.token))
            })
            .map(|(_, column)| column)
        else {
            return Ok(());
        };
        let this = sql!("{}::text LIKE {}", column.sql, sql::literal(&format!("%{}%", row.token)));
        for statement in [
            sql!("UPDATE {} SET {} = {} WHERE {}", table.sql, column.sql, column.sql, this),
            sql!("DELETE FROM {} WHERE {}", table.sql, this),
        ] {
            if self.run(STRANGER, &statement).await.is_ok() {
                self.world.rows[ghost].statements.push(statement);
            }
        }
        self.world.rows[ghost].place = None;
        Ok(())
    }

    /// Runs a statement with an actor's identity set, as defaults and triggers may expect.
    async fn run(&mut self, actor: usize, statement: &Sql) -> sqlx::Result<Option<sqlx::postgres::PgRow>> {
        let binding = self.world.cast.binding(self.model, &self.world.cast.identity(self.model, actor));
        let skipped = usize::from(binding.is_some());
        let rows = self.connection.fetch_all(Sql::join(binding.into_iter().chain([statement.clone()]), "; ")).await?;
        Ok(rows.into_iter().nth(skipped))
    }

    /// Plants one row, and returns its position or why it could not be planted.
    async fn write(
        &mut self,
        recipe: &mut Recipe,
        actor: usize,
        variant: &[(usize, usize)],
        parent: Option<usize>,
    ) -> Result<Result<usize, String>> {
        let (catalog, model, table) = (self.catalog, self.model, &self.catalog.relations[recipe.table]);
        let is_usual = variant.is_empty() && parent.is_none();
        let mut draft = recipe.draft(catalog, model, &self.world, actor, variant, parent);
        let (mut on_conflict, mut without_triggers, mut cause) = (sql!(""), false, String::new());
        for _ in 0..MOST_REPAIRS {
            let insert = sql!("{}{}", draft.insert(table, table, |_| true), on_conflict);
            let around = |statement: &Sql| match without_triggers {
                true => sql!(
                    "SET LOCAL session_replication_role = replica;\n{};\nSET LOCAL session_replication_role = DEFAULT",
                    statement
                ),
                false => statement.clone(),
            };
            let error = match self.run(actor, &around(&sql!("{} RETURNING {}", insert, as_text(table)))).await {
                Ok(Some(row)) => {
                    let stored = texts(&row);
                    if without_triggers || self.kept_its_owner(&draft, &stored) {
                        return Ok(Ok(self.keep(draft, actor, stored, around(&insert))));
                    }
                    self.connection
                        .execute(sql!(
                            "DELETE FROM {} WHERE tableoid::text || ctid::text = {}",
                            table.sql,
                            sql::literal(stored.last().into_iter().flatten().next().map_or("", String::as_str))
                        ))
                        .await
                        .ok();
                    without_triggers = true;
                    continue;
                }
                Ok(None) => None,
                Err(sqlx::Error::Database(error)) => Some(error.downcast::<PgDatabaseError>()),
                Err(error) => return Err(error.into()),
            };
            cause = error.as_ref().map_or("a trigger or a rule discarded the row", |error| error.message()).into();
            let constraint = error.as_ref().and_then(|error| error.constraint()).unwrap_or_default();
            let unique = table
                .uniques
                .iter()
                .find(|unique| unique.name == constraint)
                .or(table.uniques.iter().find(|unique| unique.is_primary && table.partition_key.is_some()));
            match (
                error.as_ref().map_or("", |error| error.code()),
                unique,
                table.checks.iter().find(|check| check.name == constraint),
            ) {
                ("23514", _, Some(check)) => {
                    let pinned: Vec<usize> =
                        variant.iter().map(|&(branch, _)| model.branches[recipe.table][branch].column).collect();
                    if !self.satisfy(is_usual.then_some(&mut *recipe), &mut draft, actor, check, &pinned).await? {
                        break;
                    }
                }
                ("23505" | "23P01", Some(_), _) if !is_usual => break,
                ("23505" | "23P01", Some(unique), _) => {
                    let columns = table.positions(&unique.columns);
                    let is_same = |row: &Row| {
                        columns.iter().all(|&column| {
                            draft.values[column] == Value::Default
                                || draft.values[column] == Value::of(&row.stored[column])
                        })
                    };
                    if let Some((shared, _)) =
                        self.world.rows_of(recipe.table).find(|(_, row)| is_same(row) && row.place.is_some())
                    {
                        return Ok(Ok(shared));
                    }
                    if !unique.is_total || !on_conflict.as_str().is_empty() {
                        break;
                    }
                    // A trigger made this row already. It becomes ours.
                    let changed = table.columns.iter().zip(&draft.values).filter(|(column, value)| {
                        **value != Value::Default && column.default.as_deref() != Some("identity")
                    });
                    let changes =
                        Sql::join(changed.map(|(column, _)| sql!("{name} = excluded.{name}", name = column.sql)), ", ");
                    on_conflict = sql!(
                        "\n  ON CONFLICT ({}) DO UPDATE SET {}",
                        Sql::join(columns.iter().map(|&column| table.columns[column].sql.clone()), ", "),
                        changes
                    );
                }
                ("23502", ..)
                    if let Some(column) = error
                        .as_ref()
                        .and_then(|error| table.column(error.column()?))
                        .filter(|&column| is_usual && draft.values[column] == Value::Default) =>
                {
                    let Some(filler) = fillers::candidates(table, column).into_iter().next() else { break };
                    draft.values[column] = filler.value(&table.columns[column].r#type, draft.serial, &draft.token);
                    recipe.fillers[column] = filler;
                }
                _ if !without_triggers && !table.trigger_functions.is_empty() => without_triggers = true,
                _ => break,
            }
        }
        Ok(Err(cause))
    }

    /// False if a trigger gave the row to whoever planted it.
    fn kept_its_owner(&self, draft: &Draft, stored: &[Option<String>]) -> bool {
        let mut whole = self.model.ownership[draft.table].slots.iter().filter(|slot| slot.path.is_empty());
        whole.all(|slot| stored[slot.column].as_deref() != Some(crate::copy::AUDITOR))
    }

    fn keep(&mut self, draft: Draft, actor: usize, mut stored: Vec<Option<String>>, statement: Sql) -> usize {
        let place = stored.pop().flatten();
        // Judged on what is stored, since a default or a repair may have chosen the value.
        let says = self.model.branches[draft.table].iter().filter_map(|branch| {
            let text = stored[branch.column].as_ref();
            let inner = |text: &String| {
                branch.path.iter().try_fold(serde_json::from_str::<serde_json::Value>(text).ok()?, |mut json, key| {
                    json.get_mut(key).map(serde_json::Value::take)
                })
            };
            let text = if branch.path.is_empty() {
                text.map(|text| text.trim_matches(['{', '}']).to_owned())
            } else {
                text.and_then(inner).map(|json| json.as_str().map_or_else(|| json.to_string(), String::from))
            }?;
            branch.exposure(&if branch.constants().next().is_some() { BranchValue::Is(text) } else { BranchValue::Any })
        });
        let exposure = says.chain([draft.exposure]).max().unwrap_or(Exposure::Private);
        let actor = self.model.ownership[draft.table].is_owned().then_some(actor);
        let Draft { table, token, parents, variant, .. } = draft;
        self.world.rows.push(Row {
            table,
            actor,
            token,
            stored,
            statements: vec![statement],
            later: Vec::new(),
            parents,
            exposure,
            variant,
            place,
        });
        self.world.rows.len() - 1
    }

    /// Searches the columns of a failed CHECK for values that satisfy all of the table's checks.
    async fn satisfy(
        &mut self,
        recipe: Option<&mut Recipe>,
        draft: &mut Draft,
        actor: usize,
        failed: &Check,
        pinned: &[usize],
    ) -> Result<bool> {
        #[derive(Clone)]
        enum Change {
            None,
            Fill(Filler),
            Override(Override),
        }
        let (catalog, model, table) = (self.catalog, self.model, &self.catalog.relations[draft.table]);
        let mut free = Vec::new();
        for column in table
            .positions(&failed.columns)
            .into_iter()
            .filter(|column| !pinned.contains(column) && !table.columns[*column].is_generated)
        {
            let slot = model.ownership[draft.table].slots.iter().find(|slot| slot.column == column);
            let is_bound = slot.is_some()
                || table.foreign_keys.iter().any(|key| key.columns.contains(&table.columns[column].name));
            let mut changes = vec![Change::None];
            for filler in fillers::candidates(table, column).into_iter().filter(|_| !is_bound).take(12) {
                if fillers::accepts(
                    &mut self.connection,
                    table,
                    column,
                    &filler.value(&table.columns[column].r#type, draft.serial, &draft.token),
                )
                .await?
                {
                    changes.push(Change::Fill(filler));
                }
            }
            changes
                .extend(slot.filter(|slot| slot.level == Level::User).map(|_| Change::Override(Override::SomeoneElse)));
            changes.extend((!table.columns[column].required).then_some(Change::Override(Override::Null)));
            free.push((column, changes));
        }
        // The last column changes first: an earlier one is likelier to be the owner or the kind.
        let choose = |number: usize| {
            free.iter()
                .rev()
                .scan(number, |rest, (column, changes)| {
                    Some((*column, changes[std::mem::replace(rest, *rest / changes.len()) % changes.len()].clone()))
                })
                .collect::<Vec<_>>()
        };
        let changed = |number: usize| {
            let mut changed = draft.clone();
            for (column, change) in choose(number) {
                match change {
                    Change::None => {}
                    Change::Fill(filler) => {
                        changed.values[column] = filler.value(&table.columns[column].r#type, draft.serial, &draft.token)
                    }
                    Change::Override(how) => changed.apply(catalog, model, &self.world, actor, column, how),
                }
            }
            changed
        };
        let checked: Vec<usize> = (0..table.columns.len())
            .filter(|&column| table.checks.iter().any(|check| check.columns.contains(&table.columns[column].name)))
            .collect();
        let count =
            free.iter().fold(1usize, |count, (_, changes)| count.saturating_mul(changes.len())).min(MOST_COMBINATIONS);
        let rows = (0..count).map(|number| {
            let values = changed(number).values;
            let value = |&at: &usize| match (&values[at], &table.columns[at]) {
                (Value::Default, column) => {
                    match column.default.as_deref().filter(|default| *default != "identity" && !column.is_generated) {
                        Some(default) => sql!("({})::{}", Sql::verbatim(default), column.r#type.sql),
                        None => Value::Null.cast(&column.r#type),
                    }
                }
                (value, column) => value.cast(&column.r#type),
            };
            sql!("({}, {})", number, Sql::join(checked.iter().map(value), ", "))
        });
        let search = sql!(
            "SELECT leak_arena_number FROM (VALUES {}) AS candidate (leak_arena_number, {}) WHERE ({}) IS NOT FALSE ORDER BY 1 LIMIT 1",
            Sql::join(rows, ", "),
            Sql::join(checked.iter().map(|&column| table.columns[column].sql.clone()), ", "),
            Sql::join(
                table
                    .checks
                    .iter()
                    .filter(|check| check.columns.iter().any(|column| failed.columns.contains(column)))
                    .map(|check| Sql::verbatim(check.expression.as_str())),
                " AND "
            )
        );
        let solution =
            self.connection.fetch_optional(search).await.ok().flatten().map(|row| row.get::<i32, _>(0) as usize);
        let Some(number) = solution.filter(|&number| number > 0) else { return Ok(false) };
        if let Some(recipe) = recipe {
            for (column, change) in choose(number) {
                match change {
                    Change::None => {}
                    Change::Fill(filler) => recipe.fillers[column] = filler,
                    Change::Override(how) => drop(recipe.overrides.insert(column, how)),
                }
            }
        }
        *draft = changed(number);
        Ok(true)
    }

    /// Fills in the owners that had to wait for a table later in the order.
    async fn close_cycles(&mut self) -> Result<()> {
        for at in 0..self.world.rows.len() {
            let (table, Some(actor)) = (self.world.rows[at].table, self.world.rows[at].actor) else { continue };
            let relation = &self.catalog.relations[table];
            for (key, target) in self.catalog.references(table).filter(|(_, target)| *target != table) {
                let (row, columns) = (&self.world.rows[at], relation.positions(&key.columns));
                let was_waiting = |slot: &&crate::infer::Slot| {
                    columns.contains(&slot.column)
                        && row.stored[slot.column].is_none()
                        && !self.world.recipes[&table].overrides.contains_key(&slot.column)
                };
                let (Some(slot), Some(parent)) =
                    (self.model.ownership[table].slots.iter().find(was_waiting), self.world.usual(target, actor))
                else {
                    continue;
                };
                let value = self.world.cast.value(self.model, slot.key, actor).to_owned();
                let update = sql!(
                    "UPDATE {} SET {} = {} WHERE {}",
                    relation.sql,
                    relation.columns[slot.column].sql,
                    sql::literal(&value),
                    row.condition(relation)
                );
                if self.run(actor, &update).await.is_ok() {
                    let row = &mut self.world.rows[at];
                    row.stored[slot.column] = Some(value);
                    row.later.push(update);
                    row.parents.push(parent);
                }
            }
        }
        Ok(())
    }

    /// A view is defined after those that it reads, so one pass in that order is enough.
    async fn refresh_materialized_views(&mut self) {
        for (at, view) in
            self.catalog.relations.iter().enumerate().filter(|(_, view)| view.kind == Kind::MaterializedView)
        {
            if let Err(error) = self.run(STRANGER, &sql!("REFRESH MATERIALIZED VIEW {}", view.sql)).await {
                self.world.failures.insert(at, arena_postgres::describe(&error));
            }
        }
    }

    /// Finds where each row is now, since triggers may have moved it.
    async fn locate(&mut self) -> Result<()> {
        let mut places: HashMap<(usize, Vec<Option<String>>), Option<String>> = HashMap::new();
        for &table in self.world.order.iter().filter(|&&table| self.model.ownership[table].is_owned()) {
            let relation = &self.catalog.relations[table];
            for mut stored in self
                .connection
                .fetch_all(sql!("SELECT {} FROM {}", as_text(relation), relation.sql))
                .await?
                .iter()
                .map(texts)
            {
                let place = stored.pop().flatten();
                places.insert(
                    (table, identifying(relation).into_iter().map(|column| stored[column].clone()).collect()),
                    place,
                );
            }
        }
        for row in &mut self.world.rows {
            let key = identifying(&self.catalog.relations[row.table])
                .into_iter()
                .map(|column| row.stored[column].clone())
                .collect();
            row.place = places.get(&(row.table, key)).cloned().flatten();
        }
        Ok(())
    }
}

/// The primary key, or else every column that compares as text.
pub fn identifying(table: &Relation) -> Vec<usize> {
    match table.uniques.iter().find(|unique| unique.is_primary) {
        Some(primary) => table.positions(&primary.columns),
        None => (0..table.columns.len()).filter(|&column| !table.columns[column].r#type.is_vector()).collect(),
    }
}

impl Row {
    /// A WHERE clause for this row alone. It leaves out what a default chose, which would differ in a proof.
    pub fn condition(&self, table: &Relation) -> Sql {
        let planted =
            |text: &&String| self.statements.iter().any(|statement| statement.as_str().contains(text.as_str()));
        let each = identifying(table).into_iter().filter_map(|at| {
            let (column, text) = (&table.columns[at], self.stored[at].as_ref().filter(planted)?);
            Some(sql!(
                "{}{} = {}",
                column.sql,
                if column.r#type.is_json() { sql!("::text") } else { sql!("") },
                sql::literal(text)
            ))
        });
        Some(Sql::join(each, " AND ")).filter(|condition| !condition.as_str().is_empty()).unwrap_or(sql!("false"))
    }
}
