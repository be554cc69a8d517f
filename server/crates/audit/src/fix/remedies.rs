//! The fixes that need no choosing.

use std::collections::BTreeSet;

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident};

use super::guard::Guard;
use super::{Fix, NEW_ROLE};
use crate::catalog::{self, ForeignKey, Kind, Role};
use crate::infer::Level;
use crate::probe::{Bench, Caller};

/// The grantees through which a role holds a privilege.
pub(super) fn holders(grantees: &[String], owner: &str, role: &Role) -> Option<Sql> {
    let through = grantees.iter().filter(|grantee| *grantee != owner && role.is_among(std::slice::from_ref(grantee)));
    Some(catalog::grantees(through)).filter(|names| !names.as_str().is_empty())
}

impl Bench<'_> {
    /// Whom a new policy is for. Where each tenant is a role, the one under test stands for them all.
    pub(super) fn audience(&self, role: &str) -> Sql {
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
            let protection = self.fix_protect(table, true, None);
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
                "Connect as a role of the application's own, not as {}, and grant it only SELECT, INSERT, UPDATE and \
                 DELETE.",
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

    /// Policies for a table that has none. `reading` replaces the condition for what others have shared.
    pub fn fix_protect(&self, table: usize, by_user: bool, reading: Option<Sql>) -> Fix {
        let (mut guard, relation, ownership) =
            (Guard::new(self), &self.catalog.relations[table], &self.model.ownership[table]);
        let (name, audience) = (&relation.sql, self.audience(&self.role.name));
        let own = guard.writable(table, by_user);
        let readable = reading.unwrap_or_else(|| guard.readable(table, by_user));
        let mut statements = self.fix_enable(table).statements;
        statements.push(sql!("CREATE POLICY own_rows ON {} TO {}\n    USING ({})", name, audience, own));
        if own != readable {
            statements.push(sql!("CREATE POLICY shared_rows ON {} FOR SELECT\n    USING ({})", name, readable));
        }
        // Nobody is a member of a tenant before it exists.
        if ownership.at(Level::Tenant).any(|slot| relation.is_keyed_by(slot.name(relation)))
            && !self.grants(&self.role.name, table).insert.is_empty()
        {
            statements.push(sql!(
                "CREATE POLICY new_tenants ON {} FOR INSERT TO {}\n    WITH CHECK (true)",
                name,
                audience
            ));
        }
        let advice = "Enable row-level security, with a policy that admits only the caller's rows. Any other role \
            that needs \
                      the table will need a policy too.";
        guard.into_fix(advice, statements)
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
                "Revoke the role's access. If it needs these rows, offer them through a view that filters by the \
                 caller."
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

    pub fn fix_uncallable(&self, at: usize, caller: &Caller) -> Fix {
        let function = &self.catalog.functions[at];
        let revoke = holders(&function.grantees, &function.owner, self.role_of(caller))
            .map(|from| sql!("REVOKE EXECUTE ON ROUTINE {} FROM {}", function.signature, from));
        // The server's own roles had it through PUBLIC too.
        let is_a_server =
            |role: &&Role| role.bypasses_rls && !self.copy.superusers.contains(&role.name) && role.name != caller.role;
        let others =
            self.catalog.roles.iter().filter(is_a_server).chain((caller.role != self.role.name).then_some(self.role));
        let losing = others.filter(|role| role.is_among(&function.grantees) && !function.grantees.contains(&role.name));
        let keep = losing.map(|role| sql!("GRANT EXECUTE ON ROUTINE {} TO {}", function.signature, ident(&role.name)));
        Fix::new(format!("Revoke EXECUTE from {}.", caller.role), revoke.into_iter().chain(keep))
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
