//! Where an operand's value comes from: a column, a setting, a claim, a variable or a function's result.

use super::graph::{Graph, Node, Part};
use super::texts::{Origin, Text};
use super::{Carrier, Family, ListForm};
use crate::text::expression::{
    Reference, Tokens, bare, call, calls, concatenated, json_path, operand_at, reference, split, string,
};
use crate::text::lexer::tokens;

const ROLE_WORDS: [&str; 4] = ["current_user", "session_user", "current_role", "user"];
const COMBINING: [&str; 9] =
    ["format", "concat_ws", "row", "count", "sum", "length", "char_length", "exists", "digest"];
const DEEPEST: usize = 24;

impl Graph<'_> {
    fn is_first_argument(&self, text: &Text, tokens: Tokens) -> bool {
        let Origin::Function(function) = text.origin else { return false };
        let first = self.texts.catalog.functions[function].arguments.first();
        reference(tokens).zip(first).is_some_and(|(found, first)| found.name == first.name || found.name == "$1")
    }

    pub fn find_getter(&mut self, text: &Text) {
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
                    let path = outer.collect::<Vec<_>>().into_iter().rev().collect();
                    self.setting_behind(&text.tokens, 0).map(|setting| Carrier::Claim(setting, path))
                }
                _ => None,
            };
            self.getters.extend(carrier.map(|carrier| (function, carrier)));
        }
    }

    pub fn find_passed(&mut self, text: &Text) {
        for (_, call) in calls(&text.tokens) {
            for callee in self.texts.callees(&call).collect::<Vec<_>>() {
                for (given, declared) in call.arguments.iter().zip(&self.texts.catalog.functions[callee].arguments) {
                    let direct = self
                        .origins(text, given, 0)
                        .into_iter()
                        .filter(|node| matches!(node, Node::Part(_) | Node::Source(_)));
                    self.passed.entry(Node::Variable(callee, declared.name.clone())).or_default().extend(direct);
                }
            }
        }
    }

    /// `argument ->> 'key'`, or a segment of an argument: the same part of whatever is passed to it.
    fn inside_passed(&self, argument: &Node, found: &Reference) -> Vec<Node> {
        let inside = |node: &Node| match node {
            Node::Part(part) => Some(Node::Part(Part {
                path: [&part.path[..], &found.path].concat(),
                segment: found.segment.clone(),
                ..part.clone()
            })),
            Node::Source(Carrier::Setting(name)) if !found.path.is_empty() => {
                Some(Node::Source(Carrier::Claim(name.clone(), found.path.clone())))
            }
            _ => None,
        };
        self.passed.get(argument).into_iter().flatten().filter_map(inside).collect()
    }

    /// Whatever an operand's value comes from.
    pub fn origins(&self, text: &Text, operand: Tokens, depth: usize) -> Vec<Node> {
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
                (_, Some(function), Some((_, argument))) => {
                    let variable = Node::Variable(function, argument.name.clone());
                    let is_whole = found.path.is_empty() && found.segment.is_none();
                    if is_whole { vec![variable] } else { self.inside_passed(&variable, &found) }
                }
                (_, Some(function), None) if found.path.is_empty() => vec![Node::Variable(function, found.name)],
                (_, Some(_), None)
                    if found.qualifier.is_none()
                        && let Some(setting) = self.setting_in(text, &found.name) =>
                {
                    vec![Node::Source(Carrier::Claim(setting, found.path))]
                }
                _ => Vec::new(),
            };
        }
        if !path.is_empty() {
            return Vec::from_iter(
                self.setting_behind(root, 0).map(|setting| Node::Source(Carrier::Claim(setting, path))),
            );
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
                    // A document, a sentence or a figure made of several values equals none of them.
                    (None, _) if call.name.contains("_build_") || COMBINING.contains(&call.name.as_str()) => Vec::new(),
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
            let body = tokens(&self.texts.catalog.functions[*callee].body);
            body.windows(2).any(|pair| pair[0].is(field) && pair[1].is(":="))
        };
        let callee = calls(&text.tokens).find_map(|(_, call)| self.texts.callees(&call).find(assigns))?;
        Some(Node::Variable(callee, field.into()))
    }

    /// Like [`Self::origins`], and notes how each source is used.
    pub fn note(&mut self, text: &Text, operand: Tokens) -> Vec<Node> {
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
}
