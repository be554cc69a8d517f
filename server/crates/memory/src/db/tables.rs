use std::sync::Arc;

use anyhow::{Context, Result};
use arena_model::BadInput;
use arena_model::arena::{Posture, Target};
use arena_postgres::sql::{Sql, ident};
use arena_postgres::{Scratch, describe, sql};
use sqlx::{Connection, Executor, PgConnection};
use uuid::Uuid;

use super::{App, posture};
use crate::Setup;
use crate::oracle::Origin;

pub const HARDENED_SQL: &str = include_str!("../../../../../sql/hardened.sql");
const TABLE_SQL: &str = include_str!("../../../../../sql/arena/table.sql");
/// The hardened file's first section makes roles and a schema, which the scratch space already has.
const AFTER_ROLES: &str = "SET ROLE agent_memory_owner;";

/// One table for each target, holding the same rows.
pub struct Tables {
    pub app: Arc<App>,
    pub targets: Vec<Target>,
    pub posture: Posture,
    pub sealed_schema: Sql,
    names: [Sql; 3],
    pub(super) key: Vec<u8>,
}

impl Tables {
    /// Creates them empty: in the run's own schema, or in new ones named after `purpose`.
    pub async fn create(
        setup: &Setup,
        scratch: &Scratch,
        app: Arc<App>,
        owner: &mut PgConnection,
        targets: &[Target],
        purpose: Option<&str>,
    ) -> Result<Self> {
        let schema = match purpose {
            Some(purpose) => ident(&scratch.add_schema(purpose).await?),
            None => ident(&scratch.name()),
        };
        let app_role = ident(&scratch.app_role);
        let (unprotected, rls) = (sql!("{}.memories_unprotected", schema), sql!("{}.memories", schema));
        let create = |table| Sql::verbatim(TABLE_SQL).replace("{table}", table).replace("{app_role}", &app_role);
        let force = sql!("ALTER TABLE {} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", rls);
        owner.execute(Sql::join([create(&unprotected), create(&rls), force], ";")).await?;
        for (place, statement) in setup.policies.statements(&rls, &scratch.app_role)? {
            // As a prepared statement, so that the server too accepts just one.
            sqlx::query(statement).persistent(false).execute(&mut *owner).await.map_err(|error| {
                if error.as_database_error().is_some() {
                    BadInput::new(place, describe(&error)).into()
                } else {
                    anyhow::Error::from(error)
                }
            })?;
        }

        let (mut sealed_schema, mut key) = (schema, Vec::new());
        if targets.contains(&Target::Hardened) {
            let suffix = purpose.map_or("hardened".into(), |purpose| format!("{purpose}_hardened"));
            sealed_schema = ident(&scratch.add_schema(&suffix).await?);
            let (_, body) =
                setup.hardened_sql.split_once(AFTER_ROLES).context("the hardened schema has no roles section")?;
            let body = body.replace("RESET ROLE;", "").replace("CREATE TABLE", "CREATE UNLOGGED TABLE");
            let body = Sql::verbatim(body).replace("agent_memory_owner", &scratch.owner_role());
            owner.execute(body.replace("agent_memory", &sealed_schema).replace("agent_app", &app_role)).await?;
            key = sqlx::query_scalar(sql!("SELECT key FROM {}.identity_keys", sealed_schema)).fetch_one(owner).await?;
        }
        let names = [unprotected, rls, sql!("{}.memories", sealed_schema)];
        let posture =
            posture::read(&app, targets.iter().map(|&target| (target, names[target as usize].clone())).collect())
                .await?;
        Ok(Self { app, targets: targets.to_vec(), posture, sealed_schema, names, key })
    }

    pub fn name(&self, target: Target) -> &Sql {
        &self.names[target as usize]
    }

    /// The statements that exempt the owner from a table's policies, and that end the exemption. They go in one
    /// transaction, so nobody sees the table in between, and a user's policy never runs on the admin's connection.
    pub(super) fn exempt_owner(&self, target: Target) -> [Sql; 2] {
        let alter = |force| match target.is_protected() {
            true => sql!("ALTER TABLE {} {} ROW LEVEL SECURITY", self.name(target), force),
            false => sql!(""),
        };
        [sql!("NO FORCE"), sql!("FORCE")].map(alter)
    }

    /// Removes every row of one origin from every table.
    pub async fn remove(&self, owner: &mut PgConnection, origin: Origin) -> Result<()> {
        let (first, last) = origin.ids();
        let mut transaction = owner.begin().await?;
        for &target in &self.targets {
            let [exempt, restore] = self.exempt_owner(target);
            let [first, last] = [first, last].map(|id| sql::literal(&id.to_string()));
            let delete = sql!("DELETE FROM {} WHERE id BETWEEN {} AND {}", self.name(target), first, last);
            transaction.execute(Sql::join([exempt, delete, restore], ";")).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// The staged rows that a table holds, whatever its policies would show.
    pub async fn stored(&self, owner: &mut PgConnection, target: Target) -> Result<Vec<Uuid>> {
        let ((first, last), [exempt, _]) = (Origin::Staged.ids(), self.exempt_owner(target));
        let mut transaction = owner.begin().await?;
        transaction.execute(exempt).await?;
        let select = sqlx::query_scalar(sql!("SELECT id FROM {} WHERE id BETWEEN $1 AND $2", self.name(target)));
        let ids = select.bind(first).bind(last).fetch_all(&mut *transaction).await?;
        Ok(transaction.rollback().await.map(|()| ids)?)
    }

    /// Frees the space of removed rows, which every scan would otherwise still walk.
    pub async fn compact(&self, owner: &mut PgConnection) -> Result<()> {
        let tables = Sql::join(self.targets.iter().map(|&target| self.name(target).clone()), ", ");
        owner.execute(sql!("VACUUM FULL {}", tables)).await?;
        Ok(())
    }
}
