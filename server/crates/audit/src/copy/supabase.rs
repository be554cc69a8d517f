//! Supplies what a Supabase project has, where the SQL expects it and does not create it.

use std::collections::HashSet;

use arena_postgres::sql;
use arena_postgres::sql::literal;
use arena_sql::Kind::*;
use arena_sql::lexer::unquoted;
use arena_sql::{Kind, Node};

use crate::source::{Statement, SupabaseConfig, parse, split};

const PARTS: &str = include_str!("../../data/supabase.sql");
const ROLES: [&str; 3] = ["anon", "authenticated", "service_role"];
const AUTH: [&str; 5] = ["auth.uid", "auth.jwt", "auth.role", "auth.email", "auth.users"];
/// The nodes that hold the name of something new.
const CREATED: [Kind; 6] = [ROLE, SCHEMA, TABLE_NAME, FUNCTION_NAME, TYPE_NAME, PUBLICATION];
/// The Storage API takes a file's owner from the token.
const OWNER_FROM_TOKEN: &str = "DO $$ BEGIN
    ALTER TABLE storage.objects ALTER owner SET DEFAULT auth.uid();
    ALTER TABLE storage.objects ALTER owner_id SET DEFAULT auth.uid()::text;
    EXCEPTION WHEN OTHERS THEN NULL; END $$";

/// The statements to load before and after a Supabase project's own.
pub struct Supabase {
    pub before: Vec<Statement>,
    pub after: Vec<Statement>,
}

#[derive(Default)]
struct Names {
    /// All of the SQL without comments or quotes around names, in lower case. Dynamic statements are in it too.
    text: String,
    words: HashSet<String>,
    created: HashSet<String>,
}

impl Names {
    fn scan(&mut self, tree: &Node, nested: bool) {
        for name in tree.walk().filter(|node| CREATED.contains(&node.kind)).filter_map(Node::name) {
            // A block makes the platform's roles only where they are missing, as in a tool's shadow database.
            let is_conditional = nested && ROLES.contains(&name.name.as_str());
            if is_conditional { &mut self.words } else { &mut self.created }.insert(name.whole());
        }
        self.words.extend(tree.all(ROLE_REF).filter_map(Node::name).map(|role| role.name));
        for leaf in tree.leaves() {
            if !nested && let Some(body) = unquoted(leaf.text()).filter(|_| leaf.kind == DOLLAR_QUOTED_STRING) {
                self.scan(
                    &arena_sql::body(
                        if tree.find(LANGUAGE_REF).is_some_and(|own| own.is("sql")) { "sql" } else { "plpgsql" },
                        &body,
                    ),
                    true,
                );
                continue;
            }
            self.text.extend((leaf.kind != DOT && !self.text.ends_with('.')).then_some(' '));
            self.text += &leaf.text().replace('"', "").to_lowercase();
        }
    }

    fn lacks(&self, name: &str) -> bool {
        let is_whole = |(at, _): (usize, &str)| {
            !name.starts_with("auth.")
                || !self.text[at + name.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
        };
        self.text.match_indices(name).any(is_whole) && !self.created.contains(name)
    }
}

impl Supabase {
    /// None, unless the SQL is a Supabase project's.
    pub fn of(
        statements: &[Statement],
        role: Option<&str>,
        config: Option<&SupabaseConfig>,
        lists_every_grant: bool,
    ) -> Option<Self> {
        let mut names = Names::default();
        names.words.extend(role.map(String::from));
        statements.iter().for_each(|statement| names.scan(&parse(&statement.text), false));
        let lacks_auth = AUTH.iter().any(|name| names.lacks(name)) && !is_another_platform(&names);
        let lacks_role = names.words.contains("authenticated") && !names.created.contains("authenticated");
        let after = vec![Statement::ours(OWNER_FROM_TOKEN)];
        if !lacks_auth && !lacks_role && config.is_none() {
            let has_it_all = names.created.contains("auth.uid") && names.created.contains("authenticated");
            return has_it_all.then_some(Self { before: Vec::new(), after });
        }

        let buckets = config.map(buckets).unwrap_or_default();
        names.text.extend((!buckets.is_empty()).then_some(" storage."));
        // In a project's own folder, the platform's roles are there whatever the SQL says of them.
        let has_own_roles = config.is_none() && ROLES.iter().any(|role| names.created.contains(*role));
        let grants_by_default = config.and_then(|config| config.api.auto_expose_new_tables) != Some(false);
        let is_wanted = |name: &str, is_optional: bool| match name {
            "default grants" => grants_by_default && !lists_every_grant && !has_own_roles,
            "storage." => names.text.contains(name) && !names.created.contains("storage.objects"),
            _ if config.is_some() && ROLES.contains(&name) => true,
            _ if is_optional => names.lacks(name),
            _ => !names.created.contains(name),
        };
        let (mut text, mut is_kept) = (String::new(), false);
        for line in PARTS.split_inclusive('\n') {
            if let Some((kind, name)) = line.strip_prefix("-- ").and_then(|line| line.trim_end().split_once("part: ")) {
                is_kept = is_wanted(name, !kind.is_empty());
            }
            text.extend(is_kept.then_some(line));
        }
        let parts = split("supabase.sql", &text).expect("a test loads this file");
        let before = parts.into_iter().map(|statement| Statement::ours(statement.text)).collect();
        Some(Self { before, after: [after, buckets].concat() })
    }
}

/// It has a schema named `auth` of its own making, and none of Supabase's roles.
fn is_another_platform(names: &Names) -> bool {
    names.created.contains("auth") && !ROLES.iter().any(|role| names.words.contains(*role))
}

/// The CLI creates or updates these after the migrations.
fn buckets(config: &SupabaseConfig) -> Vec<Statement> {
    let each = config.storage.buckets.iter().filter_map(|(name, bucket)| {
        let upsert = sql!(
            "INSERT INTO storage.buckets (id, name, public) VALUES ({name}, {name}, {public})
             ON CONFLICT (id) DO UPDATE SET public = excluded.public",
            name = literal(name),
            public = literal(&bucket.may_be_public()?.to_string())
        );
        Some(Statement::ours(upsert.as_str()))
    });
    each.collect()
}
