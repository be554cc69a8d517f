//! Reads a file of `CREATE POLICY ... ON memories` statements, and nothing else.

use arena_model::BadInput;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident};
use arena_sql::Kind::*;
use arena_sql::Node;
use arena_sql::lexer::{Token, tokens};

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
    line: usize,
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
        let tokens: Vec<Token> = tokens(text).collect();
        let statements: Vec<_> = tokens.split(|token| token.is(";")).filter(|own| !own.is_empty()).collect();
        if !(1..=MOST_POLICIES).contains(&statements.len()) {
            let found = statements.len();
            return Err(BadInput::new(
                source,
                format!("must hold 1 to {MOST_POLICIES} CREATE POLICY statements, not {found}"),
            ));
        }
        let policies = statements.into_iter().map(|statement| {
            let (start, end) = (statement[0].start, statement[statement.len() - 1].end());
            let line = 1 + text[..start].matches('\n').count();
            Policy::parse(&text[start..end], line)
                .map_err(|cause| BadInput::new(format!("{source}, line {line}"), cause))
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
    fn parse(text: &str, line: usize) -> Result<Self, String> {
        let tree = arena_sql::statements(text);
        let Some(policy) = tree.children.first().filter(|first| first.kind == CREATE_POLICY) else {
            let start: Vec<_> = tokens(text).take(2).map(|token| token.text).collect();
            return Err(format!(
                "only CREATE POLICY ... ON memories is allowed, not `{} ...`. The arena makes the table and forces \
                 row-level security itself",
                start.join(" ").chars().take(40).collect::<String>()
            ));
        };
        if let Some(next) = tree.children.get(1).and_then(|next| next.leaves().next()) {
            return Err(format!("expected a semicolon before `{}`", next.text()));
        }
        if let Some((_, cause)) = arena_sql::first_error(text) {
            return Err(cause);
        }
        let table = policy.name_in(TABLE_NAME_REF).unwrap_or_default().whole();
        if table != "memories" && table != "public.memories" {
            return Err(format!("the policy must be ON memories, not ON {table}"));
        }
        let role = |role: &Node| role.name_in(ROLE_NAME_REF).map_or("public".into(), |role| role.name);
        let roles: Vec<String> = policy.all(ROLE_REF).map(role).collect();
        let kind = [AS_POLICY_TYPE, POLICY_COMMAND].into_iter().filter_map(|kind| policy.child(kind));
        let kind: Vec<_> = kind.flat_map(Node::leaves).map(|word| word.text().to_ascii_uppercase()).collect();
        let first_condition = policy.child(USING_EXPR_CLAUSE).or(policy.child(WITH_CHECK_EXPR_CLAUSE));
        Ok(Self {
            line,
            name: policy.name_in(POLICY).unwrap_or_default().name,
            kind: Sql::verbatim(kind.join(" ")),
            roles: if roles.iter().any(|role| role == "public") { Vec::new() } else { roles },
            conditions: Sql::verbatim(first_condition.map_or("", |first| &text[first.start..])),
        })
    }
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
            (format!("CREATE POLICY a ON memories USING {}true{}", "(".repeat(500), ")".repeat(500)), "300 deep"),
        ] {
            let error = statements(&text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn conditions_pass_through_unchanged(
            value in "[a;é😀\r\n\t -]{0,10}",
            gap in "( |\n|\r\n|\t|/\\*é;\\*/|--;😀\n){1,3}",
        ) {
            let conditions = format!("USING{gap}(content = '{value}'){gap}WITH CHECK (true)");
            let text = format!("{gap}CREATE POLICY p ON memories{gap}{conditions}{gap};{gap}");
            prop_assert_eq!(statements(&text).unwrap(), [format!("CREATE POLICY \"p\" ON s.t  {conditions}")]);
        }
    }
}
