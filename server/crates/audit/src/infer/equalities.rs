//! Reads from a policy, a default or a function which values it takes to be equal.

use super::graph::{Graph, Node, Part};
use super::texts::{Origin, Text};
use super::{Carrier, ListForm};
use crate::text::expression::{Comparison, Tokens, bare, call, calls, comparisons, concatenated, constants, string};
use crate::text::lexer::{Token, tokens};

const MATCHES: [&str; 16] =
    ["=", ":=", "in", "<>", "!=", "like", "ilike", "~~", "~~*", "~", "^@", "@>", "<@", "&&", "?", "?|"];
const SEPARATORS: [char; 4] = ['.', '/', ':', '|'];

impl Graph<'_> {
    pub fn read(&mut self, text: &Text) {
        let tokens = &text.tokens[..];
        for comparison in comparisons(tokens) {
            self.compare(text, &comparison);
        }
        for (at, call) in calls(tokens) {
            // Every use counts as a source, even one that is compared with nothing.
            let operand = &tokens[at..at + call.length];
            if call.name == "current_setting"
                || self.texts.callees(&call).any(|callee| self.getters.contains_key(&callee))
            {
                self.note(text, operand);
            }
            let arguments: Vec<_> = call.arguments.iter().map(|argument| self.origins(text, argument, 0)).collect();
            if let (Origin::Policy(table, _), Some(_)) = (text.origin, self.texts.callees(&call).next()) {
                let parts = arguments.iter().flatten().filter_map(|node| match node {
                    Node::Part(part) if part.table == self.texts.catalog.root(table) => Some(part.clone()),
                    _ => None,
                });
                self.handed_to_helpers.extend(parts);
            }
            if call.name == "pg_has_role" && arguments.len() > 1 {
                self.link_role(&arguments[arguments.len() - 2], "current_user".into());
            }
            for callee in self.texts.callees(&call).collect::<Vec<_>>() {
                for ((nodes, given), declared) in
                    arguments.iter().zip(&call.arguments).zip(&self.texts.catalog.functions[callee].arguments)
                {
                    let variable = Node::Variable(callee, declared.name.clone());
                    self.join_all(nodes, std::slice::from_ref(&variable));
                    self.usage.entry(variable).or_default().constants.extend(constants(given));
                }
            }
        }
        for (at, token) in tokens.iter().enumerate().filter(|(_, token)| token.is_any(&["->>", "->", "#>>"])) {
            let path = Tokens::from(&tokens[start_of_path(tokens, at)..tokens.len().min(at + 2)]);
            let is_leaf = !token.is("->") || !tokens[at + 2..].iter().take(4).any(|next| next.is_any(&["->", "->>"]));
            for node in self.origins(text, path, 0).into_iter().filter(|_| is_leaf) {
                self.id(&node);
            }
        }
        match text.origin {
            Origin::Default(table, column) => {
                let nodes = self.note(text, tokens);
                self.join_all(&nodes, &[Node::Part(Part { table, column, ..Part::default() })]);
            }
            Origin::Function(function) if !self.getters.contains_key(&function) => self.read_results(text, function),
            _ => {}
        }
    }

    fn read_results(&mut self, text: &Text, function: usize) {
        let is_procedural =
            text.tokens.iter().any(|token| token.is("begin")) && !text.tokens.iter().any(|token| token.is("atomic"));
        for statement in text.tokens.split(|token| {
            token.is_any(&[";", "begin", "atomic", "then", "else"])
                && (is_procedural || !token.is_any(&["then", "else"]))
        }) {
            let returned = statement
                .first()
                .filter(|first| first.is("return"))
                .map(|_| &statement[1 + usize::from(statement.get(1).is_some_and(|next| next.is("query")))..]);
            let into = statement.iter().position(|token| token.is("into")).filter(|_| statement[0].is("select"));
            let variable = into.and_then(|at| statement[at + 1..].iter().find(|token| !token.is("strict"))?.name());
            let (target, value) = match (returned, variable) {
                (Some(value), _) => (Node::Result(function), value),
                (_, Some(variable)) => (Node::Variable(function, variable.into()), statement),
                _ if !is_procedural && statement.first().is_some_and(|first| first.is("select")) => {
                    (Node::Result(function), statement)
                }
                _ => continue,
            };
            let nodes = self.note(text, value);
            self.join_all(&nodes, &[target]);
        }
    }

    fn link_role(&mut self, nodes: &[Node], value: String) {
        for node in nodes {
            self.join(node, &Node::Source(Carrier::Role));
            if let Node::Part(part) = node {
                self.of_role.entry(part.clone()).or_insert_with(|| value.clone());
            }
        }
    }

    fn compare(&mut self, text: &Text, Comparison { sides, operator }: &Comparison) {
        let mut sides = *sides;
        if operator == ":=" && sides[0].len() > 1 && !sides[0][1].is(".") {
            // A declaration: the name, then its type.
            sides[0] = &sides[0][..1];
        }
        let nodes = sides.map(|side| self.note(text, side));
        let is_prefix_match = ["like", "~~", "^@"].contains(&operator.as_str());
        for (this, other) in [(0, 1), (1, 0)] {
            for node in &nodes[this] {
                let Node::Part(part) = node else {
                    let passed = self.passed.get(node).filter(|_| is_prefix_match).cloned().unwrap_or_default();
                    let columns =
                        passed.iter().filter_map(|node| if let Node::Part(part) = node { Some(part) } else { None });
                    if columns.filter(|part| self.composite(text, part, sides[other], false)).count() > 0 {
                        return;
                    }
                    let usage = self.usage.entry(node.clone()).or_default();
                    usage.constants.extend(constants(sides[other]));
                    usage.is_ordered |= ["<", ">", "<=", ">="].contains(&operator.as_str());
                    usage.list = usage
                        .list
                        .or((this == 0 && ["?", "@>"].contains(&operator.as_str())).then_some(ListForm::Json));
                    continue;
                };
                if matches!(text.origin, Origin::Policy(table, _) if self.texts.catalog.root(table) == part.table) {
                    self.guarded.insert(part.clone());
                }
                if !MATCHES.contains(&operator.as_str())
                    || self.contained(text, part, sides[other])
                    || self.composite(text, part, sides[other], operator == "=")
                    || is_prefix_match && self.under_a_root(text, part, sides[other])
                {
                    return;
                }
                if nodes[other] == [Node::Source(Carrier::Role)] {
                    let written = sides[other].iter().map(|token| token.text).collect::<Vec<_>>().join(" ");
                    let prefix: usize = concatenated(sides[this])
                        .into_iter()
                        .map_while(string)
                        .map(|prefix| prefix.chars().count())
                        .sum();
                    self.link_role(std::slice::from_ref(node), format!("substr(({written})::text, {})", prefix + 1));
                }
            }
        }
        if MATCHES.contains(&operator.as_str()) {
            self.join_all(&nodes[0], &nodes[1]);
        }
    }

    /// `column @> jsonb_build_object('key', identity)`.
    fn contained(&mut self, text: &Text, part: &Part, other: Tokens) -> bool {
        let Some(built) = call(bare(other)).filter(|call| call.name.ends_with("_build_object")) else { return false };
        for pair in built.arguments.chunks_exact(2) {
            let inner = Part { path: part.path.iter().cloned().chain(string(pair[0])).collect(), ..part.clone() };
            let nodes = self.note(text, pair[1]);
            self.join_all(&nodes, &[Node::Part(inner)]);
        }
        true
    }

    /// `starts_with(path, home())`, where the helper ends the key with a separator.
    fn under_a_root(&mut self, text: &Text, part: &Part, other: Tokens) -> bool {
        let ending = |callee: usize| {
            let body = tokens(&self.texts.catalog.functions[callee].body);
            let mut appended = body.windows(2).filter(|pair| pair[0].is("||")).filter_map(|pair| pair[1].string());
            appended.find(|text| text.len() == 1 && text.contains(SEPARATORS))
        };
        let separator = calls(other).find_map(|(_, call)| self.texts.callees(&call).find_map(ending));
        let Some(separator) = separator.filter(|_| part.segment.is_none()) else { return false };
        let nodes = self.note(text, other);
        self.join_all(&nodes, &[Node::Part(Part { segment: Some((separator, 0)), ..part.clone() })]);
        true
    }

    /// `column LIKE 'memories.' || identity || '.%'`, where the column holds more than the key.
    fn composite(&mut self, text: &Text, part: &Part, other: Tokens, is_exact: bool) -> bool {
        let pieces = concatenated(other);
        let fixed: String = pieces.iter().filter_map(|piece| string(piece)).collect();
        let column = &self.texts.catalog.relations[part.table].columns[part.column].name;
        let is_path = ["prefix", "namespace", "path"].contains(&column.as_str());
        let separator = fixed.chars().find(|character| SEPARATORS.contains(character)).or(is_path.then_some('.'));
        // A constant prefix beside a test of one segment, with no way around either, is the form of every row.
        let has = |word| text.tokens.iter().any(|token| token.is(word));
        let is_the_form = fixed.ends_with('%') && separator.is_some() && has("split_part") && !has("or");
        if pieces.len() < 2 && !is_the_form
            || part.segment.is_some()
            || (separator.is_none() && string(pieces[0]).is_none_or(|prefix| prefix == "%"))
        {
            return false;
        }
        let at = |index: usize| Part { segment: separator.map(|separator| (separator.into(), index)), ..part.clone() };
        let (mut index, mut after_key) = (0, false);
        for piece in pieces {
            let Some(fixed) = string(piece) else {
                let nodes = self.note(text, piece);
                self.join_all(&nodes, &[Node::Part(at(index))]);
                after_key = true;
                continue;
            };
            // The anchor of a regular expression.
            let fixed = fixed.trim_start_matches('^');
            for (position, segment) in fixed.split(separator.unwrap_or('\0')).enumerate() {
                (index, after_key) = if position > 0 { (index + 1, false) } else { (index, after_key) };
                if !(after_key || segment.is_empty() || is_the_form && segment == "%") {
                    self.affixes.entry(at(index)).or_insert_with(|| segment.replace('%', "notes").replace('\\', ""));
                }
            }
        }
        if is_exact && separator.is_some() {
            self.affixes.entry(at(index + 1)).or_default();
        }
        true
    }
}

/// Where the JSON expression whose arrow is at `arrow` starts.
fn start_of_path(tokens: &[Token], arrow: usize) -> usize {
    let (mut start, mut depth) = (arrow, 0);
    while start > 0 {
        let (before, here) = (&tokens[start - 1], &tokens[start]);
        let joins = |token: &Token| token.is_any(&["->", "->>", "#>", "#>>", "::", "."]);
        let is_callee = here.is("(")
            && before.name().is_some()
            && !before.is_any(&["select", "and", "or", "not", "where", "when", "then", "in", "on", "return"]);
        if depth == 0 && (before.is("(") || !(joins(before) || joins(here) || is_callee)) {
            break;
        }
        depth += i32::from(before.is(")")) - i32::from(before.is("("));
        start -= 1;
    }
    start
}
