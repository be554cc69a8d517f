//! A condition that holds for just the caller's rows of a table, built from what was inferred.

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};

use super::Fix;
use crate::catalog::Type;
use crate::infer::lifecycle::{self, Grant};
use crate::infer::names::{self, Exposure};
use crate::infer::{BranchValue, Carrier, Family, Level, ListForm, Slot, Source};
use crate::probe::Bench;

const UID: &str = "(SELECT auth.uid())";
const DEEPEST: usize = 4;
/// Nobody is granted USAGE on it, so policies can call its functions and clients cannot.
const HELPERS: &str = "access_guards";

#[derive(Clone)]
pub struct Guard<'a> {
    bench: &'a Bench<'a>,
    /// Helper functions that the conditions call.
    pub prelude: Vec<Sql>,
    /// Settings that the application does not set yet.
    pub new_settings: Vec<&'static str>,
}

impl<'a> Guard<'a> {
    pub fn new(bench: &'a Bench<'a>) -> Self {
        Self { bench, prelude: Vec::new(), new_settings: Vec::new() }
    }

    /// The rows that the caller may read. `by_user` adds the user where rows are personal.
    pub fn readable(&mut self, table: usize, by_user: bool) -> Sql {
        self.rows_of(table, by_user, true, &sql!(""), 0).unwrap_or(sql!("false"))
    }

    /// The same, without rows that others have shared or made public.
    pub fn writable(&mut self, table: usize, by_user: bool) -> Sql {
        self.rows_of(table, by_user, false, &sql!(""), 0).unwrap_or(sql!("false"))
    }

    pub fn rows_of(&mut self, table: usize, by_user: bool, open: bool, alias: &Sql, depth: usize) -> Option<Sql> {
        let (catalog, model) = (self.bench.catalog, self.bench.model);
        let (relation, ownership) = (&catalog.relations[table], &model.ownership[table]);
        let tenant = ownership.main(Level::Tenant, relation).map(|slot| self.holds(table, slot, alias, 0));
        let wants_user = tenant.is_none() || by_user && ownership.is_personal;
        let user = ownership
            .main(Level::User, relation)
            .filter(|_| wants_user && (ownership.is_personal || ownership.parents.is_empty()));
        // An assignee or a recipient, whom the table's policies name too, has a part in the row.
        let is_a_party =
            |slot: &&Slot| open && user.is_some() && slot.is_guarded && Some(slot.column) != user.map(|own| own.column);
        let parties = user.into_iter().chain(ownership.at(Level::User).filter(is_a_party));
        let parties: Vec<Sql> = parties.map(|slot| self.holds(table, slot, alias, 0)).collect();
        let user =
            user.map(|_| if parties.len() > 1 { sql!("({})", Sql::join(parties, " OR ")) } else { parties[0].clone() });
        // The parent matters too where it is all that ties a row to its tenant.
        let parent = ownership
            .parents
            .first()
            .filter(|_| depth < DEEPEST && (tenant.is_none() || wants_user && user.is_none()))
            .and_then(|&key| self.parent_is_theirs(table, key, by_user, open, alias, depth));
        let or_open = |condition: Sql, least: Exposure| match self.says_open(table, alias, least).filter(|_| open) {
            Some(says) => sql!("({} OR {})", condition, says),
            None => condition,
        };
        let all: Vec<Sql> =
            tenant.into_iter().chain(parent).chain(user.map(|user| or_open(user, Exposure::Shared))).collect();
        (!all.is_empty()).then(|| or_open(Sql::join(all, " AND "), Exposure::Public))
    }

    /// Whether the row that one of a table's foreign keys refers to is the caller's.
    pub fn parent_is_theirs(
        &mut self,
        table: usize,
        key: usize,
        by_user: bool,
        open: bool,
        alias: &Sql,
        depth: usize,
    ) -> Option<Sql> {
        let (catalog, relation) = (self.bench.catalog, &self.bench.catalog.relations[table]);
        let (key, inner) = (&relation.foreign_keys[key], ident(&format!("parent_{}", depth + 1)));
        let target = catalog.root(catalog.position(key.target)?);
        let outer = if alias.as_str().is_empty() { sql!("{}.", ident(&relation.name)) } else { alias.clone() };
        // Read with the caller's rights, the parent would lead back here, or be closed to them.
        let needs_a_helper = self.bench.model.relation_reach[target].relations.contains(&table)
            || self.bench.select(&self.bench.role.name, target).is_none();
        if let ([from], [to], true) = (&key.columns[..], &key.target_columns[..], needs_a_helper) {
            let (parent, theirs) =
                (&catalog.relations[target], self.rows_of(target, by_user, open, &sql!("{}.", inner), depth + 1)?);
            let query = sql!("SELECT {}.{}::text FROM {} AS {} WHERE {}", inner, ident(to), parent.sql, inner, theirs);
            let name = format!("{}_{}", if open { "readable" } else { "writable" }, parent.name);
            let helper = self.helper(&name, sql!(""), sql!("SETOF text"), query);
            return Some(sql!("{}::text IN (SELECT {}())", key.value_in(sql!("{}{}", outer, ident(from))), helper));
        }
        let joins = key.columns.iter().zip(&key.target_columns).map(|(from, to)| {
            let cast = if key.is_implied { sql!("::text") } else { sql!("") };
            sql!("{}.{}{} = {}{}", inner, ident(to), cast, key.value_in(sql!("{}{}", outer, ident(from))), cast)
        });
        let (joins, theirs) =
            (Sql::join(joins, " AND "), self.rows_of(target, by_user, open, &sql!("{}.", inner), depth + 1)?);
        Some(sql!("EXISTS (SELECT FROM {} AS {} WHERE {} AND {})", catalog.relations[target].sql, inner, joins, theirs))
    }

    /// Defines a function that reads with its owner's rights, so that no policy recurses into its own table.
    pub fn helper(&mut self, name: &str, parameters: Sql, returns: Sql, query: Sql) -> Sql {
        let name = sql!("{}.{}", ident(HELPERS), ident(&name.to_lowercase()));
        self.prelude.extend([
            sql!("CREATE SCHEMA IF NOT EXISTS {}", ident(HELPERS)),
            sql!(
                "CREATE OR REPLACE FUNCTION {}({}) RETURNS {}\n    \
                 LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp\nBEGIN ATOMIC\n    \
                     {};\nEND",
                name,
                parameters,
                returns,
                query
            ),
            sql!("GRANT EXECUTE ON FUNCTION {}({}) TO PUBLIC", name, parameters),
        ]);
        name
    }

    pub fn into_fix(self, advice: &str, statements: impl IntoIterator<Item = Sql>) -> Fix {
        let mut advice = advice.to_owned();
        if !self.new_settings.is_empty() {
            let settings = self.new_settings.join(" and ");
            advice += &format!(
                " The application must then set {settings} in each transaction, with set_config(name, value, true)."
            );
        }
        Fix::new(advice, self.prelude.into_iter().chain(statements))
    }

    /// Whether a row's own columns say that it is at least this open.
    pub fn says_open(&self, table: usize, alias: &Sql, least: Exposure) -> Option<Sql> {
        if self.bench.model.ownership[table].is_open {
            return Some(sql!("true"));
        }
        let relation = &self.bench.catalog.relations[table];
        let each = self.bench.model.branches[table]
            .iter()
            .filter(|branch| branch.path.is_empty() && !relation.columns[branch.column].r#type.is_array)
            .filter_map(|branch| {
                let is_open = |value: &&str| branch.exposure(&BranchValue::Is(value.to_string())) >= Some(least);
                let values: Vec<Sql> = branch.constants().filter(is_open).map(literal).collect();
                (!values.is_empty())
                    .then(|| sql!("{}{} IN ({})", alias, relation.columns[branch.column].sql, Sql::join(values, ", ")))
            });
        Some(Sql::join(each, " OR ")).filter(|condition| !condition.as_str().is_empty())
    }

    /// Whether a slot holds the caller's value of its key.
    pub fn holds(&mut self, table: usize, slot: &Slot, alias: &Sql, depth: usize) -> Sql {
        let kind = &self.bench.catalog.relations[table].columns[slot.column].r#type;
        self.is_theirs(self.bench.slot_value(table, slot, alias), kind, slot, depth)
    }

    /// The same for any value. `slot` gives its key and its form.
    pub fn is_theirs(&mut self, held: Sql, kind: &Type, slot: &Slot, depth: usize) -> Sql {
        let (model, key) = (self.bench.model, &self.bench.model.keys[slot.key]);
        let is_typed = slot.path.is_empty() && !kind.is_text() && !kind.is_array;
        let typed = |text: Sql| match () {
            _ if !slot.prefix.is_empty() => sql!("{} || {}", literal(&slot.prefix), text),
            _ if is_typed && !(text.as_str() == UID && kind.base == "uuid") => sql!("{}::{}", text, kind.sql),
            _ if !is_typed && text.as_str() == UID => sql!("{}::text", text),
            _ => text,
        };
        let equals = |value: Sql| {
            if kind.is_array { sql!("{} = ANY ({}::text[])", value, held) } else { sql!("{} = {}", held, value) }
        };

        let is_trusted = |source: &&Source| !source.is_editable;
        let is_alike = |source: &&Source| {
            source.key.is_some_and(|other| {
                model.keys[other].level == key.level
                    && (model.keys[other].family == key.family || model.keys[other].columns.is_empty())
            })
        };
        let own = model.sources.iter().filter(is_trusted).find(|source| source.key == Some(slot.key));
        if let Some(role) = &key.of_role {
            return equals(typed(sql!("({})::text", role)));
        }
        if let Some(source) = own.or_else(|| model.sources.iter().filter(is_trusted).find(is_alike)) {
            let text = self.text_of(source);
            return match source.list {
                Some(ListForm::Json) => sql!("{}::jsonb ? {}::text", text, held),
                Some(ListForm::Array) => sql!("{}::text = ANY ({}::text[])", held, text),
                None if source.carrier.name().is_some_and(|name| name.ends_with("ids")) => {
                    sql!("{}::text = ANY (string_to_array({}, ','))", held, text)
                }
                None => equals(typed(text)),
            };
        }
        match self.lookup(slot.key, depth) {
            Some(function) => sql!("{}::text IN (SELECT {}())", held, function),
            None => {
                let name = if key.level == Level::Tenant { "app.tenant_id" } else { "app.user_id" };
                self.new_settings.extend((!self.new_settings.contains(&name)).then_some(name));
                equals(typed(sql!("nullif(current_setting({}, true), '')", literal(name))))
            }
        }
    }

    fn text_of(&self, source: &Source) -> Sql {
        let setting = |name: &String| sql!("nullif(current_setting({}, true), '')", literal(name));
        match (&source.carrier, &self.bench.model.seal) {
            (carrier, _)
                if self.bench.api.is_some()
                    && carrier.name().is_some_and(|own| own == "sub" || own.ends_with(".sub")) =>
            {
                Sql::verbatim(UID)
            }
            (Carrier::Setting(name), _) => setting(name),
            (Carrier::Claim(name, path), seal) => {
                let claims = seal
                    .as_ref()
                    .map_or_else(|| sql!("{}::jsonb", setting(name)), |seal| sql!("{}.claims()", seal.schema));
                let (last, outer) = (path.last().map_or("", String::as_str), &path[..path.len().saturating_sub(1)]);
                sql!(
                    "(SELECT {} ->> {})",
                    outer.iter().fold(claims, |json, key| sql!("{} -> {}", json, literal(key))),
                    literal(last)
                )
            }
            (Carrier::Role, _) => sql!("current_user::text"),
        }
    }

    /// A function that looks up the caller's values of a key in a membership table.
    fn lookup(&mut self, key: usize, depth: usize) -> Option<Sql> {
        let (catalog, model) = (self.bench.catalog, self.bench.model);
        let is_stated = |other: usize| {
            model.sources.iter().any(|source| source.key == Some(other)) || model.keys[other].of_role.is_some()
        };
        let pairs =
            self.bench
                .world
                .order
                .iter()
                .filter(|&&table| model.ownership[table].is_directory && !model.ownership[table].is_invitation)
                .filter_map(|&table| {
                    let slots = &model.ownership[table].slots;
                    let by = slots.iter().filter(|slot| {
                        slot.key != key
                            && slot.level >= model.keys[key].level
                            && model.keys[slot.key].family != Family::Email
                    });
                    let by = by.filter(|slot| is_stated(slot.key) || slot.level > model.keys[key].level).min_by_key(
                        |slot| (!is_stated(slot.key), !names::names_the_owner(slot.name(&catalog.relations[table]))),
                    )?;
                    Some((table, slots.iter().find(|slot| slot.key == key)?, by))
                });
        let is_used = |table: usize| model.guarded_by(table).next().is_some();
        let (table, wanted, by) =
            pairs.filter(|_| depth < DEEPEST && !model.sources.is_empty()).min_by_key(|(table, wanted, _)| {
                (
                    !model.ownership[*table].is_membership,
                    !is_used(*table),
                    wanted.level == Level::Tenant && model.ownership[*table].is_root,
                )
            })?;
        let (relation, mine) = (&catalog.relations[table], self.holds(table, by, &sql!(""), depth + 1));
        let endings = lifecycle::endings(relation, &model.branches[table], Grant::Membership)
            .into_iter()
            .filter(|own| own.is_sure);
        let in_force = endings.map(|ending| {
            let (column, value) =
                (&relation.columns[ending.changes[0].0], ending.changes[0].1.as_deref().unwrap_or_default());
            match column.r#type.category {
                'D' => sql!("({name} IS NULL OR {name} > now())", name = column.sql),
                _ => sql!("{} IS DISTINCT FROM {}", column.sql, literal(value)),
            }
        });
        let (found, conditions) =
            (self.bench.slot_value(table, wanted, &sql!("")), Sql::join([mine].into_iter().chain(in_force), " AND "));
        let query = sql!("SELECT {}::text FROM {} WHERE {}", found, relation.sql, conditions);
        Some(self.helper(
            &format!("my_{}_of_{}", wanted.name(relation), relation.name),
            sql!(""),
            sql!("SETOF text"),
            query,
        ))
    }
}
