//! Cuts a file into statements, as psql would. One of psql's own commands is a statement too.

use arena_model::BadInput;
use arena_model::verdict::Location;
use arena_sql::Node;
use arena_sql::lexer::{Class, Token, tokens_from};

/// A longer statement is rows of data, and its start says all that the audit needs.
const MOST_PARSED: usize = 256 << 10;

#[derive(Clone, Debug)]
pub struct Statement {
    pub text: String,
    /// None for a statement that we wrote.
    pub location: Option<Location>,
    /// The rows that follow `COPY ... FROM stdin`.
    pub data: Option<String>,
    /// It is the first of a migration, and each of those gets a session of its own.
    pub opens_session: bool,
}

impl Statement {
    pub fn ours(text: impl Into<String>) -> Self {
        Self { text: text.into(), location: None, data: None, opens_session: false }
    }
}

/// A statement's tree.
pub fn parse(text: &str) -> Node {
    let is_data = text.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("insert"));
    let tree = arena_sql::statements(if is_data { &text[..text.floor_char_boundary(MOST_PARSED)] } else { text });
    // The rest is what could not be read as a part of the first.
    if tree.children.len() == 1 { tree.children.into_iter().next().expect("it has one") } else { tree }
}

pub fn split(file: &str, text: &str) -> Result<Vec<Statement>, BadInput> {
    let (mut statements, mut position) = (Vec::new(), if text.starts_with('\u{feff}') { 3 } else { 0 });
    let (mut line, mut counted) = (1, 0);
    let mut line_of = |position: usize| {
        line += text[counted..position].matches('\n').count();
        counted = position;
        line
    };
    while let Some(first) = tokens_from(text, position).next() {
        let location = Some(Location::new(file, line_of(first.start)));
        let cut = match first.text {
            ";" => Cut { end: first.start, next: first.end(), reads_rows: false },
            "\\" => {
                let line = text[first.start..].lines().next().unwrap_or_default();
                let end = first.start + line.trim_end_matches([' ', ';', '\r']).len();
                Cut { end, next: first.start + line.len(), reads_rows: false }
            }
            _ => {
                cut(text, first).map_err(|(at, cause)| BadInput::new(format!("{file}, line {}", line_of(at)), cause))?
            }
        };
        position = cut.next;
        if cut.end > first.start {
            let data = cut.reads_rows.then(|| rows(text, &mut position));
            statements.push(Statement { location, data, ..Statement::ours(&text[first.start..cut.end]) });
        }
    }
    Ok(statements)
}

struct Cut {
    /// Where the statement's last token ends.
    end: usize,
    next: usize,
    reads_rows: bool,
}

/// Finds the end of the statement that starts with `first`. An error has its position.
fn cut(text: &str, first: Token) -> Result<Cut, (usize, String)> {
    let (mut parentheses, mut blocks, mut last, mut reads_rows) = (0i32, 0, first, false);
    for token in tokens_from(text, first.start) {
        // Spring's scripts leave the semicolon out after a block, and nothing but its language can follow one.
        let follows_a_block = first.is("do") && last.class == Class::Body && !token.is("language");
        if follows_a_block || token.is(";") && parentheses <= 0 && blocks == 0 {
            return Ok(Cut {
                end: last.end(),
                next: if token.is(";") { token.end() } else { token.start },
                reads_rows,
            });
        } else if token.class == Class::Unclosed {
            return Err((token.start, "a quote or comment starts here and never ends".into()));
        } else if token.is("\\") {
            let command = text[token.start..].split_whitespace().next().unwrap_or_default();
            return Err((
                token.start,
                format!("the psql command {command} is refused inside a statement. Use --migrate"),
            ));
        }
        parentheses += i32::from(token.is("(")) - i32::from(token.is(")"));
        let opens = token.is("atomic") && last.is("begin") || blocks > 0 && token.is("case");
        blocks += i32::from(opens) - i32::from(blocks > 0 && token.is("end"));
        reads_rows |= first.is("copy") && last.is("from") && token.is("stdin");
        last = token;
    }
    Ok(Cut { end: last.end(), next: text.len(), reads_rows })
}

/// Takes the lines after this one, up to `\.`.
fn rows(text: &str, position: &mut usize) -> String {
    let mut data = String::new();
    for (index, line) in text[*position..].split_inclusive('\n').enumerate() {
        *position += line.len();
        if line.trim_end() == "\\." {
            break;
        }
        data.extend((index > 0).then_some(line));
    }
    data
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const WHOLE: [&str; 5] = [
        "SELECT ';', \";\"",
        "DO $x$ BEGIN PERFORM 1; END $x$",
        "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
        "CREATE RULE r AS ON DELETE TO t DO (NOTIFY a; NOTIFY b)",
        "BEGIN",
    ];

    #[test]
    fn copy_data_is_no_statement() {
        let dump = "\\restrict abc\r\nCOPY t FROM stdin;\r\nit's\t\\N\r\n\\.\r\n\r\nSELECT 1;\n\\unrestrict abc";
        let statements = split("f", dump).unwrap();
        assert_eq!((statements.len(), statements[1].data.as_deref()), (4, Some("it's\t\\N\r\n")));
        assert_eq!(statements[2].location.as_ref().unwrap().line, 6);
    }

    #[test]
    fn a_block_needs_no_semicolon() {
        let texts = |text| split("f", text).unwrap().into_iter().map(|own| own.text).collect::<Vec<_>>();
        assert_eq!(texts("DO $$ a $$\nSELECT 1"), ["DO $$ a $$", "SELECT 1"]);
        assert_eq!(texts("DO $$ a $$ LANGUAGE plpgsql"), ["DO $$ a $$ LANGUAGE plpgsql"]);
    }

    #[test]
    fn what_cannot_be_cut_is_refused_by_name() {
        assert!(split("f", "SELECT 1 \\gexec").unwrap_err().to_string().contains("\\gexec"));
        assert!(split("f", "\nSELECT 'x").unwrap_err().to_string().contains("line 2: a quote"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn joined_statements_split_again(
            chosen in prop::collection::vec(prop::sample::select(&WHOLE[..]), 0..6),
            gap in ";(\n|\r\n|;| |-- ;'\n|/\\*;\\*/){0,3}",
        ) {
            let statements = split("f", &chosen.join(&gap)).unwrap();
            let found: Vec<_> = statements.into_iter().map(|statement| statement.text).collect();
            prop_assert_eq!(found, chosen);
        }
    }
}
