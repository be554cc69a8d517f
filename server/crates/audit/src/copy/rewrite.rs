//! Makes a superuser's statements fit a stand-in who is none.

use std::collections::BTreeSet;
use std::ops::Range;

use arena_postgres::sql::literal;
use arena_sql::Kind::{self, *};
use arena_sql::{Node, edited};

/// Role options that need a superuser to set, or that would keep a probe from logging in.
const DROPPED: [&str; 6] = ["superuser", "nosuperuser", "replication", "noreplication", "createdb", "nocreatedb"];
const NETWORKED: [Kind; 9] = [
    CREATE_FOREIGN_DATA_WRAPPER,
    ALTER_FOREIGN_DATA_WRAPPER,
    DROP_FOREIGN_DATA_WRAPPER,
    CREATE_SERVER,
    ALTER_SERVER,
    DROP_SERVER,
    CREATE_USER_MAPPING,
    ALTER_USER_MAPPING,
    DROP_USER_MAPPING,
];
const DEEPEST_QUOTING: usize = 4;

type Edits = Vec<(Range<usize>, String)>;

/// Rewrites roles' options and the database's name, also inside DO blocks. `superusers` follows the changes.
pub fn for_the_copy(text: &str, tree: &Node, superusers: &mut BTreeSet<String>) -> String {
    rewrite(text, tree, superusers, 0)
}

/// The tree of a DO block's body.
pub fn block_in(statement: &Node) -> Option<Node> {
    Some(arena_sql::body("plpgsql", &statement.child(LITERAL).filter(|_| statement.kind == DO)?.string()?))
}

fn rewrite(text: &str, tree: &Node, superusers: &mut BTreeSet<String>, depth: usize) -> String {
    let mut edits = Edits::new();
    let keeps_its_name = [CREATE_DATABASE, DROP_DATABASE];
    for node in tree.walk_while(|node| !keeps_its_name.contains(&node.kind)) {
        match node.kind {
            CREATE_ROLE | CREATE_USER | ALTER_ROLE | ALTER_USER => role_options(node, superusers, &mut edits),
            DATABASE_REF => edits.push((node.range(), "postgres".into())),
            // It needs the transaction that made the table.
            COPY_OPTION if node.children[0].is("freeze") => edits.push((node.range(), "FREEZE false".into())),
            // A foreign table becomes a plain one with the same grants, and its wrapper and server are left out.
            CREATE_FOREIGN_TABLE | ALTER_FOREIGN_TABLE | DROP_FOREIGN_TABLE => {
                let remote = [FOREIGN_KW, SERVER_CLAUSE].into_iter().filter_map(|kind| node.child(kind));
                edits.extend(remote.chain(node.all(ALTER_OPTION_LIST)).map(|part| (part.range(), String::new())));
            }
            kind if NETWORKED.contains(&kind) => {
                let end = node.child(SEMICOLON).map_or(node.range().end, |last| last.start);
                edits.push((node.start..end, "DO 'BEGIN END'".into()));
            }
            LITERAL if (depth > 0 || tree.kind == DO) && depth < DEEPEST_QUOTING => {
                let inner = node.string().unwrap_or_default();
                let tree = block_in(tree).unwrap_or_else(|| Node::parse_template(&inner));
                let changed = rewrite(&inner, &tree, superusers, depth + 1);
                edits.extend((changed != inner).then(|| (node.range(), literal(&changed).to_string())));
            }
            _ => {}
        }
    }
    edited(text, edits)
}

fn role_options(statement: &Node, superusers: &mut BTreeSet<String>, edits: &mut Edits) {
    let role = statement.child(ROLE).or(statement.child(ROLE_REF)).and_then(Node::name);
    let (Some(role), Some(list)) = (role, statement.child(ROLE_OPTION_LIST)) else { return };
    let (name, has) = (role.name, |word| list.children.iter().any(|option| option.is(word)));
    let demoted = has("nosuperuser") && superusers.remove(&name) && !has("bypassrls") && !has("nobypassrls");
    if has("superuser") {
        superusers.insert(name.clone());
    }
    for option in &list.children {
        let constant = option.child(LITERAL);
        let (replaced, new) = match (option.kind, constant) {
            _ if option.is("superuser") => (option, "BYPASSRLS"),
            _ if option.is("nosuperuser") && demoted => (option, "NOBYPASSRLS"),
            _ if (option.is("bypassrls") || option.is("nobypassrls")) && superusers.contains(&name) => (option, ""),
            _ if DROPPED.iter().any(|word| option.is(word)) => (option, ""),
            // The copy needs no password, and a report must never show one.
            (ROLE_OPTION_PASSWORD | ROLE_OPTION_ENCRYPTED_PASSWORD, Some(own)) if !own.is("''") => {
                (option, "PASSWORD NULL")
            }
            (ROLE_OPTION_VALID_UNTIL, Some(constant)) => (constant, "'infinity'"),
            _ => continue,
        };
        edits.push((replaced.range(), new.into()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_the_copy(text: &str, superusers: &mut BTreeSet<String>) -> String {
        super::for_the_copy(text, &crate::source::parse(text), superusers)
    }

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
