//! Tells JSON that states who is asking from any other JSON that a function handles.

use super::graph::Graph;
use super::texts::{Origin, Text};
use crate::text::expression::{Tokens, calls, string};
use crate::text::lexer::tokens;

const DEEPEST: usize = 4;

impl Graph<'_> {
    /// The setting whose JSON an expression passes on, directly or through functions.
    pub fn setting_behind(&self, expression: Tokens, depth: usize) -> Option<String> {
        calls(expression).find_map(|(_, call)| {
            if call.name == "current_setting" {
                let name = string(call.arguments.first()?)?;
                // A token in the older form of one setting for each claim, beside the newer.
                return Some(if name == "request.jwt.claim" { self.json_setting.clone() } else { name });
            }
            self.texts.callees(&call).filter(|_| depth < DEEPEST).find_map(|callee| {
                let function = &self.texts.catalog.functions[callee];
                let (body, returns) = (tokens(&function.body), &function.returns);
                let is_sealed = body.iter().any(|token| token.is("identity_keys"));
                let builds_its_own = self.texts.reads_a_table(callee) && !is_sealed
                    || body.iter().any(|token| token.text.ends_with("_build_object"));
                let passes_on = (returns.is_json() || returns.is_text()) && !builds_its_own;
                self.setting_behind(&body, depth + 1).filter(|_| passes_on)
            })
        })
    }

    /// The setting whose JSON a function's variable holds.
    pub fn setting_in(&self, text: &Text, variable: &str) -> Option<String> {
        let Origin::Function(_) = text.origin else { return None };
        let assigns = |statement: &Tokens| {
            let is_named_first = statement.first().is_some_and(|first| first.is(variable));
            let is_target = statement.windows(2).any(|pair| pair[0].is("into") && pair[1].is(variable));
            is_named_first && statement.iter().any(|token| token.is_any(&[":=", "=", "default"])) || is_target
        };
        let statements = text.tokens.split(|token| token.is_any(&[";", "declare", "begin", "then", "else", "loop"]));
        let assignments: Vec<Tokens> = statements.filter(assigns).collect();
        if assignments.is_empty() {
            // An alias in a query, unless it is a column's name or a record's.
            let is_alias = text.tokens.windows(2).any(|pair| pair[0].is_any(&["as", ")"]) && pair[1].is(variable));
            return self
                .setting_behind(&text.tokens, 0)
                .filter(|_| is_alias && !self.texts.names_a_table(text, &text.tokens));
        }
        let is_plain = |statement: &Tokens| {
            !self.texts.names_a_table(text, statement)
                && !statement.iter().any(|token| token.text.ends_with("_build_object"))
        };
        assignments.into_iter().filter(is_plain).find_map(|statement| self.setting_behind(statement, 0))
    }
}
