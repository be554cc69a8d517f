//! What an expression is, whatever brackets and casts are around it.

use crate::Kind::{self, *};
use crate::lexer::unquoted;
use crate::{Name, Node};

const EXPRESSIONS: [Kind; 20] = [
    ARRAY_EXPR,
    BETWEEN_EXPR,
    BIN_EXPR,
    CALL_EXPR,
    CASE_EXPR,
    CAST_EXPR,
    COLLATE,
    COMPOUND_SELECT,
    FIELD_EXPR,
    INDEX_EXPR,
    LITERAL,
    NAME_REF,
    PAREN_EXPR,
    PAREN_SELECT,
    PLPGSQL_EXPR,
    POSTFIX_EXPR,
    PREFIX_EXPR,
    SELECT,
    SLICE_EXPR,
    TUPLE_EXPR,
];
const COMPARING: &str = "= <> < > <= >= ~~ ~~* !~~ ~ ~* in is @> <@ && ? ?| ^@";

pub struct Comparison<'a> {
    pub sides: [&'a Node; 2],
    /// In one spelling: `LIKE` is `~~`, `IS NOT DISTINCT FROM` is `=`, and `NOT IN` is `<>`.
    pub operator: String,
}

impl<'a> Comparison<'a> {
    /// Each side, with the other.
    pub fn both_ways(&self) -> [(&'a Node, &'a Node); 2] {
        [(self.sides[0], self.sides[1]), (self.sides[1], self.sides[0])]
    }
}

/// A call of a function, or of a form such as `EXISTS` or `ANY`.
pub struct Call<'a> {
    pub node: &'a Node,
    pub schema: Option<String>,
    pub name: String,
    pub arguments: Vec<&'a Node>,
}

impl<'a> Call<'a> {
    /// What is passed for a parameter, by its name or else by its position.
    pub fn argument(&self, position: usize, parameter: &str) -> Option<&'a Node> {
        let mut named =
            self.node.child(ARG_LIST)?.children.iter().filter_map(|given| given.child(NAMED_ARG)).peekable();
        let positional = self.arguments.len() - named.clone().count();
        let by_name = named.find(|given| given.name_in(PARAM_NAME_REF).is_some_and(|own| own.name == parameter));
        by_name.map_or(self.arguments[..positional].get(position).copied(), Node::first_operand)
    }
}

impl Node {
    /// The outermost expressions below it.
    pub fn operands(&self) -> impl Iterator<Item = &Self> {
        let is_expression = |node: &Self| EXPRESSIONS.contains(&node.kind);
        let types = [PATH_TYPE, VARCHAR_TYPE, CHARACTER_TYPE, ARRAY_TYPE];
        let below = self.children.iter().filter(move |child| !types.contains(&child.kind));
        below
            .flat_map(move |child| child.walk_while(move |node| !is_expression(node)))
            .filter(move |own| is_expression(own))
    }

    pub fn first_operand(&self) -> Option<&Self> {
        self.operands().next()
    }

    /// Without the brackets and casts around it. A subquery that reads nothing counts as brackets.
    pub fn bare(&self) -> &Self {
        let mut node = self;
        loop {
            let is_wrapper = match node.kind {
                PAREN_EXPR | PAREN_SELECT | CAST_EXPR | COLLATE => true,
                SELECT | PLPGSQL_EXPR => node.child(FROM_CLAUSE).is_none() && node.selected().len() == 1,
                _ => false,
            };
            match is_wrapper.then(|| node.first_operand()).flatten() {
                Some(inner) => node = inner,
                None => return node,
            }
        }
    }

    /// The two sides of this very node, and its operator in lower case.
    pub fn binary(&self) -> Option<(&Self, String, &Self)> {
        let ([left, operator, right], BIN_EXPR) = (&self.children[..], self.kind) else { return None };
        let spelled = match operator.kind {
            IS_NOT_DISTINCT_FROM => "=",
            IS_DISTINCT_FROM | NOT_IN | NEQ => "<>",
            IS_NOT => "is",
            LIKE_KW => "~~",
            ILIKE_KW => "~~*",
            NOT_LIKE | NOT_ILIKE => "!~~",
            OPERATOR_CALL => operator.text().trim_end_matches([')', ' ']).rsplit(['.', '(']).next()?,
            _ => operator.text(),
        };
        Some((left, spelled.to_ascii_lowercase(), right))
    }

    /// The operands of a run of one operator, such as `or`, however they are bracketed.
    pub fn joined_by(&self, operator: &str) -> Vec<&Self> {
        match self.bare().binary() {
            Some((left, own, right)) if own == operator => {
                [left.joined_by(operator), right.joined_by(operator)].concat()
            }
            _ => vec![self],
        }
    }

    /// The pieces of `a || b || c`, or of a call of `concat`.
    pub fn concatenated(&self) -> Vec<&Self> {
        match self.bare().call().filter(|call| call.name == "concat") {
            Some(call) => call.arguments,
            None => self.joined_by("||"),
        }
    }

    /// The comparison that this very node is.
    pub fn comparison(&self) -> Option<Comparison<'_>> {
        if let Some(Call { arguments, .. }) = self.call().filter(|call| call.name == "starts_with") {
            return Some(Comparison { sides: arguments.try_into().ok()?, operator: "^@".into() });
        }
        let (left, operator, right) = self.binary()?;
        COMPARING.split(' ').any(|known| known == operator).then_some(Comparison { sides: [left, right], operator })
    }

    /// Every comparison, with each value of a `CASE x WHEN` and each end of a `BETWEEN`.
    pub fn comparisons(&self) -> impl Iterator<Item = Comparison<'_>> {
        self.walk().flat_map(|node| {
            let (subject, others, operator): (_, Vec<&Self>, _) = match node.kind {
                BETWEEN_EXPR => (node.first_operand(), node.operands().skip(1).collect(), "<="),
                CASE_EXPR => {
                    let cases = node.child(WHEN_CLAUSE_LIST).into_iter().flat_map(|list| &list.children);
                    let subject = node.children.get(1).filter(|own| own.kind != WHEN_CLAUSE_LIST);
                    (subject, cases.filter_map(Self::first_operand).collect(), "=")
                }
                PLPGSQL_CASE_STMT => {
                    let cases = node.children.iter().filter(|own| own.kind == PLPGSQL_CASE_WHEN);
                    let values = cases.filter_map(|case| case.child(PLPGSQL_EXPR)).flat_map(Self::selected);
                    (node.child(PLPGSQL_EXPR), values.collect(), "=")
                }
                _ => return Vec::from_iter(node.comparison()),
            };
            let each = |other| Some(Comparison { sides: [subject?, other], operator: operator.into() });
            others.into_iter().filter_map(each).collect()
        })
    }

    /// The call that this very node is.
    pub fn call(&self) -> Option<Call<'_>> {
        let callee = self.children.first().filter(|_| self.kind == CALL_EXPR)?;
        let (Name { qualifier, name }, list) = match self.child(ARG_LIST) {
            Some(list) => (callee.name()?, list),
            None => (callee.leaves().next()?.name()?, callee),
        };
        Some(Call { node: self, schema: qualifier, name, arguments: list.operands().collect() })
    }

    /// Every call, the outer before the inner.
    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.walk().filter_map(Self::call)
    }

    pub fn calls_of(&self, name: &str) -> impl Iterator<Item = Call<'_>> {
        self.calls().filter(move |call| call.name == name)
    }

    /// The contents of a string constant.
    pub fn string(&self) -> Option<String> {
        Some(self.bare()).filter(|bare| bare.kind == LITERAL).and_then(|bare| unquoted(bare.text()))
    }

    /// The constants that it consists of: one, or a list.
    pub fn constants(&self) -> Vec<String> {
        let node = self.bare();
        match (node.kind, node.children.first().map(|first| first.kind)) {
            (LITERAL, Some(INT_NUMBER | NUMERIC_NUMBER | TRUE_KW | FALSE_KW)) => vec![node.text().to_ascii_lowercase()],
            (LITERAL, _) => Vec::from_iter(node.string()),
            (PREFIX_EXPR, Some(MINUS)) => {
                node.operands().flat_map(Self::constants).map(|own| format!("-{own}")).collect()
            }
            (ARRAY_EXPR | TUPLE_EXPR, _) => node.operands().flat_map(Self::constants).collect(),
            (CALL_EXPR, Some(ANY_FN | ALL_FN | SOME_FN)) => {
                node.operands().flat_map(Self::constants).flat_map(|list| elements(&list)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The types that anything in it is cast to, as written and in lower case.
    pub fn casts(&self) -> impl Iterator<Item = String> {
        let is_type = |node: &&Self| [PATH_TYPE, ARRAY_TYPE].contains(&node.kind);
        self.all(CAST_EXPR)
            .filter_map(move |cast| Some(cast.children.iter().find(is_type)?.text().to_ascii_lowercase()))
    }
}

/// The items of `{a,b}`, or else the text itself.
pub(crate) fn elements(text: &str) -> Vec<String> {
    match text.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        Some(items) => items.split(',').map(|item| item.trim_matches([' ', '"']).to_owned()).collect(),
        None => vec![text.into()],
    }
}

#[cfg(test)]
mod tests {
    use crate::expression;

    #[test]
    fn comparisons_are_found_at_any_depth() {
        let tree = expression(
            "(a = f(1, 2)) OR EXISTS (SELECT FROM m WHERE m.b IS NOT DISTINCT FROM c AND d NOT IN ('x'))
             OR CASE e WHEN 'y' THEN g LIKE h || '%' END",
        );
        let shown =
            |one: super::Comparison| format!("{} {} {}", one.sides[0].text(), one.operator, one.sides[1].text());
        let found: Vec<_> = tree.comparisons().map(shown).collect();
        assert_eq!(found, ["a = f(1, 2)", "m.b = c", "d <> ('x')", "e = 'y'", "g ~~ h || '%'"]);
    }

    #[test]
    fn constants_come_from_lists_of_each_kind() {
        for list in ["ANY ((ARRAY['a'::character varying(2), 'b'])::text[])", "('a', 'b')", "ANY ('{a,b}'::text[])"] {
            let tree = expression(&format!("x = {list}"));
            assert_eq!(tree.comparison().unwrap().sides[1].constants(), ["a", "b"], "{list}");
        }
    }

    #[test]
    fn an_argument_is_found_by_name_or_position() {
        let tree = expression("s.f(1, last => 3, middle := 2)");
        let call = tree.call().unwrap();
        let given = [(0, "first"), (1, "middle"), (2, "last"), (1, "other")];
        let given = given.map(|(position, name)| call.argument(position, name).map(|node| node.text()));
        assert_eq!(given, [Some("1"), Some("2"), Some("3"), None]);
    }
}
