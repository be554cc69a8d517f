//! Supplies what a Supabase project has, where the SQL expects it and does not create it.

use std::collections::HashSet;

use crate::text::expression::qualified;
use crate::text::lexer::{Kind, tokens};
use crate::text::script::{Statement, split};

const PARTS: &str = include_str!("../../data/supabase.sql");
const ROLES: [&str; 3] = ["anon", "authenticated", "service_role"];
const AUTH: [&str; 5] = ["auth.uid", "auth.jwt", "auth.role", "auth.email", "auth.users"];
const CREATED_KINDS: [&str; 6] = ["role", "user", "schema", "table", "function", "exists"];

#[derive(Default)]
struct Names {
    mentioned: HashSet<String>,
    created: HashSet<String>,
}

impl Names {
    fn scan(&mut self, text: &str, nested: bool) {
        let all = tokens(text);
        for (at, token) in all.iter().enumerate() {
            if token.kind == Kind::Body && !nested {
                self.scan(&token.string().unwrap_or_default(), true);
            }
            let Some((schema, name, _)) = qualified(&all[at..]).filter(|_| at == 0 || !all[at - 1].is(".")) else {
                continue;
            };
            let name = schema.iter().chain([&name]).cloned().collect::<Vec<_>>().join(".");
            let lead = &all[at.saturating_sub(6)..at];
            let is_created = lead.last().is_some_and(|kind| kind.is_any(&CREATED_KINDS))
                && lead
                    .rsplit(|word| word.is_any(&[";", "on"]))
                    .next()
                    .is_some_and(|own| own.iter().any(|word| word.is("create")));
            if is_created { &mut self.created } else { &mut self.mentioned }.insert(name);
            self.mentioned.extend(schema.map(|schema| format!("{schema}.")));
        }
    }

    fn lacks(&self, name: &str) -> bool {
        self.mentioned.contains(name) && !self.created.contains(name)
    }
}

pub fn is_supabase(statements: &[Statement]) -> bool {
    prelude(statements, "", false).0
}

/// Whether the SQL is a Supabase project's, and the statements to load before it.
pub fn prelude(statements: &[Statement], role: &str, is_dump: bool) -> (bool, Vec<Statement>) {
    let mut names = Names::default();
    names.mentioned.insert(role.into());
    statements.iter().for_each(|statement| names.scan(&statement.text, false));
    let lacks_auth = AUTH.iter().any(|name| names.lacks(name));
    if !lacks_auth && !names.lacks("authenticated") {
        return (names.created.contains("auth.uid") && names.created.contains("authenticated"), Vec::new());
    }
    let is_wanted = |part: &str| match part {
        _ if names.created.contains(part) => false,
        // A dump spells out every grant that is really there.
        "default grants" => !is_dump && ROLES.iter().all(|role| !names.created.contains(*role)),
        "auth" => lacks_auth,
        "storage" => names.mentioned.contains("storage."),
        _ if AUTH.contains(&part) => names.lacks(part),
        _ => true,
    };
    let parts =
        PARTS.split("-- part: ").skip(1).filter_map(|part| part.split_once('\n')).filter(|(name, _)| is_wanted(name));
    let statements = parts.flat_map(|(_, text)| split("supabase.sql", text).expect("a test loads this file"));
    (true, statements.map(|statement| Statement::ours(statement.text)).collect())
}
