//! Reads a file of `CREATE POLICY ... ON memories` statements, and nothing else.

use arena_model::BadInput;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident};
use sqlparser::ast::{CreatePolicy, Ident, Owner, Statement};
use sqlparser::dialect::PostgreSqlDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

const BUILT_IN: &str = include_str!("../../../../sql/arena/policies.sql");
const MOST_POLICIES: usize = 200;
/// The application role of adk-memshield's schema.
const USUAL_APP_ROLE: &str = "memshield_app";

#[derive(Debug)]
pub struct Policies {
    /// The file that they came from, unless they are the built-in ones.
    pub source: Option<String>,
    policies: Vec<Policy>,
}

#[derive(Debug)]
struct Policy {
    line: u64,
    name: String,
    /// `AS ...` and `FOR ...`.
    kind: Sql,
    /// Empty for everyone.
    roles: Vec<String>,
    /// `USING ...` and `WITH CHECK ...`, exactly as written: printing a parsed expression could change it.
    conditions: Sql,
}

impl Policies {
    pub fn built_in() -> Self {
        Self { source: None, ..Self::parse("the built-in policies", BUILT_IN).expect("a test reads this file") }
    }

    pub fn parse(source: &str, text: &str) -> Result<Self, BadInput> {
        let tokens = Tokenizer::new(&PostgreSqlDialect {}, text).tokenize_with_location();
        let mut tokens = tokens.map_err(|error| BadInput::new(source, error))?;
        tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
        let statements: Vec<_> =
            tokens.split(|token| token.token == Token::SemiColon).filter(|s| !s.is_empty()).collect();
        if !(1..=MOST_POLICIES).contains(&statements.len()) {
            let found = statements.len();
            return Err(BadInput::new(
                source,
                format!("must hold 1 to {MOST_POLICIES} CREATE POLICY statements, not {found}"),
            ));
        }
        let policies = statements.into_iter().map(|statement| {
            let line = statement[0].span.start.line;
            Policy::parse(text, statement).map_err(|cause| BadInput::new(format!("{source}, line {line}"), cause))
        });
        Ok(Self { source: Some(source.into()), policies: policies.collect::<Result<_, _>>()? })
    }

    /// Each statement as it applies to `table`, with the place to blame if PostgreSQL rejects it.
    pub(crate) fn statements(&self, table: &Sql, app_role: &str) -> Result<Vec<(String, Sql)>, BadInput> {
        // The user's roles do not exist here. If every policy is for the same one, that is the application's.
        let only_role =
            self.policies[0].roles.first().filter(|&role| self.policies.iter().all(|p| p.roles == [role.clone()]));
        let is_app = |role: &String| role == app_role || role == USUAL_APP_ROLE || Some(role) == only_role;
        let statement = |policy: &Policy| {
            let place = format!("{}, line {}", self.source.as_deref().unwrap_or("the built-in policies"), policy.line);
            if !policy.roles.is_empty() && !policy.roles.iter().any(is_app) {
                let cause = format!(
                    "cannot tell whether the role {} is the application's. Remove the TO clause if it is, and the \
                     policy if it is not",
                    policy.roles[0]
                );
                return Err(BadInput::new(place, cause));
            }
            Ok((
                place,
                sql!("CREATE POLICY {} ON {} {} {}", ident(&policy.name), table, policy.kind, policy.conditions),
            ))
        };
        self.policies.iter().map(statement).collect()
    }
}

impl Policy {
    fn parse(text: &str, tokens: &[TokenWithSpan]) -> Result<Self, String> {
        let keyword = |token: &TokenWithSpan| {
            if let Token::Word(word) = &token.token { word.keyword } else { Keyword::NoKeyword }
        };
        if !tokens.iter().map(keyword).take(2).eq([Keyword::CREATE, Keyword::POLICY]) {
            let start: Vec<_> = tokens.iter().take(2).map(|token| token.token.to_string()).collect();
            return Err(format!(
                "only CREATE POLICY ... ON memories is allowed, not `{} ...`. The arena makes the table and forces \
                 row-level security itself",
                start.join(" ").chars().take(40).collect::<String>()
            ));
        }
        let mut parser = Parser::new(&PostgreSqlDialect {}).with_tokens_with_locations(tokens.to_vec());
        let statement = parser.parse_statement().map_err(|error| error.to_string())?;
        let (Statement::CreatePolicy(policy), Token::EOF) = (statement, parser.peek_token().token) else {
            let next = parser.peek_token();
            return Err(format!("expected a semicolon before `{}`{}", next.token, next.span.start));
        };
        let CreatePolicy { name, table_name, policy_type, command, to, .. } = policy;
        let table: Vec<_> = table_name.0.iter().filter_map(|part| part.as_ident()).map(folded).collect();
        if table != ["memories"] && table != ["public", "memories"] {
            return Err(format!("the policy must be ON memories, not ON {table_name}"));
        }
        let role = |owner| if let Owner::Ident(role) = owner { folded(&role) } else { "public".into() };
        let roles: Vec<String> = to.into_iter().flatten().map(role).collect();
        let kind = [policy_type.map(|kind| format!("AS {kind}")), command.map(|command| format!("FOR {command}"))];
        let first_condition = tokens.iter().find(|token| matches!(keyword(token), Keyword::USING | Keyword::WITH));
        let end = offset(text, tokens[tokens.len() - 1].span.end);
        Ok(Self {
            line: tokens[0].span.start.line,
            name: folded(&name),
            kind: Sql::verbatim(kind.into_iter().flatten().collect::<Vec<_>>().join(" ")),
            roles: if roles.iter().any(|role| role == "public") { Vec::new() } else { roles },
            conditions: Sql::verbatim(first_condition.map_or("", |token| &text[offset(text, token.span.start)..end])),
        })
    }
}

fn folded(name: &Ident) -> String {
    if name.quote_style.is_some() { name.value.clone() } else { name.value.to_ascii_lowercase() }
}

/// The tokenizer counts lines and characters from 1.
fn offset(text: &str, location: Location) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(location.line as usize - 1).map(str::len).sum();
    let column = text[line_start..].char_indices().nth(location.column as usize - 1);
    column.map_or(text.len(), |(within, _)| line_start + within)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn statements(text: &str) -> Result<Vec<String>, String> {
        let statements = Policies::parse("p.sql", text).and_then(|policies| policies.statements(&sql!("s.t"), "app"));
        Ok(statements.map_err(|error| error.to_string())?.into_iter().map(|(_, sql)| sql.to_string()).collect())
    }

    #[test]
    fn the_built_in_policies_cover_each_command() {
        assert_eq!(Policies::built_in().policies.len(), 4);
    }

    #[test]
    fn a_dumped_policy_moves_to_the_scratch_table() {
        let dumped =
            "-- é\r\ncreate policy Mine on PUBLIC.\"memories\" as restrictive for select to web using (a = ';');;";
        assert_eq!(
            statements(dumped).unwrap(),
            ["CREATE POLICY \"mine\" ON s.t AS RESTRICTIVE FOR SELECT using (a = ';')"]
        );
    }

    #[test]
    fn anything_else_is_refused_with_its_line() {
        let good = "CREATE POLICY a ON memories USING (true)";
        for (text, cause) in [
            (format!("{good};\nDROP TABLE users"), "line 2: only CREATE POLICY"),
            (format!("{good};\n\\! id"), "line 2: only CREATE POLICY"),
            (format!("{good}\n{good}"), "expected a semicolon"),
            (good.replace("memories", "users"), "not ON users"),
            (good.replace("memories", "other.memories"), "not ON other.memories"),
            (format!("{good}; CREATE POLICY b ON memories TO admin USING (true)"), "role admin"),
            ("-- nothing".into(), "not 0"),
            (format!("CREATE POLICY a ON memories USING {}true{}", "(".repeat(500), ")".repeat(500)), "recursion"),
        ] {
            let error = statements(&text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn conditions_pass_through_unchanged(value in "[a;é😀\r\n\t -]{0,10}", gap in "( |\n|\r\n|\t|/\\*é;\\*/|--;😀\n){1,3}") {
            let conditions = format!("USING{gap}(content = '{value}'){gap}WITH CHECK (true)");
            let text = format!("{gap}CREATE POLICY p ON memories{gap}{conditions}{gap};{gap}");
            prop_assert_eq!(statements(&text).unwrap(), [format!("CREATE POLICY \"p\" ON s.t  {conditions}")]);
        }
    }
}
