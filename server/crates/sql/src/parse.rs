//! Turns text into a tree, and mends the two places where squawk's differs from PostgreSQL's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use squawk_parser::{EntryPoint, LexedStr, Output, StrStep};

use crate::Kind::{self, *};
use crate::Node;

/// Anything deeper is kept as a flat run of tokens, so that no reader of the tree can run out of stack.
const DEEPEST: usize = 300;
/// The parser recurses at most once for each token.
const STACK_FOR_A_TOKEN: usize = 2048;
/// They fit on any thread's stack.
const FEW_TOKENS: usize = 200;

/// Any number of statements.
pub fn statements(text: &str) -> Node {
    within("", text)
}

/// One expression, such as a policy's condition.
pub fn expression(text: &str) -> Node {
    let tree = within("SELECT ", text);
    tree.find(TARGET).and_then(|target| target.children.first()).cloned().unwrap_or(tree)
}

/// A part of a statement, which `opening` completes.
pub fn within(opening: &str, text: &str) -> Node {
    build(&EntryPoint::SourceFile, &format!("{opening}{text}"), -(opening.len() as isize)).0
}

/// The body of a function or of a DO block. In a language other than SQL and PL/pgSQL, it is empty.
pub fn body(language: &str, text: &str) -> Node {
    let first = crate::lexer::tokens(text).next();
    match language {
        "plpgsql" => build(&EntryPoint::Plpgsql, text, 0).0,
        "sql" if first.is_some_and(|first| first.is("begin") || first.is("return")) => {
            within("CREATE FUNCTION f() RETURNS int ", text)
        }
        "sql" => statements(text),
        _ => statements(""),
    }
}

/// The first syntax error in some statements, with its position.
pub fn first_error(text: &str) -> Option<(usize, String)> {
    build(&EntryPoint::SourceFile, text, 0).1
}

fn build(entry: &EntryPoint, text: &str, shift: isize) -> (Node, Option<(usize, String)>) {
    let (source, lexed) = (Arc::<str>::from(text), LexedStr::new(text));
    let node = |kind, span: std::ops::Range<usize>| {
        let start = span.start.saturating_add_signed(shift);
        Node { kind, children: Vec::new(), start, source: source.clone(), span }
    };
    let Some(output) = parsed(entry, &lexed, crate::lexer::tokens(text).count()) else {
        return (node(ERROR, 0..text.len()), Some((0, "it cannot be parsed".into())));
    };

    let mut error = lexed.errors().next().map(|(range, message)| (range.start as usize, message.to_owned()));
    let (mut open, mut position, mut skipped) = (vec![node(SOURCE_FILE, 0..0)], 0, 0);
    lexed.intersperse_trivia(&output, &mut |step| {
        let finished = match step {
            StrStep::Enter { .. } if open.len() == DEEPEST => {
                error.get_or_insert((position, format!("it nests more than {DEEPEST} deep")));
                return skipped += 1;
            }
            StrStep::Exit if skipped > 0 => return skipped -= 1,
            StrStep::Enter { kind } => return open.push(node(kind, position..position)),
            StrStep::Error { msg, pos } => {
                error.get_or_insert((pos, msg.into()));
                None
            }
            StrStep::Exit => open.pop().map(|done| mended(spanning(done))),
            StrStep::Token { kind, text } => {
                position += text.len();
                (!kind.is_trivia()).then(|| node(kind, position - text.len()..position))
            }
        };
        open.last_mut().into_iter().zip(finished).for_each(|(parent, child)| parent.children.push(child));
    });
    let root = open.pop().and_then(|mut outer| outer.children.pop());
    (root.unwrap_or_else(|| node(SOURCE_FILE, 0..0)), error)
}

/// None if the parser gave up.
fn parsed(entry: &EntryPoint, lexed: &LexedStr, tokens: usize) -> Option<Output> {
    let parse = || entry.parse(&lexed.to_input());
    if tokens <= FEW_TOKENS {
        return catch_unwind(AssertUnwindSafe(parse)).ok();
    }
    let roomy = std::thread::Builder::new().stack_size(tokens * STACK_FOR_A_TOKEN);
    std::thread::scope(|scope| roomy.spawn_scoped(scope, parse).ok()?.join().ok())
}

fn spanning(mut node: Node) -> Node {
    let mut written = node.children.iter().filter(|child| !child.span.is_empty());
    if let Some(first) = written.next() {
        (node.start, node.span) = (first.start, first.span.start..written.next_back().unwrap_or(first).span.end);
    }
    node
}

fn mended(node: Node) -> Node {
    match node.kind {
        BIN_EXPR => leaning_left(node),
        PLPGSQL_BODY => Node { children: node.children.into_iter().map(with_into).collect(), ..node },
        _ => node,
    }
}

/// PostgreSQL reads `a -> b ->> c` as `(a -> b) ->> c`.
fn leaning_left(mut node: Node) -> Node {
    let is_custom =
        |node: &Node| node.kind == BIN_EXPR && node.children.len() == 3 && node.children[1].kind == CUSTOM_OP;
    if !is_custom(&node) || !is_custom(&node.children[2]) {
        return node;
    }
    let mut right = node.children.remove(2);
    node.children.push(right.children.remove(0));
    right.children.insert(0, leaning_left(spanning(node)));
    spanning(right)
}

/// As PL/pgSQL itself does, takes `INTO a, b` out of a statement and parses the rest as SQL.
fn with_into(statement: Node) -> Node {
    let tokens = &statement.children;
    let is_into = |pair: &[Node]| pair[1].kind == INTO_KW && ![INSERT_KW, MERGE_KW].contains(&pair[0].kind);
    let Some(before) = tokens.windows(2).position(is_into).filter(|_| statement.kind == ERROR) else {
        return statement;
    };
    let first = before + 2 + usize::from(tokens.get(before + 2).is_some_and(|next| next.is("strict")));
    let mut end = (first + 1).min(tokens.len());
    while tokens.get(end).is_some_and(|next| [COMMA, DOT].contains(&next.kind)) {
        end = (end + 2).min(tokens.len());
    }
    let group = |kind: Kind, children: Vec<Node>| spanning(Node { kind, children, ..tokens[0].clone() });
    let targets = tokens[first.min(end)..end].split(|token| token.kind == COMMA);
    let targets = group(INTO_CLAUSE, targets.map(|target| group(PLPGSQL_ASSIGN_TARGET, target.to_vec())).collect());

    let cut = tokens[before + 1].start - statement.start..tokens[end - 1].range().end - statement.start;
    let rest = crate::edited(statement.text(), vec![(cut.clone(), " ".repeat(cut.len()))]);
    let mut children = build(&EntryPoint::SourceFile, &rest, statement.start as isize).0.children;
    children.push(targets);
    Node { kind: PLPGSQL_EXEC_SQL_STMT, children, ..statement }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_chain_of_operators_leans_left() {
        let tree = expression("a -> 'b' -> 'c' ->> 'd'");
        assert_eq!((tree.children[0].text(), tree.children[2].text()), ("a -> 'b' -> 'c'", "'d'"));
    }

    #[test]
    fn no_depth_overflows_the_stack() {
        for (open, close) in [("(", ")"), ("NOT ", ""), ("a || ", ""), ("a OR ", ""), ("CASE WHEN ", " THEN 1 END")] {
            let text = format!("{}x{}", open.repeat(3000), close.repeat(3000));
            assert_eq!(expression(&text).text(), text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, ..ProptestConfig::default() })]

        #[test]
        fn every_token_of_any_body_is_where_it_says(
            text in r"(a|é|1|'s'|\(|\)|\[|,|\.|;|::|=|->|\|\||not|any|select|into|from|if|then|end|return|:=| ){0,16}"
        ) {
            let text = format!("BEGIN {text} END");
            let tree = body("plpgsql", &text);
            for leaf in tree.leaves() {
                prop_assert_eq!(text.get(leaf.range()), Some(leaf.text()));
            }
            for node in tree.walk() {
                let _ = (node.reference(), node.constants(), node.concatenated(), node.comparison(), node.call());
            }
            let _ = (tree.mentions(), tree.assignments(), tree.dynamic());
        }
    }
}
