use std::collections::BTreeSet;

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};

use super::guard::Guard;
use super::{Fix, NEW_ROLE};
use crate::catalog::{ForeignKey, Kind, Role};
use crate::infer::Level;
use crate::infer::names::Exposure;
use crate::probe::{Bench, Caller, Probe, Situation, Step};

/// The grantees through which a role holds a privilege.
fn holders(grantees: &[String], owner: &str, role: &Role) -> Option<Sql> {
    let through = grantees.iter().filter(|grantee| *grantee != owner && role.is_among(std::slice::from_ref(grantee)));
    let names: Vec<Sql> =
        through.map(|grantee| if grantee == "public" { sql!("PUBLIC") } else { ident(grantee) }).collect();
    (!names.is_empty()).then(|| Sql::join(names, ", "))
}

fn clause(command: char, condition: &Sql) -> (&'static str, Sql) {
    match command {
        'r' => ("select", sql!("USING ({})", condition)),
        'a' => ("insert", sql!("WITH CHECK ({})", condition)),
        'w' => ("update", sql!("USING ({})", condition)),
        _ => ("delete", sql!("USING ({})", condition)),
    }
}

impl Guard<'_> {
    fn into_fix(self, advice: &str, statements: impl IntoIterator<Item = Sql>) -> Fix {
        let mut advice = advice.to_owned();
        if !self.new_settings.is_empty() {
            advice += &format!(
                " The application must then set {} in each transaction, with set_config(name, value, true).",
                self.new_settings.join(" and ")
            );
        }
        Fix::new(advice, self.prelude.into_iter().chain(statements))
    }
}

impl Bench<'_> {
    /// Whom a new policy is for. Where each tenant is a role, the one under test stands for them all.
    fn audience(&self, role: &str) -> Sql {
        match role {
            _ if self.model.identifies_by_role() => sql!("PUBLIC"),
            "postgres" => ident(NEW_ROLE),
            _ => ident(role),
        }
    }

    /// A role for an application that connects as the superuser, with the rights over data that it had.
    fn fix_superuser(&self) -> Fix {
        let (role, relations) = (ident(NEW_ROLE), self.catalog.relations.iter());
        let is_platforms = |schema: &&String| self.copy.is_supabase && ["auth", "storage"].contains(&schema.as_str());
        let schemas: BTreeSet<_> = relations.map(|own| &own.schema).filter(|schema| !is_platforms(schema)).collect();
        let grants = schemas.into_iter().map(|schema| ident(schema)).flat_map(|schema| {
            [
                sql!("GRANT USAGE ON SCHEMA {} TO {}", schema, role),
                sql!("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {} TO {}", schema, role),
                sql!("GRANT USAGE ON ALL SEQUENCES IN SCHEMA {} TO {}", schema, role),
            ]
        });
        let advice = format!(
            "Keep postgres for migrations. The application must connect as {NEW_ROLE}, once it has a password."
        );
        Fix::new(advice, [sql!("CREATE ROLE {} LOGIN", role)].into_iter().chain(grants))
    }

    /// A role that policies bind, and policies for each table that has an owner.
    pub fn fix_everything(&self, tables: &[usize]) -> Fix {
        let mut fix = if self.role.bypasses_rls { self.fix_exempt(self.role) } else { Fix::default() };
        for &table in tables.iter().filter(|&&table| self.model.ownership[table].is_owned()) {
            let protection = self.fix_protect(table);
            let duty = protection.duty();
            fix.advice.extend(duty.filter(|duty| !fix.advice.contains(duty)).map(|duty| format!(" {duty}")));
            fix.extend(protection);
        }
        Fix { advice: format!("Give each table a policy. {}", fix.advice.trim()), ..fix }
    }

    pub fn fix_exempt(&self, role: &Role) -> Fix {
        if role.name == "postgres" && self.login.name == role.name {
            return self.fix_superuser();
        }
        if role.name == "postgres" || !role.bypasses_rls {
            return Fix::advice(format!(
                "Connect as a role of the application's own, not as {}, and grant it only SELECT, INSERT, UPDATE and DELETE.",
                role.name
            ));
        }
        let demote = sql!("ALTER ROLE {} NOSUPERUSER NOBYPASSRLS", ident(&role.name));
        // A superuser needed no grants.
        let is_superuser = self.copy.superusers.contains(&role.name);
        let tables = self
            .catalog
            .tables()
            .filter(|(_, table)| is_superuser && table.rls && holders(&table.grantees, &table.owner, role).is_none());
        let grants = tables
            .map(|(_, table)| sql!("GRANT SELECT, INSERT, UPDATE, DELETE ON {} TO {}", table.sql, ident(&role.name)));
        Fix::new(
            "Take the exemption away, and let migrations and jobs use a role of their own.",
            [demote].into_iter().chain(grants),
        )
    }

    pub fn fix_reachable_role(&self, role: &Role) -> Fix {
        if role.name == self.login.name {
            return self.fix_exempt(role);
        }
        // The last link of each chain, so that the roles before it keep what they give.
        let members = self.catalog.roles.iter().filter(|member| {
            member.member_of.contains(&role.name)
                && (member.name == self.login.name || self.login.can_become.contains(&member.name))
        });
        Fix::new(
            "Revoke the membership, and give whatever needs that role a login of its own.",
            members.map(|member| sql!("REVOKE {} FROM {}", ident(&role.name), ident(&member.name))),
        )
    }

    pub fn fix_force(&self, table: usize) -> Fix {
        Fix::new(
            "Force row-level security. Better still, let another role own the table.",
            [sql!("ALTER TABLE {} FORCE ROW LEVEL SECURITY", self.catalog.relations[table].sql)],
        )
    }

    pub fn fix_enable(&self, table: usize) -> Fix {
        let relation = &self.catalog.relations[table];
        let force = if self.role.owns(relation) { sql!(", FORCE ROW LEVEL SECURITY") } else { sql!("") };
        Fix::new(
            "Enable row-level security.",
            [sql!("ALTER TABLE {} ENABLE ROW LEVEL SECURITY{}", relation.sql, force)],
        )
    }

    /// Policies for a table that has none.
    pub fn fix_protect(&self, table: usize) -> Fix {
        let (mut guard, name, audience) =
            (Guard::new(self), &self.catalog.relations[table].sql, self.audience(&self.role.name));
        let (own, readable) = (guard.writable(table, true), guard.readable(table, true));
        let mut statements = self.fix_enable(table).statements;
        statements.push(sql!("CREATE POLICY own_rows ON {} TO {}\n    USING ({})", name, audience, own));
        statements.extend((own != readable).then(|| {
            sql!("CREATE POLICY shared_rows ON {} FOR SELECT TO {}\n    USING ({})", name, audience, readable)
        }));
        guard.into_fix("Enable row-level security, with a policy that admits only the caller's rows. Any other role that needs the table will need a policy too.", statements)
    }

    /// A restrictive policy is ANDed with the others, so it closes the hole and keeps what they meant.
    /// With a `bucket`, it leaves the other buckets of Supabase's storage alone.
    pub fn fix_guard(&self, table: usize, caller: &Caller, command: char, by_user: bool, bucket: Option<&str>) -> Fix {
        let (mut guard, name, root) = (Guard::new(self), &self.catalog.relations[table].sql, self.catalog.root(table));
        let is_anonymous = caller.situation == Situation::Anonymous;
        let condition = match command {
            'r' if is_anonymous => guard.says_open(root, &sql!(""), Exposure::Public).unwrap_or(sql!("false")),
            _ if is_anonymous => sql!("false"),
            'r' => guard.readable(root, by_user),
            _ => guard.writable(root, by_user),
        };
        let in_bucket = |bucket| sql!("bucket_id IS DISTINCT FROM {} OR ({})", literal(bucket), condition);
        let (verb, clause) = clause(command, &bucket.map_or(condition.clone(), in_bucket));
        let (whose, place) = (if by_user { "user_" } else { "" }, bucket.map(|bucket| format!("_{bucket}")));
        let policy =
            ident(&format!("{}_only_own_{whose}{verb}{}", caller.role, place.unwrap_or_default()).to_lowercase());
        let audience = if is_anonymous { ident(&caller.role) } else { self.audience(&caller.role) };
        let create = sql!(
            "DROP POLICY IF EXISTS {policy} ON {table};\nCREATE POLICY {policy} ON {table} AS RESTRICTIVE FOR {verb} TO {audience}\n    {clause}",
            policy = policy,
            table = name,
            verb = Sql::verbatim(verb.to_uppercase()),
            audience = audience,
            clause = clause
        );
        guard.into_fix("Correct the policy. Until then, this restrictive one holds every policy of the table to the caller's rows.", [create])
    }

    pub fn fix_self_grant(&self, table: usize, role: &Role, probe: &Probe) -> Fix {
        let (relation, caller) = (&self.catalog.relations[table], &self.callers[0]);
        let Some(Step::Try(update)) = probe.steps.first().filter(|_| probe.command == 'w') else {
            return self.fix_guard(table, caller, 'a', true, None);
        };
        let is_set = |column: &Sql| update.as_str().contains(&format!(" {column} = "));
        let kept = relation.columns.iter().filter(|column| {
            !is_set(&column.sql) && self.grants(&role.name, table).update.contains(&column.name) && !column.is_generated
        });
        let (kept, mut fix) = (
            Sql::join(kept.map(|column| column.sql.clone()), ", "),
            self.fix_revoke_command(table, role, sql!("UPDATE")),
        );
        fix.extend(Fix::new(
            "",
            (!kept.as_str().is_empty())
                .then(|| sql!("GRANT UPDATE ({}) ON {} TO {}", kept, relation.sql, ident(&role.name))),
        ));
        Fix { advice: "Grant UPDATE only on the columns that decide nobody's access.".into(), ..fix }
    }

    pub fn fix_revoke_command(&self, relation: usize, role: &Role, privileges: Sql) -> Fix {
        let relation = &self.catalog.relations[relation];
        let revoke = holders(&relation.grantees, &relation.owner, role)
            .map(|from| sql!("REVOKE {} ON {} FROM {}", privileges, relation.sql, from));
        Fix::new(format!("Revoke {privileges} on it."), revoke)
    }

    pub fn fix_revoke(&self, relation: usize, role: &Role) -> Fix {
        let advice = match self.catalog.relations[relation].kind {
            Kind::Table => "Revoke the role's access to it.",
            _ => {
                "Revoke the role's access. If it needs these rows, offer them through a view that filters by the caller."
            }
        };
        Fix { advice: advice.into(), ..self.fix_revoke_command(relation, role, sql!("ALL")) }
    }

    pub fn fix_revoke_reading(&self, table: usize, role: &Role) -> Fix {
        self.fix_revoke_command(table, role, sql!("SELECT, UPDATE, DELETE"))
    }

    pub fn fix_truncate(&self, tables: &[usize], role: &Role) -> Fix {
        Fix::new(
            "Revoke TRUNCATE, and grant by name instead of with GRANT ALL.",
            tables.iter().flat_map(|&table| self.fix_revoke_command(table, role, sql!("TRUNCATE")).statements),
        )
    }

    /// What the caller needs to read `tables` with its own rights, and no more than its own rows.
    fn with_own_rights(&self, tables: impl Iterator<Item = usize>, role: &str) -> Fix {
        let mut fix = Fix::default();
        for table in tables.filter(|&table| self.select(role, table).is_none()) {
            let relation = &self.catalog.relations[table];
            let has_policy = relation.rls
                && self.catalog.role(role).is_some_and(|role| relation.policies_for(role, 'r').next().is_some());
            if relation.kind == Kind::Table && self.model.ownership[table].is_owned() && !has_policy {
                fix.extend(self.fix_protect(table));
            }
            fix.extend(Fix::new(
                "",
                (relation.kind != Kind::MaterializedView)
                    .then(|| sql!("GRANT SELECT ON {} TO {}", relation.sql, ident(role))),
            ));
        }
        fix
    }

    /// The grant that keeps a view of one protected table writable.
    fn writes_through(&self, view: usize, role: &str) -> Option<Sql> {
        let mut tables = self.model.relation_reach[view].relations.iter().filter(|&&table| table != view);
        let table = *tables.next().filter(|&&table| tables.next().is_none() && self.catalog.relations[table].rls)?;
        let writes = |relation: usize| {
            let grants = self.grants(role, relation);
            [!grants.insert.is_empty(), !grants.update.is_empty(), grants.delete]
        };
        let commands = [sql!("INSERT"), sql!("UPDATE"), sql!("DELETE")]
            .into_iter()
            .zip(writes(view).into_iter().zip(writes(table)));
        let missing = Sql::join(commands.filter(|(_, (had, has))| *had && !has).map(|(command, _)| command), ", ");
        (!missing.as_str().is_empty())
            .then(|| sql!("GRANT {} ON {} TO {}", missing, self.catalog.relations[table].sql, ident(role)))
    }

    pub fn fix_view(&self, view: usize, caller: &Caller) -> Fix {
        let invoker = sql!("ALTER VIEW {} SET (security_invoker = true)", self.catalog.relations[view].sql);
        let mut fix = Fix::new(
            "Make it a security_invoker view. CREATE OR REPLACE VIEW drops that option, so repeat it there.",
            [invoker],
        );
        if caller.situation != Situation::Anonymous {
            fix.extend(self.with_own_rights(self.model.relation_reach[view].relations.iter().copied(), &caller.role));
            fix.extend(Fix::new("", self.writes_through(view, &caller.role)));
        }
        fix
    }

    pub fn fix_uncallable(&self, at: usize, caller: &Caller) -> Fix {
        let function = &self.catalog.functions[at];
        let revoke = holders(&function.grantees, &function.owner, self.role_of(caller))
            .map(|from| sql!("REVOKE EXECUTE ON ROUTINE {} FROM {}", function.signature, from));
        let keeps = caller.role != self.role.name && self.rights[&self.role.name].functions.contains(&function.oid);
        let keep = keeps.then(|| sql!("GRANT EXECUTE ON ROUTINE {} TO {}", function.signature, ident(&self.role.name)));
        Fix::new(format!("Revoke EXECUTE from {}.", caller.role), revoke.into_iter().chain(keep))
    }

    pub fn fix_function(&self, at: usize, caller: &Caller) -> Fix {
        let function = &self.catalog.functions[at];
        // No policy holds TRUNCATE, whoever runs it.
        let truncates = function.body.to_lowercase().contains("truncate ");
        if !function.is_definer || caller.situation == Situation::Anonymous || truncates {
            return self.fix_uncallable(at, caller);
        }
        let mut fix = Fix::new(
            "Make it SECURITY INVOKER, so that the caller's policies apply.",
            [sql!("ALTER ROUTINE {} SECURITY INVOKER", function.signature)],
        );
        fix.extend(self.with_own_rights(self.model.function_reach[at].relations.iter().copied(), &caller.role));
        fix
    }

    /// Adds the tenant to a foreign key.
    pub fn fix_reference(&self, child: usize, key: &ForeignKey, parent: usize) -> Fix {
        let tenant = |table: usize| {
            let relation = &self.catalog.relations[table];
            self.model.ownership[table]
                .main(Level::Tenant, relation)
                .filter(|slot| slot.path.is_empty())
                .map(|slot| relation.columns[slot.column].sql.clone())
        };
        let (table, target) = (&self.catalog.relations[child].sql, &self.catalog.relations[parent].sql);
        let list = |first: Sql, rest: &[String]| {
            Sql::join([first].into_iter().chain(rest.iter().map(|name| ident(name))), ", ")
        };
        let statements = tenant(child).zip(tenant(parent)).map(|(from, to)| {
            let (from, to) = (list(from, &key.columns), list(to, &key.target_columns));
            [
                sql!(
                    "CREATE UNIQUE INDEX IF NOT EXISTS {} ON {} ({})",
                    ident(&format!("{}_with_tenant", key.name)),
                    target,
                    to
                ),
                // The first key still cascades. This one only checks, after it.
                sql!("ALTER TABLE {} ADD FOREIGN KEY ({}) REFERENCES {} ({})", table, from, target, to),
            ]
        });
        Fix::new("Put the tenant in the foreign key.", statements.into_iter().flatten())
    }

    pub fn fix_empty_owner(&self, table: usize, columns: &[usize]) -> Fix {
        let relation = &self.catalog.relations[table];
        let forbid =
            |&column: &usize| sql!("ALTER TABLE {} ADD CHECK ({} <> '')", relation.sql, relation.columns[column].sql);
        Fix::new(
            "Forbid an empty owner. Rows that have one must be given to someone, or deleted, first.",
            columns.iter().map(forbid),
        )
    }
}
