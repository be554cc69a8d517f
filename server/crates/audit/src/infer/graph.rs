//! Joins everything that must hold the same value: columns, settings, claims, variables and results.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::names::{self, Certainty};
use super::texts::{Origin, Text, Texts};
use super::{Carrier, Family, Level, ListForm};
use crate::text::expression::{
    Comparison, Tokens, bare, call, calls, comparisons, concatenated, constants, json_path, operand_at, reference,
    split, string,
};
use crate::text::lexer::Token;

const ROLE_WORDS: [&str; 4] = ["current_user", "session_user", "current_role", "user"];
const MATCHES: [&str; 16] =
    ["=", ":=", "in", "<>", "!=", "like", "ilike", "~~", "~~*", "~", "^@", "@>", "<@", "&&", "?", "?|"];
const SEPARATORS: [char; 4] = ['.', '/', ':', '|'];
const DEEPEST: usize = 24;

/// A column, or a part of one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part {
    pub table: usize,
    pub column: usize,
    pub path: Vec<String>,
    pub segment: Option<(String, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Node {
    Part(Part),
    Source(Carrier),
    Variable(usize, String),
    Result(usize),
}

/// What the SQL says about a source, beside what it is equal to.
#[derive(Default)]
pub struct Usage {
    pub constants: BTreeSet<String>,
    pub family: Option<Family>,
    pub list: Option<ListForm>,
    pub is_ordered: bool,
}

pub struct Graph<'a> {
    texts: &'a Texts<'a>,
    pub nodes: BTreeMap<Node, usize>,
    parents: Vec<usize>,
    levels: Vec<Option<(Certainty, Level)>>,
    pub usage: BTreeMap<Node, Usage>,
    /// Parts that their own table's policies compare with something.
    pub guarded: BTreeSet<Part>,
    /// The fixed text in front of a key, and whole fixed segments, of composite columns.
    pub affixes: BTreeMap<Part, String>,
    /// For a part compared with the database role: SQL for the role's own value.
    pub of_role: BTreeMap<Part, String>,
    /// Functions that read whichever setting or claim their first argument names, with the text before it.
    getters: HashMap<usize, Carrier>,
    json_setting: String,
}

impl<'a> Graph<'a> {
    pub fn new(texts: &'a Texts<'a>, json_setting: String) -> Self {
        let (nodes, usage, guarded, affixes, of_role, getters) = Default::default();
        let mut graph = Self {
            texts,
            nodes,
            parents: Vec::new(),
            levels: Vec::new(),
            usage,
            guarded,
            affixes,
            of_role,
            getters,
            json_setting,
        };
        // Twice, for a getter that wraps another.
        for text in texts.all.iter().chain(&texts.all) {
            graph.find_getter(text);
        }
        graph
    }

    pub fn id(&mut self, node: &Node) -> usize {
        if let Some(&id) = self.nodes.get(node) {
            return id;
        }
        let level = match node {
            Node::Part(part) if part.segment.is_none() => {
                let table = &self.texts.catalog.relations[part.table];
                let (column, kind) = (&table.columns[part.column].name, &table.columns[part.column].r#type);
                let is_primary =
                    table.uniques.iter().any(|unique| unique.is_primary && unique.columns == [column.clone()]);
                let can_be_an_id = kind.is_text() || kind.is_integer() || kind.base == "uuid" || !part.path.is_empty();
                let by_name = names::level_of_column(part.path.last().unwrap_or(column));
                by_name.or(names::level_of_table(&table.name).filter(|_| is_primary)).filter(|_| can_be_an_id)
            }
            Node::Source(carrier) => carrier.name().and_then(names::level_of_source),
            _ => None,
        };
        self.nodes.insert(node.clone(), self.parents.len());
        self.parents.push(self.parents.len());
        self.levels.push(level);
        self.parents.len() - 1
    }

    pub fn class(&self, mut id: usize) -> usize {
        while self.parents[id] != id {
            id = self.parents[id];
        }
        id
    }

    pub fn level(&self, class: usize) -> Option<(Certainty, Level)> {
        self.levels[class]
    }

    pub fn state(&mut self, node: &Node, level: Level) {
        let id = self.id(node);
        let class = self.class(id);
        self.levels[class] = Some((Certainty::Stated, level));
    }

    /// A faulty policy may compare a tenant with a user, and must not teach us that they are one.
    pub fn join(&mut self, left: &Node, right: &Node) {
        let ids = [self.id(left), self.id(right)];
        let [kept, merged] = ids.map(|id| self.class(id));
        let (first, second) = (self.levels[kept], self.levels[merged]);
        if first
            .zip(second)
            .is_some_and(|(first, second)| first.0.min(second.0) > Certainty::Maybe && first.1 != second.1)
        {
            return;
        }
        self.parents[merged] = kept;
        // Between two guesses, a user or a tenant outweighs a constant.
        self.levels[kept] =
            first.into_iter().chain(second).max_by_key(|(certainty, level)| (*certainty, std::cmp::Reverse(*level)));
    }

    fn join_all(&mut self, left: &[Node], right: &[Node]) {
        left.iter().for_each(|left| right.iter().for_each(|right| self.join(left, right)));
    }

    fn is_first_argument(&self, text: &Text, tokens: Tokens) -> bool {
        let Origin::Function(function) = text.origin else { return false };
        let first = self.texts.catalog.functions[function].arguments.first();
        reference(tokens).zip(first).is_some_and(|(found, first)| found.name == first.name || found.name == "$1")
    }

    fn find_getter(&mut self, text: &Text) {
        let Origin::Function(function) = text.origin else { return };
        for (at, token) in text.tokens.iter().enumerate() {
            let carrier = match call(&text.tokens[at..]) {
                Some(call)
                    if call
                        .arguments
                        .first()
                        .and_then(|name| concatenated(name).pop())
                        .is_some_and(|last| self.is_first_argument(text, last)) =>
                {
                    let prefix: String = concatenated(call.arguments[0]).into_iter().filter_map(string).collect();
                    let wrapped = self.texts.callees(&call).find_map(|callee| self.getters.get(&callee)).cloned();
                    (call.name == "current_setting").then_some(Carrier::Setting(prefix)).or(wrapped)
                }
                _ if token.is_any(&["->", "->>"])
                    && self.is_first_argument(text, &text.tokens[at + 1..text.tokens.len().min(at + 2)]) =>
                {
                    let outer = text.tokens[..at]
                        .rchunks_exact(2)
                        .map_while(|pair| pair[1].string().filter(|_| pair[0].is("->")));
                    Some(Carrier::Claim(
                        self.json_setting.clone(),
                        outer.collect::<Vec<_>>().into_iter().rev().collect(),
                    ))
                }
                _ => None,
            };
            self.getters.extend(carrier.map(|carrier| (function, carrier)));
        }
    }

    /// Whatever an operand's value comes from.
    fn origins(&self, text: &Text, operand: Tokens, depth: usize) -> Vec<Node> {
        let tokens = bare(operand);
        let Some(first) = tokens.first().filter(|_| depth < DEEPEST) else { return Vec::new() };
        let within = |parts: Vec<Tokens>| {
            parts.into_iter().flat_map(|part| self.origins(text, part, depth + 1)).collect::<Vec<_>>()
        };
        if first.is("select") {
            let item = operand_at(&tokens[1 + usize::from(tokens.get(1).is_some_and(|next| next.is("distinct")))..]);
            let from = split(tokens, "from")
                .get(1)
                .filter(|_| !self.texts.names_a_table(text, tokens))
                .and_then(|from| Some(&from[..call(from)?.length]));
            return within(vec![from.unwrap_or(item)]);
        }
        if tokens.len() == 1 && first.is_any(&ROLE_WORDS) {
            return vec![Node::Source(Carrier::Role)];
        }
        let function = if let Origin::Function(function) = text.origin { Some(function) } else { None };
        let (root, path, _) = json_path(tokens);
        if let Some(found) = reference(tokens).filter(|_| !first.is_any(&["coalesce", "null", "true", "false"])) {
            let arguments = function.map_or(&[][..], |function| &self.texts.catalog.functions[function].arguments);
            let position = found.name.strip_prefix('$').and_then(|number| number.parse::<usize>().ok());
            let argument = arguments
                .iter()
                .enumerate()
                .find(|(at, argument)| argument.name == found.name || Some(at + 1) == position);
            return match (self.texts.column(text, &found, first.start), function, argument) {
                (Some((table, column)), ..) => {
                    vec![Node::Part(Part { table, column, path: found.path, segment: found.segment })]
                }
                _ if found.qualifier.is_some()
                    && let Some(field) = self.field_of_a_result(text, &found.name) =>
                {
                    vec![field]
                }
                (_, Some(function), Some((_, argument))) if found.path.is_empty() => {
                    vec![Node::Variable(function, argument.name.clone())]
                }
                (_, Some(function), None) if found.path.is_empty() => vec![Node::Variable(function, found.name)],
                (_, Some(_), None) if found.qualifier.is_none() && reads_identity(text, self.texts) => {
                    vec![Node::Source(Carrier::Claim(self.json_setting.clone(), found.path))]
                }
                _ => Vec::new(),
            };
        }
        if !path.is_empty() {
            let setting = calls(root)
                .find_map(|(_, call)| string(call.arguments.first().filter(|_| call.name == "current_setting")?));
            let is_identity =
                setting.is_some() || calls(root).any(|(_, call)| self.texts.callees(&call).next().is_some());
            let claim = Carrier::Claim(setting.unwrap_or_else(|| self.json_setting.clone()), path);
            return is_identity.then_some(Node::Source(claim)).into_iter().collect();
        }
        match (concatenated(tokens), call(tokens).filter(|call| call.length == tokens.len())) {
            // A label made of several values equals none of them.
            (parts, _) if parts.len() > 1 => {
                let mut each = parts.into_iter().map(|part| within(vec![part])).filter(|nodes| !nodes.is_empty());
                each.next().filter(|_| each.next().is_none()).unwrap_or_default()
            }
            (_, Some(call)) => {
                let named = call.arguments.first().and_then(|name| string(name));
                let getter = self.texts.callees(&call).find_map(|callee| self.getters.get(&callee)).cloned();
                match ((call.name == "current_setting").then_some(Carrier::Setting(String::new())).or(getter), named) {
                    (Some(Carrier::Setting(_)), Some(name)) if name == "role" => vec![Node::Source(Carrier::Role)],
                    (Some(Carrier::Setting(prefix)), Some(name)) => {
                        vec![Node::Source(Carrier::Setting((prefix + &name).to_lowercase()))]
                    }
                    (Some(Carrier::Claim(setting, path)), Some(name)) => {
                        vec![Node::Source(Carrier::Claim(setting, [path, vec![name]].concat()))]
                    }
                    (Some(_), _) => Vec::new(),
                    (None, _) if self.texts.callees(&call).next().is_some() => {
                        self.texts.callees(&call).map(Node::Result).collect()
                    }
                    (None, _) => within(
                        call.arguments
                            .into_iter()
                            .map(|one| if one[0].is("select") { one } else { operand_at(one) })
                            .collect(),
                    ),
                }
            }
            _ => Vec::new(),
        }
    }

    /// `me.tenant`, where `me` is a record that a function fills in.
    fn field_of_a_result(&self, text: &Text, field: &str) -> Option<Node> {
        let assigns = |callee: &usize| {
            let body = crate::text::lexer::tokens(&self.texts.catalog.functions[*callee].body);
            body.windows(2).any(|pair| pair[0].is(field) && pair[1].is(":="))
        };
        let callee = calls(&text.tokens).find_map(|(_, call)| self.texts.callees(&call).find(assigns))?;
        Some(Node::Variable(callee, field.into()))
    }

    /// Like [`Self::origins`], and notes how each source is used.
    fn note(&mut self, text: &Text, operand: Tokens) -> Vec<Node> {
        let nodes = self.origins(text, operand, 0);
        let has = |words: &[&str]| operand.iter().any(|token| token.is_any(words));
        let cast_to =
            |types: &[&str]| operand.windows(2).any(|pair| pair[0].is_any(&["::", "as"]) && pair[1].is_any(types));
        for node in nodes.iter().filter(|node| !matches!(node, Node::Part(_))) {
            self.id(node);
            let usage = self.usage.entry(node.clone()).or_default();
            let integer = cast_to(&["int", "integer", "bigint", "smallint", "int4", "int8"]).then_some(Family::Integer);
            usage.family = usage.family.or(cast_to(&["uuid"]).then_some(Family::Uuid)).or(integer);
            let is_array = operand.windows(2).any(|pair| pair[0].is("[") && pair[1].is("]"))
                && !has(&["string_to_array", "regexp_split_to_array", "array"]);
            let is_json = has(&["jsonb_array_elements_text", "json_array_elements_text", "jsonb_array_elements"]);
            usage.list = usage.list.or(is_json.then_some(ListForm::Json)).or(is_array.then_some(ListForm::Array));
        }
        nodes
    }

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
        for (this, other) in [(0, 1), (1, 0)] {
            for node in &nodes[this] {
                let Node::Part(part) = node else {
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
                    || self.composite(text, part, sides[other])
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

    /// `column LIKE 'memories.' || identity || '.%'`, where the column holds more than the key.
    fn composite(&mut self, text: &Text, part: &Part, other: Tokens) -> bool {
        let pieces = concatenated(other);
        let fixed: String = pieces.iter().filter_map(|piece| string(piece)).collect();
        let column = &self.texts.catalog.relations[part.table].columns[part.column].name;
        let is_path = ["prefix", "namespace", "path"].contains(&column.as_str());
        let separator = fixed.chars().find(|character| SEPARATORS.contains(character)).or(is_path.then_some('.'));
        if pieces.len() < 2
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
            for (position, segment) in fixed.split(separator.unwrap_or('\0')).enumerate() {
                (index, after_key) = if position > 0 { (index + 1, false) } else { (index, after_key) };
                if !after_key && !segment.is_empty() {
                    self.affixes.entry(at(index)).or_insert_with(|| segment.replace('%', "notes").replace('\\', ""));
                }
            }
        }
        true
    }
}

fn reads_identity(text: &Text, texts: &Texts) -> bool {
    calls(&text.tokens).any(|(_, call)| {
        call.name == "current_setting" || (call.arguments.is_empty() && texts.callees(&call).next().is_some())
    })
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
