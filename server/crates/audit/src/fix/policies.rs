//! The ways to repair one faulty policy, the gentlest first. No other policy is touched, so what those give stays.

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};

use super::guard::Guard;
use super::{Candidate, PolicyFault};
use crate::buckets;
use crate::catalog::{Policy, Relation, grantees};
use crate::infer::names::{self, Exposure};
use crate::infer::{Level, Ownership};
use crate::parsed::Parsed;
use crate::plant::Value;
use crate::probe::{Bench, Caller, Situation};

pub struct Repairs<'a> {
    pub bench: &'a Bench<'a>,
    pub fault: &'a PolicyFault,
    /// As it is now, which an earlier fix may have changed.
    pub policy: &'a Policy,
    pub caller: &'a Caller,
    /// The one that leaked.
    pub command: char,
}

fn parsed(condition: &Sql) -> Parsed {
    condition.to_string().into()
}

fn both(old: &Parsed, more: &Sql) -> Parsed {
    parsed(&if &**old == "true" { more.clone() } else { sql!("{} AND {}", Sql::verbatim(&**old), bracketed(more)) })
}

fn bracketed(condition: &Sql) -> Sql {
    let is_a_choice =
        arena_sql::expression(condition.as_str()).binary().is_some_and(|(_, operator, _)| operator == "or");
    if is_a_choice { sql!("({})", condition) } else { condition.clone() }
}

impl<'a> Repairs<'a> {
    fn relation(&self) -> &'a Relation {
        &self.bench.catalog.relations[self.fault.table]
    }

    fn root(&self) -> usize {
        self.bench.catalog.root(self.fault.table)
    }

    fn ownership(&self) -> &'a Ownership {
        &self.bench.model.ownership[self.root()]
    }

    /// The copy has one table for each bucket, and the original has one policy for all that it names.
    fn is_shared_with_other_buckets(&self) -> bool {
        self.relation().bucket.is_some() && buckets::named_by(self.policy).len() != 1
    }

    pub fn candidates(&self) -> Vec<Candidate> {
        if !self.fault.gains_by.is_empty() {
            return self.against_gains();
        }
        let drop = sql!("DROP POLICY {} ON {}", ident(&self.policy.name), self.relation().sql);
        let dropped = Guard::new(self.bench)
            .into_fix("Drop the policy. The table's others give everyone what is theirs.", [drop]);
        let mut all = Vec::from_iter((!self.is_shared_with_other_buckets()).then(|| dropped.into()));
        all.extend(self.for_signed_in_users());
        all.extend(self.without_a_branch());
        let (mut guards, borrowed): (Vec<_>, Vec<_>) = (self.with_a_guard(), self.with_a_siblings_condition());
        // A condition that the schema already has reads better than a new helper.
        let needs_a_helper = guards.iter().all(|own| own.fix.statements.len() > 2);
        guards.splice(if needs_a_helper { 0..0 } else { guards.len()..guards.len() }, borrowed);
        all.extend(guards);
        all
    }

    fn changed(&self, guard: Guard, advice: &str, new: Policy, more: Option<Sql>) -> Candidate {
        let (old, mut alter) =
            (self.policy, vec![sql!("ALTER POLICY {} ON {}", ident(&self.policy.name), self.relation().sql)]);
        alter.extend((new.roles != old.roles).then(|| sql!("TO {}", grantees(&new.roles))));
        for (clause, was, is) in [(sql!("USING"), &old.using, &new.using), (sql!("WITH CHECK"), &old.check, &new.check)]
        {
            alter.extend(
                is.as_deref()
                    .filter(|is| was.as_deref() != Some(is))
                    .map(|is| sql!("{} ({})", clause, Sql::verbatim(is))),
            );
        }
        let statements = [Sql::join(alter, "\n    ")].into_iter().chain(more);
        Candidate { policy: Some(new), ..guard.into_fix(advice, statements).into() }
    }

    fn for_signed_in_users(&self) -> Option<Candidate> {
        let is_open = self.caller.situation == Situation::Anonymous
            && self.bench.api.is_some()
            && !self.is_shared_with_other_buckets();
        let new = Policy { roles: vec![self.bench.role.name.clone()], ..self.policy.clone() };
        let applied = self.bench.role.is_among(&self.policy.roles);
        (is_open && applied)
            .then(|| self.changed(Guard::new(self.bench), "Let the policy apply only to signed-in users.", new, None))
    }

    /// Each `a OR b` in turn loses one side, wherever the policy has it.
    fn without_a_branch(&self) -> Vec<Candidate> {
        let choices = self
            .policy
            .conditions()
            .flat_map(|own| own.tree.walk())
            .filter(|node| node.binary().is_some_and(|(_, own, _)| own == "or"));
        let edits = choices.flat_map(|choice| [0, 2].map(|kept| (choice.text(), choice.children[kept].text())));
        let mut edits: Vec<(&str, &str)> = edits.filter(|_| !self.is_shared_with_other_buckets()).collect();
        edits.sort_by_key(|(whole, kept)| whole.len() - kept.len());
        edits.dedup();
        let edit = |(whole, kept): (&str, &str)| {
            let without = |own: &Option<Parsed>| own.as_ref().map(|own| Parsed::from(own.replace(whole, kept)));
            let new = Policy {
                using: without(&self.policy.using),
                check: without(&self.policy.check),
                ..self.policy.clone()
            };
            self.changed(
                Guard::new(self.bench),
                "Take out the part of the condition that admits other people's rows.",
                new,
                None,
            )
        };
        edits.into_iter().map(edit).collect()
    }

    fn in_this_bucket(&self, condition: Sql) -> Sql {
        match self.relation().bucket.as_ref().filter(|_| self.is_shared_with_other_buckets()) {
            Some(bucket) => sql!("bucket_id <> {} OR {}", literal(bucket), condition),
            None => condition,
        }
    }

    /// The policy, with `more` added to what it asks of old rows and of new ones.
    fn narrowed(&self, guard: Guard, more: Sql) -> Vec<Candidate> {
        let (old, more, advice) = (self.policy, self.in_this_bucket(more), "Let the policy ask whose the row is.");
        let narrow = |own: &Option<Parsed>| own.as_ref().map(|own| both(own, &more));
        let mut all = Vec::new();
        if self.command != 'r' && "w*".contains(old.command) {
            let check = narrow(&old.check).or(narrow(&old.using));
            all.push(self.changed(guard.clone(), advice, Policy { check, ..old.clone() }, None));
        }
        let new = Policy { using: narrow(&old.using), check: narrow(&old.check), ..old.clone() };
        all.push(self.changed(guard.clone(), advice, new.clone(), None));
        if old.command == '*' && self.command != 'r' && old.using.is_some() {
            let reading = Policy { name: format!("{}_read", old.name), command: 'r', check: None, ..old.clone() };
            all.push(self.changed(guard, advice, new, Some(reading.create(&self.relation().sql))));
        }
        all
    }

    fn with_a_guard(&self) -> Vec<Candidate> {
        let (bench, root) = (self.bench, self.root());
        let guarded = |by_user: bool| {
            let mut guard = Guard::new(bench);
            let condition = match self.command {
                'r' if self.policy.roles == [self.caller.role.clone()] && self.caller.actor.is_none() => {
                    guard.says_open(root, &sql!(""), Exposure::Public).unwrap_or(sql!("false"))
                }
                'r' => guard.readable(root, by_user),
                _ => guard.writable(root, by_user),
            };
            (guard, condition)
        };
        let (guard, condition) = guarded(self.fault.by_user);
        let mut all = self.narrowed(guard.clone(), condition.clone());
        // A form that visitors fill in makes rows that are nobody's.
        let (relation, ownership) = (self.relation(), self.ownership());
        let optional = ownership
            .main(Level::User, relation)
            .filter(|slot| !relation.columns[slot.column].required && self.command == 'a');
        all.extend(optional.into_iter().flat_map(|slot| {
            self.narrowed(guard.clone(), sql!("{} IS NULL OR {}", relation.columns[slot.column].sql, condition))
        }));
        // A row may be the caller's and hang from someone else's.
        let (mut guard, condition) = guarded(true);
        let parents: Vec<Sql> =
            ownership.parents.iter().filter_map(|&key| self.refers_to_their_own(&mut guard, key)).collect();
        if self.command != 'r' && !parents.is_empty() {
            all.extend(self.narrowed(guard.clone(), Sql::join(parents.clone(), " AND ")));
            all.extend(self.narrowed(guard, Sql::join([condition].into_iter().chain(parents), " AND ")));
        }
        all
    }

    fn refers_to_their_own(&self, guard: &mut Guard, key: usize) -> Option<Sql> {
        let (relation, theirs) = (self.relation(), guard.parent_is_theirs(self.root(), key, true, true, &sql!(""), 0)?);
        let optional = relation
            .positions(&relation.foreign_keys[key].columns)
            .into_iter()
            .find(|&at| !relation.columns[at].required);
        Some(optional.map_or(theirs.clone(), |at| sql!("({} IS NULL OR {})", relation.columns[at].sql, theirs)))
    }

    fn with_a_siblings_condition(&self) -> Vec<Candidate> {
        let is_sound = |other: &&Policy| {
            other.is_permissive && other.name != self.policy.name && !self.fault.others.contains(&other.name)
        };
        let siblings =
            self.relation().policies.iter().filter(is_sound).filter(|other| self.bench.role.is_among(&other.roles));
        let conditions = siblings.filter_map(|other| other.conditions().last()).filter(|own| &***own != "true");
        conditions.flat_map(|own| self.narrowed(Guard::new(self.bench), Sql::verbatim(&**own))).collect()
    }

    /// Conditions on new rows that rule out the values by which a caller gave themselves access.
    fn against_gains(&self) -> Vec<Candidate> {
        let (relation, ownership) = (self.relation(), self.ownership());
        let ways = [Self::own_references, Self::unchanged, Self::without_the_value];
        let mut ways = Vec::from(ways);
        ways.rotate_left(usize::from(ownership.is_directory && self.command == 'w'));
        let candidate = |way: fn(&Self, &mut Guard) -> Option<Sql>| {
            let mut guard = Guard::new(self.bench);
            let more = way(self, &mut guard)?;
            let check = self.policy.check.as_ref().or(self.policy.using.as_ref()).map(|own| both(own, &more));
            let columns: Vec<&str> = self.fault.gains_by.iter().map(|(at, _)| &*relation.columns[*at].name).collect();
            let advice = format!("Let the policy check {} in the rows that users write.", columns.join(" and "));
            let candidate = self.changed(guard, &advice, Policy { check, ..self.policy.clone() }, None);
            // Joining by oneself is the leak.
            Some(if self.command == 'a' && ownership.is_directory { candidate.closing() } else { candidate })
        };
        ways.into_iter().filter_map(candidate).collect()
    }

    fn is_chosen(&self, column: usize) -> bool {
        self.fault.gains_by.iter().any(|(own, _)| *own == column)
    }

    fn own_references(&self, guard: &mut Guard) -> Option<Sql> {
        let (catalog, relation, ownership, root) = (self.bench.catalog, self.relation(), self.ownership(), self.root());
        let mut all = Vec::new();
        for slot in ownership.slots.iter().filter(|slot| {
            self.is_chosen(slot.column) && (slot.level == Level::Tenant || self.fault.gains_by.len() == 1)
        }) {
            let (theirs, column) = (guard.holds(root, slot, &sql!(""), 0), &relation.columns[slot.column]);
            // Whoever founds a tenant adds themselves to it.
            let founder = catalog.references(root).filter(|(key, _)| key.columns == [column.name.clone()]).find_map(
                |(key, tenants)| {
                    let founder = self.bench.model.ownership[tenants].main(Level::User, &catalog.relations[tenants])?;
                    let (id, table) = (ident(&key.target_columns[0]), &catalog.relations[tenants]);
                    let query = sql!(
                        "SELECT {}::text FROM {} WHERE {}",
                        id,
                        table.sql,
                        guard.holds(tenants, founder, &sql!(""), 0)
                    );
                    Some(sql!(
                        "{}::text IN (SELECT {}())",
                        column.sql,
                        guard.helper(&format!("my_own_{}", table.name), sql!(""), sql!("SETOF text"), query)
                    ))
                },
            );
            let ways =
                [theirs].into_iter().chain(founder).chain((!column.required).then(|| sql!("{} IS NULL", column.sql)));
            all.push(sql!("({})", Sql::join(ways, " OR ")));
        }
        let is_turned = |key: &&usize| {
            relation.positions(&relation.foreign_keys[**key].columns).into_iter().any(|at| self.is_chosen(at))
        };
        all.extend(ownership.parents.iter().filter(is_turned).filter_map(|&key| self.refers_to_their_own(guard, key)));
        (!all.is_empty()).then(|| Sql::join(all, " AND "))
    }

    /// An application may send a column that it has not changed, so a grant on columns would break it.
    fn unchanged(&self, guard: &mut Guard) -> Option<Sql> {
        let (relation, key) = (self.relation(), self.relation().primary_key());
        let is_kept = |at: &usize| {
            self.is_chosen(*at) || self.ownership().is_directory && names::is_role(&relation.columns[*at].name)
        };
        let columns: Vec<_> = (0..relation.columns.len())
            .filter(|at| key.contains(at) || is_kept(at))
            .map(|at| &relation.columns[at])
            .collect();
        if self.command != 'w' || key.is_empty() {
            return None;
        }
        let same =
            (1usize..).zip(&columns).map(|(number, column)| sql!("{} IS NOT DISTINCT FROM ${}", column.sql, number));
        let query = sql!("SELECT EXISTS (SELECT FROM {} WHERE {})", relation.sql, Sql::join(same, " AND "));
        let kept: Vec<&str> =
            (0..relation.columns.len()).filter(is_kept).map(|at| &*relation.columns[at].name).collect();
        let types = Sql::join(columns.iter().map(|column| column.r#type.sql.clone()), ", ");
        let helper =
            guard.helper(&format!("same_{}_in_{}", kept.join("_"), relation.name), types, sql!("boolean"), query);
        Some(self.in_their_own_row(
            guard,
            sql!("{}({})", helper, Sql::join(columns.iter().map(|column| column.sql.clone()), ", ")),
        ))
    }

    fn without_the_value(&self, guard: &mut Guard) -> Option<Sql> {
        let (relation, branches) = (self.relation(), &self.bench.model.branches[self.root()]);
        let is_a_value = |(at, _): &&(usize, Value)| {
            branches.iter().any(|own| own.column == *at) || names::is_role(&relation.columns[*at].name)
        };
        let (column, value) = self.fault.gains_by.iter().find(is_a_value)?;
        let known = crate::infer::lifecycle::known_values(relation, branches, *column).into_iter();
        let others = known
            .filter(|own| names::is_privileged(own) && Value::Text(own.clone()) != *value)
            .map(|own| literal(&own));
        let list = Sql::join([value.sql()].into_iter().chain(others), ", ");
        Some(self.in_their_own_row(guard, sql!("({} IN ({})) IS NOT TRUE", relation.columns[*column].sql, list)))
    }

    /// The same policy may let an administrator give others their roles.
    fn in_their_own_row(&self, guard: &mut Guard, condition: Sql) -> Sql {
        let is_a_reference =
            self.ownership().slots.iter().any(|slot| self.is_chosen(slot.column)) || !self.ownership().is_directory;
        let has_a_choice = self.policy.conditions().any(|own| own.tree.has(&[arena_sql::Kind::OR_KW]));
        match self.ownership().main(Level::User, self.relation()).filter(|_| has_a_choice && !is_a_reference) {
            Some(user) => sql!("NOT ({}) OR {}", guard.holds(self.root(), user, &sql!(""), 0), condition),
            None => condition,
        }
    }
}
