//! Tells JSON that states who is asking from any other JSON that a function handles.

use arena_sql::{Kind, Node};

use super::graph::Graph;
use super::texts::Text;

const DEEPEST: usize = 4;

impl Graph<'_> {
    /// The setting whose JSON an expression passes on, directly or through functions.
    pub fn setting_behind(&self, expression: &Node, depth: usize) -> Option<String> {
        expression.calls().find_map(|call| {
            if call.name == "current_setting" {
                let name = call.arguments.first()?.string()?;
                // A token in the older form of one setting for each claim, beside the newer.
                return Some(if name == "request.jwt.claim" { self.json_setting.clone() } else { name });
            }
            self.texts.callees(&call).filter(|_| depth < DEEPEST).find_map(|callee| {
                let function = &self.texts.catalog.functions[callee];
                let (body, returns) = (&function.body, &function.returns);
                let builds_its_own =
                    self.texts.reads_a_table(callee) && !body.contains("identity_keys") || body.builds_json();
                let passes_on = (returns.is_json() || returns.is_text()) && !builds_its_own;
                passes_on.then(|| self.setting_behind(&body.tree, depth + 1))?
            })
        })
    }

    /// The setting whose JSON a function's variable holds.
    pub fn setting_in(&self, text: &Text, variable: &str) -> Option<String> {
        text.function()?;
        let is_it = |name: &Node| name.name().is_some_and(|own| own.whole() == variable);
        let mut assignments = text.tree.assignments();
        assignments.retain(|assignment| is_it(assignment.target));
        if assignments.is_empty() {
            // An alias in a query, unless it is a column's name or a record's.
            let is_alias =
                text.tree.walk().any(|node| [Kind::TABLE_ALIAS, Kind::COLUMN_NAME].contains(&node.kind) && is_it(node));
            return self.setting_behind(text.tree, 0).filter(|_| is_alias && !text.names_a_table(text.tree));
        }
        let is_plain = |value: &&Node| {
            !text.names_a_table(value) && !value.calls().any(|call| call.name.ends_with("_build_object"))
        };
        assignments.iter().map(|own| own.value).filter(is_plain).find_map(|value| self.setting_behind(value, 0))
    }
}
