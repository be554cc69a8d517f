//! Supabase's Realtime decides who may join a channel by trying the policies of `realtime.messages` on a row whose
//! topic is the channel's. So in those policies `realtime.topic()` is that column, and the column says whose a row is.

use anyhow::Result;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident};
use arena_sql::edited;
use sqlx::Executor;

use crate::catalog::{Catalog, Policy};
use crate::copy::Copy;
use crate::parsed::Parsed;

/// Rewrites the copy's policies so, and reads `catalog` again if there were any.
pub async fn tie_to_their_topics(copy: &mut Copy, catalog: &mut Catalog) -> Result<()> {
    let messages =
        catalog.relations.iter().filter(|own| own.title() == "realtime.messages" && own.column("topic").is_some());
    let with_the_column = |condition: &Parsed| {
        let calls = condition.tree.calls_of("topic").filter(|call| call.schema.as_deref() == Some("realtime"));
        Parsed::from(edited(condition, calls.map(|call| (call.node.range(), "messages.topic".into())).collect()))
    };
    let anew =
        messages.flat_map(|table| table.policies.iter().map(move |policy| (table, policy))).map(|(table, old)| {
            let new = Policy {
                using: old.using.as_ref().map(with_the_column),
                check: old.check.as_ref().map(with_the_column),
                ..old.clone()
            };
            sql!("DROP POLICY {} ON {}; {}", ident(&old.name), table.sql, new.create(&table.sql))
        });
    let script = Sql::join(anew, ";\n");
    if !script.as_str().is_empty() {
        copy.as_auditor().await?.execute(script).await?;
        *catalog = Catalog::read(&mut copy.root).await?;
    }
    Ok(())
}
