//! Makes a superuser's statements fit a stand-in who is none.

use std::collections::BTreeSet;

use crate::text::lexer::{Kind, Token, tokens};

/// Role options that need a superuser to set, or that would keep a probe from logging in.
const DROPPED: [&str; 7] =
    ["superuser", "nosuperuser", "replication", "noreplication", "createdb", "nocreatedb", "encrypted"];
const DEEPEST_QUOTING: usize = 4;

/// Rewrites roles' options and the database's name, also inside DO blocks. `superusers` follows the changes.
pub fn for_the_copy(text: &str, superusers: &mut BTreeSet<String>) -> String {
    rewrite(text, superusers, 0)
}

fn rewrite(text: &str, superusers: &mut BTreeSet<String>, depth: usize) -> String {
    let all = tokens(text);
    let mut edits: Vec<(Token, String)> = Vec::new();
    let in_block = depth > 0 || all.first().is_some_and(|first| first.is("do"));
    for (at, token) in all.iter().enumerate() {
        let before = |word| at > 0 && all[at - 1].is(word);
        if token.is_any(&["role", "user"]) && (before("create") || before("alter")) {
            role_options(all[at + 1..].split(|token| token.is(";")).next().unwrap_or_default(), superusers, &mut edits);
        } else if at > 0 && all[at - 1].is_any(&["create", "alter", "drop"]) && token.is_any(&["foreign", "server"]) {
            let statement = all[at - 1..].split(|token| token.is(";")).next().unwrap_or_default();
            without_the_network(statement, depth > 0, &mut edits);
        } else if all[0].is("copy") && token.is("freeze") {
            // It needs the transaction that made the table.
            let value = all.get(at + 1).filter(|next| !next.is_any(&[",", ")"]));
            edits.push(value.map_or((*token, "FREEZE false".into()), |value| (*value, "false".into())));
        } else if token.is("database") && (before("on") || before("alter") || before("in")) {
            edits.extend(all.get(at + 1).filter(|name| name.name().is_some()).map(|name| (*name, "postgres".into())));
        } else if matches!(token.kind, Kind::Body | Kind::String) && in_block && depth < DEEPEST_QUOTING {
            let inner = token.string().unwrap_or_default();
            let changed = rewrite(&inner, superusers, depth + 1);
            if changed != inner && edits.iter().all(|(edited, _)| edited.start != token.start) {
                edits.push((*token, arena_postgres::sql::literal(&changed).to_string()));
            }
        }
    }
    edits.sort_by_key(|(token, _)| token.start);
    edits.dedup_by_key(|(token, _)| token.start);
    edits.iter().rev().fold(text.to_owned(), |mut text, (token, new)| {
        text.replace_range(token.start..token.end(), new);
        text
    })
}

/// A foreign table becomes a plain one with the same grants, and its wrapper and server are left out.
fn without_the_network<'t>(statement: &[Token<'t>], in_block: bool, edits: &mut Vec<(Token<'t>, String)>) {
    let removed = match statement {
        [_, foreign, table, rest @ ..] if table.is("table") => {
            let server = rest.windows(2).rposition(|pair| pair[0].is(")") && pair[1].is("server"));
            [std::slice::from_ref(foreign), server.map_or(&[][..], |at| &rest[at + 1..])].concat()
        }
        [first, rest @ ..] => {
            edits.push((*first, if in_block { "PERFORM" } else { "SELECT" }.into()));
            rest.into()
        }
        [] => Vec::new(),
    };
    edits.extend(removed.into_iter().map(|token| (token, String::new())));
}

fn role_options<'t>(statement: &[Token<'t>], superusers: &mut BTreeSet<String>, edits: &mut Vec<(Token<'t>, String)>) {
    let Some((name, options)) = statement.split_first() else { return };
    if options.first().is_some_and(|first| first.is_any(&["set", "reset", "rename"])) {
        return;
    }
    let (name, has) =
        (name.name().unwrap_or_default().into_owned(), |word| options.iter().any(|option| option.is(word)));
    let demoted = has("nosuperuser") && superusers.remove(&name) && !has("bypassrls") && !has("nobypassrls");
    if has("superuser") {
        superusers.insert(name.clone());
    }
    for (at, option) in options.iter().enumerate() {
        let new = match () {
            _ if option.is("superuser") => "BYPASSRLS",
            _ if option.is("nosuperuser") && demoted => "NOBYPASSRLS",
            _ if option.is_any(&["bypassrls", "nobypassrls"]) && superusers.contains(&name) => "",
            _ if option.is_any(&DROPPED) => "",
            // The copy needs no password, and a report must never show one.
            _ if option.kind == Kind::String && at > 0 && options[at - 1].is("password") => "NULL",
            _ if option.kind == Kind::String && at > 0 && options[at - 1].is("until") => "'infinity'",
            _ => continue,
        };
        edits.push((*option, new.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_superuser_becomes_a_stand_in_even_inside_a_block() {
        let mut superusers = BTreeSet::new();
        let block = "DO $$ BEGIN EXECUTE 'CREATE ROLE Boss SUPERUSER NOBYPASSRLS PASSWORD ''x'''; END $$";
        assert_eq!(
            for_the_copy(block, &mut superusers),
            "DO ' BEGIN EXECUTE ''CREATE ROLE Boss BYPASSRLS  PASSWORD NULL''; END '"
        );
        assert!(superusers.contains("boss"));
        assert_eq!(for_the_copy("ALTER ROLE boss NOSUPERUSER", &mut superusers), "ALTER ROLE boss NOBYPASSRLS");
        assert!(superusers.is_empty());
    }

    #[test]
    fn other_text_is_left_alone() {
        let mut superusers = BTreeSet::new();
        assert_eq!(for_the_copy("COPY t FROM stdin (FREEZE ON)", &mut superusers), "COPY t FROM stdin (FREEZE false)");
        let insert = "INSERT INTO t VALUES ('create role x superuser')";
        assert_eq!(for_the_copy(insert, &mut superusers), insert);
        assert_eq!(
            for_the_copy("GRANT CONNECT ON DATABASE shop TO web", &mut superusers),
            "GRANT CONNECT ON DATABASE postgres TO web"
        );
    }
}
