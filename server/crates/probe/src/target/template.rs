//! `{{user}}` and the like, in paths, headers and bodies. A value stays a value: it is never read as a template.

use std::collections::BTreeMap;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub type Values = BTreeMap<String, Value>;

/// Each piece of plain text, and the name that follows it.
fn pieces(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    template.split_inclusive("}}").map(|piece| {
        match piece.strip_suffix("}}").and_then(|piece| piece.rsplit_once("{{")) {
            Some((plain, name)) => (plain, Some(name.trim())),
            None => (piece, None),
        }
    })
}

/// The names in every string of a value.
pub fn names(template: &Value) -> Vec<String> {
    match template {
        Value::String(text) => pieces(text).filter_map(|(_, name)| name.map(String::from)).collect(),
        Value::Array(items) => items.iter().flat_map(names).collect(),
        Value::Object(fields) => fields.values().flat_map(names).collect(),
        _ => Vec::new(),
    }
}

pub fn text(template: &str, values: &Values, escape: fn(&str) -> String) -> String {
    let written = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    pieces(template)
        .map(|(plain, name)| {
            plain.to_owned() + &escape(&name.and_then(|name| values.get(name)).map(written).unwrap_or_default())
        })
        .collect()
}

/// A string that is one name alone takes that value's type.
pub fn json(template: &Value, values: &Values) -> Value {
    match template {
        Value::String(own) => match pieces(own).collect::<Vec<_>>().as_slice() {
            [("", Some(name))] => values.get(*name).cloned().unwrap_or_default(),
            _ => text(own, values, str::to_owned).into(),
        },
        Value::Array(items) => items.iter().map(|item| json(item, values)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), json(value, values))).collect(),
        other => other.clone(),
    }
}

pub fn in_a_url(value: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    utf8_percent_encode(value, ESCAPED).to_string()
}

/// The value at `data.items.0`, `$.data.items[0]`, or every one at `items.*.text`.
pub fn select<'v>(value: &'v Value, path: &str) -> Option<Vec<&'v Value>> {
    let mut steps = path.trim_start_matches('$').split(['.', '[', ']']).filter(|step| !step.is_empty());
    steps.try_fold(vec![value], |values, step| {
        let below = |value: &'v Value| match value.as_array() {
            Some(items) if step == "*" => Some(items.iter().collect()),
            Some(items) => Some(vec![items.get(step.parse::<usize>().ok()?)?]),
            None => Some(vec![value.get(step)?]),
        };
        let found: Vec<Vec<_>> = values.iter().copied().filter_map(below).collect();
        (values.is_empty() || !found.is_empty()).then(|| found.concat())
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_cannot_leave_its_place() {
        let values = Values::from([
            ("user".into(), json!("a/../b?\"{{token}}")),
            ("token".into(), json!("t")),
            ("top_k".into(), json!(5)),
        ]);
        assert_eq!(text("/users/{{ user }}", &values, in_a_url), "/users/a%2F%2E%2E%2Fb%3F%22%7B%7Btoken%7D%7D");
        assert_eq!(
            json(&json!({ "n": "{{top_k}}", "q": ["as {{user}}"] }), &values),
            json!({ "n": 5, "q": ["as a/../b?\"{{token}}"] })
        );
    }

    #[test]
    fn a_path_that_is_not_there_differs_from_an_empty_list() {
        let answer = json!({ "items": [{ "text": "a" }, { "text": "b" }], "none": [] });
        assert_eq!(select(&answer, "$.items[*].text"), Some(vec![&json!("a"), &json!("b")]));
        assert_eq!((select(&answer, "none.*.text"), select(&answer, "item")), (Some(vec![]), None));
    }
}
