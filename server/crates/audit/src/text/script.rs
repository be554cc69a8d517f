//! Cuts a file into statements, as psql would. One of psql's own commands is a statement too.

use arena_model::BadInput;
use arena_model::verdict::Location;

use super::lexer::{Kind, Lexer, Token};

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

pub fn split(file: &str, text: &str) -> Result<Vec<Statement>, BadInput> {
    let (mut lexer, mut statements, mut current) = (Lexer::new(text), Vec::new(), Vec::<Token>::new());
    let (mut parentheses, mut blocks) = (0i32, 0);
    let (mut line, mut counted) = (1, 0);
    let mut line_of = |position: usize| {
        line += text[counted..position].matches('\n').count();
        counted = position;
        line
    };
    loop {
        let mut token = lexer.next();
        // Spring's scripts leave the semicolon out after a block, and nothing but its language can follow one.
        if let ([first, .., last], Some(next)) = (&current[..], token)
            && first.is("do")
            && last.kind == Kind::Body
            && !next.is_any(&[";", "language"])
        {
            (lexer.position, token) = (next.start, Some(Token { kind: Kind::Symbol, text: ";", ..next }));
        }
        match token {
            Some(token) if token.kind == Kind::Unclosed || token.kind == Kind::Meta && !current.is_empty() => {
                let cause = match token.text.split_whitespace().next().filter(|_| token.kind == Kind::Meta) {
                    Some(command) => format!("the psql command {command} is refused inside a statement. Use --migrate"),
                    None => "a quote or comment starts here and never ends".into(),
                };
                return Err(BadInput::new(format!("{file}, line {}", line_of(token.start)), cause));
            }
            Some(token) if token.kind == Kind::Meta => {
                let location = Some(Location::new(file, line_of(token.start)));
                statements.push(Statement {
                    text: token.text.trim_end_matches([' ', ';']).into(),
                    location,
                    data: None,
                    opens_session: false,
                });
            }
            Some(token) if !token.is(";") || parentheses > 0 || blocks > 0 => {
                parentheses += i32::from(token.is("(")) - i32::from(token.is(")"));
                let opens_body = token.is("atomic") && current.last().is_some_and(|last| last.is("begin"));
                blocks += i32::from(opens_body || (blocks > 0 && token.is("case")))
                    - i32::from(blocks > 0 && token.is("end"));
                current.push(token);
            }
            _ => {
                if let (Some(first), Some(last)) = (current.first(), current.last()) {
                    let location = Some(Location::new(file, line_of(first.start)));
                    let reads_rows =
                        first.is("copy") && current.windows(2).any(|pair| pair[0].is("from") && pair[1].is("stdin"));
                    let data = reads_rows.then(|| rows(text, &mut lexer.position));
                    statements.push(Statement {
                        text: text[first.start..last.end()].into(),
                        location,
                        data,
                        opens_session: false,
                    });
                }
                if token.is_none() {
                    return Ok(statements);
                }
                (current, parentheses) = (Vec::new(), 0);
            }
        }
    }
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
        fn joined_statements_split_again(chosen in prop::collection::vec(prop::sample::select(&WHOLE[..]), 0..6), gap in ";(\n|\r\n|;| |-- ;'\n|/\\*;\\*/){0,3}") {
            let found: Vec<_> = split("f", &chosen.join(&gap)).unwrap().into_iter().map(|statement| statement.text).collect();
            prop_assert_eq!(found, chosen);
        }
    }
}
