//! Finds comparisons, calls and column references among tokens.

use super::lexer::{Kind, Token};

pub type Tokens<'t> = &'t [Token<'t>];

const OPERATORS: [&str; 23] = [
    "=", "<>", "!=", "<", ">", "<=", ">=", "~~", "~~*", "!~~", "~", "~*", "like", "ilike", "in", "is", "@>", "<@",
    "&&", "?", "?|", "^@", ":=",
];
const OPERAND_ENDS: [&str; 36] = [
    ",",
    ";",
    "and",
    "or",
    "not",
    "where",
    "on",
    "when",
    "then",
    "else",
    "select",
    "if",
    "elsif",
    "return",
    "set",
    "having",
    "case",
    "as",
    "order",
    "limit",
    "group",
    "end",
    "from",
    "join",
    "union",
    "loop",
    "into",
    "begin",
    "declare",
    "left",
    "inner",
    "returning",
    "using",
    "for",
    "offset",
    "except",
];
/// Calls that leave a value as it is, for our purposes.
const TRANSPARENT: [&str; 9] = ["lower", "upper", "coalesce", "nullif", "any", "trim", "btrim", "to_jsonb", "unnest"];
const TYPE_WORDS: [&str; 6] = ["varying", "precision", "with", "without", "time", "zone"];

pub struct Comparison<'t> {
    pub sides: [Tokens<'t>; 2],
    /// In lower case. `IS NOT DISTINCT FROM` is `=`.
    pub operator: String,
}

fn depth_change(token: &Token) -> i32 {
    i32::from(token.is_any(&["(", "["])) - i32::from(token.is_any(&[")", "]"]))
}

/// How many of `tokens` make one operand. Going backwards, brackets count the other way.
fn operand_length<'t>(tokens: impl Iterator<Item = &'t Token<'t>>, direction: i32) -> usize {
    let mut depth = 0;
    let within = tokens.take_while(|token| {
        let ends = depth == 0 && (token.is_any(&OPERAND_ENDS) || token.is_any(&OPERATORS));
        depth += direction * depth_change(token);
        !ends && depth >= 0
    });
    within.count()
}

pub fn operand_at<'t>(tokens: Tokens<'t>) -> Tokens<'t> {
    &tokens[..operand_length(tokens.iter(), 1)]
}

pub fn comparisons<'t>(tokens: Tokens<'t>) -> Vec<Comparison<'t>> {
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if let Some(("starts_with", [left, right])) =
            call(&tokens[at..]).as_ref().map(|call| (call.name.as_str(), &call.arguments[..]))
        {
            found.push(Comparison { sides: [left, right], operator: "^@".into() });
        }
        if !token.is_any(&OPERATORS) {
            continue;
        }
        let negated_before = usize::from(at > 0 && tokens[at - 1].is("not"));
        let before = &tokens[..at - negated_before];
        let left = &before[before.len() - operand_length(before.iter().rev(), -1)..];
        let words = tokens[at + 1..]
            .iter()
            .take_while(|next| token.is("is") && next.is_any(&["not", "distinct", "from"]))
            .count();
        let operator = match words {
            2 => "<>".into(),
            3 => "=".into(),
            _ if negated_before == 1 => "<>".into(),
            _ => token.text.to_ascii_lowercase(),
        };
        found.push(Comparison { sides: [left, operand_at(&tokens[at + 1 + words..])], operator });
    }
    found
}

/// The index of the bracket that closes the one at the start.
fn closing(tokens: Tokens) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += depth_change(token);
        depth == 0
    })
}

/// Splits at each `separator` that is inside no bracket.
pub fn split<'t>(tokens: Tokens<'t>, separator: &str) -> Vec<Tokens<'t>> {
    let mut depth = 0;
    let parts = tokens.split(|token| {
        depth += depth_change(token);
        depth == 0 && token.is(separator)
    });
    parts.collect()
}

pub struct Call<'t> {
    pub schema: Option<String>,
    pub name: String,
    pub arguments: Vec<Tokens<'t>>,
    pub length: usize,
}

/// The call that `tokens` starts with.
pub fn call<'t>(tokens: Tokens<'t>) -> Option<Call<'t>> {
    let (schema, name, open) = qualified(tokens)?;
    let close = open + closing(tokens.get(open..).filter(|rest| rest.first().is_some_and(|token| token.is("(")))?)?;
    let arguments = split(&tokens[open + 1..close], ",").into_iter().filter(|argument| !argument.is_empty()).collect();
    Some(Call { schema, name, arguments, length: close + 1 })
}

/// Every call, the outer before the inner, with its position.
pub fn calls<'t>(tokens: Tokens<'t>) -> impl Iterator<Item = (usize, Call<'t>)> {
    (0..tokens.len())
        .filter(|&at| at == 0 || !tokens[at - 1].is_any(&[".", "::"]))
        .filter_map(|at| Some((at, call(&tokens[at..])?)))
}

/// The `name` or `qualifier.name` that `tokens` starts with, and its length.
pub fn qualified(tokens: Tokens) -> Option<(Option<String>, String, usize)> {
    let (mut qualifier, mut name, mut length) = (None, tokens.first()?.name()?, 1);
    while let Some(next) = tokens.get(length).filter(|dot| dot.is(".")).and_then(|_| tokens.get(length + 1)?.name()) {
        (qualifier, name, length) = (Some(name.into_owned()), next, length + 2);
    }
    Some((qualifier, name.into_owned(), length))
}

/// Without the parentheses, casts and aliases around it.
pub fn bare<'t>(mut tokens: Tokens<'t>) -> Tokens<'t> {
    loop {
        let before = tokens.len();
        if tokens.first().is_some_and(|token| token.is("(")) && closing(tokens) == Some(tokens.len() - 1) {
            tokens = &tokens[1..tokens.len() - 1];
        }
        if let Some(cast) = split(tokens, "::").last().filter(|cast| cast.len() < tokens.len()) {
            let after_name = qualified(cast).map_or(&[][..], |(.., length)| &cast[length..]);
            if after_name.iter().all(|token| {
                token.kind == Kind::Number || token.is_any(&TYPE_WORDS) || token.is_any(&["(", ")", "[", "]", ","])
            }) {
                tokens = &tokens[..tokens.len() - cast.len() - 1];
            }
        }
        if tokens.len() == before {
            return tokens;
        }
    }
}

pub fn string(tokens: Tokens) -> Option<String> {
    if let [only] = bare(tokens) { only.string() } else { None }
}

/// The constants that an operand consists of: one, or a list.
pub fn constants(tokens: Tokens) -> Vec<String> {
    let tokens = bare(tokens);
    match tokens {
        [only] if only.kind == Kind::Number || only.is_any(&["true", "false"]) => vec![only.text.to_ascii_lowercase()],
        [sign, number] if sign.is("-") && number.kind == Kind::Number => vec![format!("-{}", number.text)],
        [only] => only.string().into_iter().collect(),
        [first, inner @ .., _] if first.is("array") && !inner.is_empty() => constants(&inner[1..]),
        [first, rest @ ..] if first.is_any(&["any", "all"]) => {
            let listed = |value: String| match value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                Some(items) => items.split(',').map(|item| item.trim_matches([' ', '"']).to_owned()).collect(),
                None => vec![value],
            };
            constants(rest).into_iter().flat_map(listed).collect()
        }
        _ => match split(tokens, ",").as_slice() {
            items @ [_, _, ..] if !tokens[0].is("select") => items.iter().flat_map(|item| constants(item)).collect(),
            _ => Vec::new(),
        },
    }
}

/// Splits `root -> 'a' ->> 'b'` into its root and its keys. A key that is no constant is the third part.
pub fn json_path<'t>(tokens: Tokens<'t>) -> (Tokens<'t>, Vec<String>, Option<Tokens<'t>>) {
    let (tokens, mut depth) = (bare(tokens), 0);
    let arrow = tokens.iter().rposition(|token| {
        depth -= depth_change(token);
        depth == 0 && token.is_any(&["->", "->>", "#>", "#>>"])
    });
    let (root, keys, dynamic) = match (arrow, call(tokens)) {
        (Some(at), _) => match string(&tokens[at + 1..]) {
            Some(path) if tokens[at].text.starts_with('#') => (
                &tokens[..at],
                path.trim_matches(['{', '}']).split(',').map(|key| key.trim_matches([' ', '"']).into()).collect(),
                None,
            ),
            Some(key) => (&tokens[..at], vec![key], None),
            None => (&tokens[..at], Vec::new(), Some(&tokens[at + 1..])),
        },
        (None, Some(call))
            if call.name.contains("_extract_path") && call.length == tokens.len() && call.arguments.len() > 1 =>
        {
            let keys = call.arguments[1..].iter().flat_map(|argument| argument.iter().filter_map(Token::string));
            (call.arguments[0], keys.collect(), None)
        }
        _ => return (tokens, Vec::new(), None),
    };
    let (root, outer, _) = json_path(root);
    (root, [outer, keys].concat(), dynamic)
}

/// A column, or a part of one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    pub qualifier: Option<String>,
    pub name: String,
    pub path: Vec<String>,
    /// The separator, and the position from 0.
    pub segment: Option<(String, usize)>,
}

pub fn reference(tokens: Tokens) -> Option<Reference> {
    let (root, path, _) = json_path(tokens);
    if let [parameter] = root
        && parameter.kind == Kind::Parameter
    {
        return Some(Reference { name: parameter.text.into(), path, ..Reference::default() });
    }
    if let Some((qualifier, name, _)) = qualified(root).filter(|(.., length)| *length == root.len()) {
        return Some(Reference { qualifier, name, path, segment: None });
    }
    let position = |tokens: Tokens| constants(tokens).first()?.parse::<usize>().ok()?.checked_sub(1);
    let segment = |of: Tokens, separator: String, position| {
        Some(Reference { segment: Some((separator, position)), ..reference(of)? })
    };
    if let [array @ .., open, index, close] = root
        && open.is("[")
        && close.is("]")
    {
        // Supabase generates this column from a file's name.
        if let Some(tokens) = reference(array).filter(|column| column.name == "path_tokens") {
            let segment = Some(("/".into(), position(std::slice::from_ref(index))?));
            return Some(Reference { name: "name".into(), segment, ..tokens });
        }
        let call = call(bare(array))?;
        let separator = call.arguments.get(1).map_or(Some("/".into()), |separator| string(separator))?;
        return segment(call.arguments.first()?, separator, position(std::slice::from_ref(index))?);
    }
    let call = call(root).filter(|call| call.length == root.len())?;
    match call.arguments[..] {
        [of, separator, index] if call.name == "split_part" => segment(of, string(separator)?, position(index)?),
        [first, ..] if TRANSPARENT.contains(&call.name.as_str()) => {
            reference(first).map(|inner| Reference { path: [inner.path.clone(), path].concat(), ..inner })
        }
        _ => None,
    }
}

/// The operands of `a || b || c`, however they are bracketed.
pub fn concatenated<'t>(tokens: Tokens<'t>) -> Vec<Tokens<'t>> {
    let tokens = bare(tokens);
    match (split(tokens, "||"), call(tokens)) {
        (parts, _) if parts.len() > 1 => parts.into_iter().flat_map(concatenated).collect(),
        (_, Some(call)) if call.name == "concat" && call.length == tokens.len() => call.arguments,
        _ => vec![tokens],
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::text::lexer::tokens;

    fn shown(tokens: Tokens) -> String {
        tokens.iter().map(|token| token.text).collect()
    }

    #[test]
    fn comparisons_are_found_at_any_depth() {
        let tokens = tokens(
            "(a = f(1, 2)) OR EXISTS (SELECT 1 FROM m WHERE m.b IS NOT DISTINCT FROM c AND d NOT IN ('x', 'y'))",
        );
        let found = comparisons(&tokens);
        let found: Vec<_> = found
            .iter()
            .map(|one| format!("{} {} {}", shown(one.sides[0]), one.operator, shown(one.sides[1])))
            .collect();
        assert_eq!(found, ["a = f(1,2)", "m.b = c", "d <> ('x','y')"]);
    }

    #[test]
    fn a_reference_shows_through_casts_paths_and_segments() {
        let found =
            |text| reference(&tokens(text)).map(|found| format!("{} {:?} {:?}", found.name, found.path, found.segment));
        assert_eq!(found("(((t.meta -> 'a'::text) ->> 'b'::text))::uuid").unwrap(), r#"meta ["a", "b"] None"#);
        assert_eq!(found("lower((\"Id\")::character varying(8))").unwrap(), "Id [] None");
        assert_eq!(found("(storage.foldername(name))[1]").unwrap(), r#"name [] Some(("/", 0))"#);
        assert_eq!(found("split_part(prefix, '.'::text, 2)").unwrap(), r#"prefix [] Some((".", 1))"#);
        assert_eq!((found("auth.uid()"), found("a || b")), (None, None));
    }

    #[test]
    fn constants_come_from_lists_of_each_kind() {
        for list in [
            "ANY ((ARRAY['a'::character varying, 'b'::character varying])::text[])",
            "('a', 'b')",
            "ANY ('{a,b}'::text[])",
        ] {
            assert_eq!(constants(&tokens(list)), ["a", "b"], "{list}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn operands_lie_on_their_own_side_in_any_text(text in r"( |a|1|'s'|\(|\)|\[|\]|,|\.|::|=|->|\|\||not |is |any|array|split_part){0,14}") {
            let tokens = tokens(&text);
            for Comparison { sides: [left, right], .. } in comparisons(&tokens) {
                prop_assert!(left.last().zip(right.first()).is_none_or(|(left, right)| left.end() < right.start));
            }
            let _ = (reference(&tokens), constants(&tokens), concatenated(&tokens));
        }
    }
}
