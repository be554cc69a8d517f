use anyhow::Result;
use arena_model::arena::{Posture, TablePosture, Target};
use arena_postgres::sql;
use arena_postgres::sql::{Sql, literal};
use sqlx::{Executor, Row};

use super::App;

/// A table's name in reports.
pub fn table_key(target: Target) -> &'static str {
    match target {
        Target::Unprotected => "memories_unprotected",
        Target::Rls => "memories",
        Target::Hardened => "memories_hardened",
    }
}

/// Asks the catalog, as the application's role, what that role really is.
pub async fn read(app: &App, tables: Vec<(Target, Sql)>) -> Result<Posture> {
    let each_table = tables.iter().map(|(_, name)| {
        sql!(
            "SELECT relrowsecurity, relforcerowsecurity, row_security_active(oid), has_table_privilege(oid, 'TRUNCATE')
             FROM pg_class WHERE oid = {}::regclass",
            literal(name.as_str())
        )
    });
    let statements = sql!(
        "SELECT rolname::text, rolsuper, rolbypassrls, has_database_privilege(current_database(), 'TEMP'),
                split_part(current_setting('server_version'), ' ', 1)
         FROM pg_roles WHERE rolname = current_user; {}",
        Sql::join(each_table, ";")
    );
    let rows = app.acquire().await?.fetch_all(statements).await?;
    let (role, rolsuper, rolbypassrls): (String, bool, bool) = (rows[0].get(0), rows[0].get(1), rows[0].get(2));
    let postures = tables.iter().zip(&rows[1..]).map(|((target, _), row)| {
        let (rls_enabled, rls_forced) = (row.get(0), row.get(1));
        (*target, TablePosture { rls_enabled, rls_forced, rls_active: row.get(2), can_truncate: row.get(3) })
    });
    let postures: Vec<_> = postures.collect();
    let not = |has| if has { "" } else { "NO" };
    Ok(Posture {
        ok: true,
        server_version: rows[0].get(4),
        role_label: format!("{role} ({}SUPERUSER {}BYPASSRLS)", not(rolsuper), not(rolbypassrls)),
        role,
        rolsuper,
        rolbypassrls,
        can_create_temp: rows[0].get(3),
        behind_pooler: app.behind_pooler,
        rls_effective: postures.iter().all(|(target, table)| table.rls_active || !target.is_protected()),
        tables: postures.into_iter().map(|(target, table)| (table_key(target).into(), table)).collect(),
    })
}
