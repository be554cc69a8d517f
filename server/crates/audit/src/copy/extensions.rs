//! Installs an extension, or a stand-in for it.

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};
use arena_sql::{Kind, Node};
use sqlx::Executor;

use super::Copy;
use super::history::Failure;
use super::rewrite::block_in;

const STAND_INS: &str = include_str!("../../data/stand_ins.sql");

/// Extensions that give a role no way to the server's files, programs or network.
const ALLOWED: [&str; 26] = [
    "btree_gin",
    "btree_gist",
    "citext",
    "cube",
    "dict_int",
    "earthdistance",
    "fuzzystrmatch",
    "hstore",
    "insert_username",
    "intarray",
    "isn",
    "lo",
    "ltree",
    "moddatetime",
    "pg_trgm",
    "pgcrypto",
    "plpgsql",
    "postgis",
    "seg",
    "tablefunc",
    "tcn",
    "tsm_system_rows",
    "tsm_system_time",
    "unaccent",
    "uuid-ossp",
    "vector",
];

/// Extensions that give the application's role no way to other users' rows, so that their absence hides nothing.
/// Whatever is built on them fails to load in its own right.
pub const HARMLESS_IF_MISSING: [&str; 12] = [
    "hypopg",
    "index_advisor",
    "pg_buffercache",
    "pg_graphql",
    "pg_prewarm",
    "pg_repack",
    "pg_stat_statements",
    "pg_stat_monitor",
    "pgaudit",
    "pgstattuple",
    "pgtap",
    "plpgsql_check",
];

/// The name of each extension that a statement creates, also inside a DO block, with the schema that it asks for.
pub fn created_by(statement: &Node) -> Vec<(String, Option<String>)> {
    let block = block_in(statement);
    let dynamic = block.iter().flat_map(Node::dynamic).collect::<Vec<_>>();
    let all = [statement].into_iter().chain(&block).chain(&dynamic).flat_map(|tree| tree.all(Kind::CREATE_EXTENSION));
    let name = |create: &Node, kind| create.name_in(kind).map(|own| own.name);
    all.map(|create| (name(create, Kind::EXTENSION).unwrap_or_default(), name(create, Kind::SCHEMA_REF))).collect()
}

fn stand_in(name: &str) -> Option<&'static str> {
    let mut all = STAND_INS.split("-- extension: ").filter_map(|part| part.split_once('\n'));
    all.find(|(own, _)| *own == name).map(|(_, text)| text)
}

impl Copy {
    pub(super) async fn install(&mut self, name: &str, schema: &str) -> Result<Result<(), Failure>> {
        let installed = match stand_in(name) {
            Some(_) if self.stand_ins.contains(name) => Ok(()),
            Some(text) => self.stand_in_for(name, schema, text).await?,
            None if ALLOWED.contains(&name) => {
                let create = sql!("CREATE EXTENSION IF NOT EXISTS {} SCHEMA {} CASCADE", ident(name), ident(schema));
                self.root.execute(create).await.map(drop)
            }
            None => {
                return Ok(Err(Failure::ours(format!(
                    "the extension {name} is not among those that the audit can install"
                ))));
            }
        };
        Ok(installed.map_err(|error| Failure::of(&error)))
    }

    async fn stand_in_for(&mut self, name: &str, schema: &str, text: &str) -> Result<sqlx::Result<()>> {
        // The row is for SQL that asks whether the extension is there.
        let register = sql!(
            "INSERT INTO pg_extension (oid, extname, extowner, extnamespace, extrelocatable, extversion)
             VALUES (pg_nextoid('pg_extension', 'oid', 'pg_extension_oid_index'), {},
                     'postgres'::regrole, 'pg_catalog'::regnamespace, false, '1')",
            literal(name)
        );
        self.root.execute(register).await?;
        self.stand_ins.insert(name.into());
        // Not as the superuser, since it resolves names in a schema of the user's.
        let create = sql!("SET ROLE leak_arena_platform; SET search_path = {}; {}", ident(schema), Sql::verbatim(text));
        Ok(self.as_auditor().await?.execute(create).await.map(drop))
    }
}
