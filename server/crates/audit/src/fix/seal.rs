//! `--seal`: makes every policy, view, function and default read a signed identity instead of plain settings.

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};
use arena_sql::{Node, edited};

use super::Fix;
use crate::catalog::{Catalog, Kind};
use crate::infer::{Carrier, Model};

const HARDENED: &str = include_str!("../../../../../sql/hardened.sql");
const SCHEMA: &str = "sealed";

/// The migration, or why there can be none.
pub fn seal(catalog: &Catalog, model: &Model) -> Result<Fix, &'static str> {
    let settings: Vec<&String> = model
        .sources
        .iter()
        .filter_map(|source| if let Carrier::Setting(name) = &source.carrier { Some(name) } else { None })
        .collect();
    match () {
        _ if model.seal.is_some() => return Err("The identity is sealed already."),
        _ if model.sources.iter().any(|source| matches!(source.carrier, Carrier::Claim(..))) => {
            return Err("Nothing was sealed: --seal handles plain settings, and this schema reads JSON claims.");
        }
        _ if settings.is_empty() => return Err("Nothing was sealed: no policy reads a setting."),
        _ => {}
    }
    // In a policy, a subquery makes it once a statement. A default may have none.
    let rewritten = |text: &str, tree: &Node, lead: &str| {
        let reads = tree.calls_of("current_setting").filter_map(|call| {
            let given = call.arguments.first()?;
            let name = match given.string().map(|name| name.to_lowercase()) {
                Some(name) => settings.contains(&&name).then(|| literal(&name).to_string())?,
                None => format!("({})", given.text()),
            };
            Some((call.node.range(), format!("({lead}{SCHEMA}.claims() ->> {name})")))
        });
        Some(edited(text, reads.collect())).filter(|changed| changed != text).map(Sql::verbatim)
    };

    let section = HARDENED.split("\n-- == ").find(|section| section.starts_with("Sealed identity")).unwrap_or_default();
    let verifier =
        section.split_once('\n').unwrap_or_default().1.trim().trim_end_matches(';').replace("agent_memory", SCHEMA);
    let mut statements = vec![
        sql!("CREATE SCHEMA {}", ident(SCHEMA)),
        Sql::verbatim(verifier),
        sql!(
            "GRANT USAGE ON SCHEMA {schema} TO PUBLIC;\nGRANT EXECUTE ON FUNCTION {schema}.challenge, \
             {schema}.claims TO PUBLIC",
            schema = ident(SCHEMA)
        ),
    ];
    // Default privileges may have handed out the new table.
    let grantees =
        catalog.roles.iter().filter(|role| !role.bypasses_rls).map(|role| ident(&role.name)).chain([sql!("PUBLIC")]);
    statements.push(sql!("REVOKE ALL ON {}.identity_keys FROM {}", ident(SCHEMA), Sql::join(grantees, ", ")));
    for function in &catalog.functions {
        statements.extend(
            rewritten(&function.body, &function.body.tree, "")
                .map(|body| Sql::verbatim(function.definition.replacen(&*function.body, body.as_str(), 1).trim_end())),
        );
    }
    for relation in &catalog.relations {
        for policy in &relation.policies {
            for (clause, condition) in [(sql!("USING"), &policy.using), (sql!("WITH CHECK"), &policy.check)] {
                let sealed = condition.as_ref().and_then(|condition| rewritten(condition, &condition.tree, "SELECT "));
                statements.extend(sealed.map(|sealed| {
                    sql!("ALTER POLICY {} ON {}\n    {} ({})", ident(&policy.name), relation.sql, clause, sealed)
                }));
            }
        }
        for column in relation.columns.iter().filter(|column| !column.is_generated) {
            let sealed = column.default.as_ref().and_then(|default| rewritten(default, &default.tree, ""));
            statements.extend(
                sealed.map(|sealed| sql!("ALTER TABLE {} ALTER {} SET DEFAULT {}", relation.sql, column.sql, sealed)),
            );
        }
        let query = relation
            .definition
            .as_ref()
            .filter(|_| relation.kind == Kind::View)
            .and_then(|query| rewritten(query.trim_end_matches(';'), &query.tree, "SELECT "));
        let options =
            if relation.is_invoker { sql!("security_invoker = true") } else { sql!("security_barrier = true") };
        statements.extend(
            query.map(|query| sql!("CREATE OR REPLACE VIEW {} WITH ({}) AS\n{}", relation.sql, options, query)),
        );
    }
    let claims = settings.iter().map(|name| format!("\"{name}\": ...")).collect::<Vec<_>>().join(", ");
    let advice = format!(
        "The application must now sign the claims {{{claims}}} with the key in {SCHEMA}.identity_keys, over \
         {SCHEMA}.challenge(), and set app.identity \
         in each transaction. Its plain settings no longer count. docs/hardened.md has the code."
    );
    Ok(Fix::new(advice, statements))
}
