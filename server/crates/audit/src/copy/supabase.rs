//! Supplies what a Supabase project has, where the SQL expects it and does not create it.

use std::collections::HashSet;

use arena_postgres::sql;
use arena_postgres::sql::literal;

use crate::source::SupabaseConfig;
use crate::text::expression::qualified;
use crate::text::lexer::{Kind, tokens};
use crate::text::script::{Statement, split};

const PARTS: &str = include_str!("../../data/supabase.sql");
const ROLES: [&str; 3] = ["anon", "authenticated", "service_role"];
const AUTH: [&str; 5] = ["auth.uid", "auth.jwt", "auth.role", "auth.email", "auth.users"];
const CREATED_KINDS: [&str; 8] = ["role", "user", "schema", "table", "function", "type", "publication", "exists"];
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
    fn scan(&mut self, text: &str, nested: bool) {
        let all = tokens(text);
        for (at, token) in all.iter().enumerate() {
            if token.kind == Kind::Body && !nested {
                self.scan(&token.string().unwrap_or_default(), true);
                continue;
            }
            let is_joined = token.is(".") || at > 0 && all[at - 1].is(".");
            self.text.extend((!is_joined).then_some(' '));
            self.text += &token.text.replace('"', "").to_lowercase();
            let Some((schema, name, _)) = qualified(&all[at..]).filter(|_| !is_joined) else { continue };
            let name = schema.iter().chain([&name]).cloned().collect::<Vec<_>>().join(".");
            let lead = &all[at.saturating_sub(6)..at];
            let own = lead.rsplit(|word| word.is_any(&[";", "on"])).next().unwrap_or_default();
            let is_created = lead.last().is_some_and(|kind| kind.is_any(&CREATED_KINDS))
                && own.iter().any(|word| word.is("create"))
                && !own.iter().any(|word| word.is("extension"));
            // A block makes the platform's roles only where they are missing, as in a tool's shadow database.
            let is_created = is_created && !(nested && ROLES.contains(&name.as_str()));
            if is_created { &mut self.created } else { &mut self.words }.insert(name);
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
        statements.iter().for_each(|statement| names.scan(&statement.text, false));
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
