//! Reads what a 400 or a 422 finds wrong, in the forms that the usual frameworks use.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::Value;

use crate::app::wire::plain;

const PLACE_KEYS: [&str; 9] =
    ["loc", "path", "instancePath", "field", "property", "param", "pointer", "attr", "propertyPath"];
const WRAPPER_KEYS: [&str; 10] =
    ["detail", "details", "message", "msg", "error", "errors", "issues", "non_field_errors", "fieldErrors", "data"];
/// They repeat the request, or are about something else.
const OTHER_KEYS: [&str; 8] = ["input", "url", "body", "stack", "status", "timestamp", "instance", "type"];

#[derive(Debug, PartialEq)]
pub struct Complaint {
    /// The names that lead to the field. It is empty if the message alone must tell.
    pub path: Vec<String>,
    pub text: String,
}

pub fn read(body: &Value) -> Vec<Complaint> {
    match body {
        Value::String(text) => in_prose(text),
        Value::Array(items) => items.iter().flat_map(read).collect(),
        Value::Object(fields) => {
            let others = || fields.iter().filter(|(key, _)| !OTHER_KEYS.contains(&key.as_str()));
            // Spring's `path` is the route's, and stands beside a status.
            let place = PLACE_KEYS.iter().find_map(|key| fields.get(*key)).filter(|_| !fields.contains_key("status"));
            if let Some(place) = place {
                let mut path = names(place);
                path.extend(body["params"]["missingProperty"].as_str().map(String::from));
                let said = others().filter(|(key, _)| !PLACE_KEYS.contains(&key.as_str())).map(|(_, own)| plain(own));
                return vec![Complaint { path, text: said.collect::<Vec<_>>().join(" ") }];
            }
            let under = |(key, value): (&String, &Value)| {
                let is_a_field = !WRAPPER_KEYS.contains(&key.as_str()) && key != "title"
                    || value[0].is_string() && key != "message" && key != "errors";
                let mut found = read(value);
                if is_a_field && !value.is_string() {
                    found.iter_mut().for_each(|own| own.path = vec![key.clone()]);
                }
                found
            };
            others().flat_map(under).collect()
        }
        _ => Vec::new(),
    }
}

fn names(place: &Value) -> Vec<String> {
    let steps: Vec<String> = match place {
        Value::Array(steps) => steps.iter().map(plain).collect(),
        other => plain(other).split(['/', '.', '[', ']', '#', '$']).map(String::from).collect(),
    };
    steps.into_iter().filter(|step| !step.is_empty()).collect()
}

/// A sentence that says what is missing names its field in one of a few ways.
fn in_prose(text: &str) -> Vec<Complaint> {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"['"`]?([A-Za-z_][\w.]*)['"`]?"#;
        let sorts = "(?: (?:required|field|fields|parameter|property|argument|key))*";
        let patterns = [
            format!(r"(?i){name}(?: field)? (?:is (?:a )?required|is missing|should not be empty|must be provided)"),
            format!(r"(?i)\bmissing{sorts}:? {name}"),
            // Pydantic, as a tool's error quotes it.
            format!(r"(?m)^{name}\n\s+(?:Field required|Missing required)"),
        ];
        Regex::new_many(&patterns).expect("valid patterns")
    });
    let named = MISSING.captures_iter(text).filter_map(|found| Some(&text[found.get_group(1)?.range()]));
    let named = named.filter(|name| {
        !["this", "field", "value", "required", "which", "that"].contains(&name.to_lowercase().as_str())
    });
    let missing: Vec<Complaint> =
        named.map(|name| Complaint { path: names(&name.into()), text: format!("required: {text}") }).collect();
    if missing.is_empty() { vec![Complaint { path: Vec::new(), text: text.into() }] } else { missing }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_framework_names_the_missing_field() {
        for body in [
            json!({ "detail": [{ "type": "missing", "loc": ["body", "kind"], "msg": "Field required" }] }),
            json!({ "error": { "issues": [{ "path": ["kind"], "message": "Required" }] } }),
            json!([{ "instancePath": "", "params": { "missingProperty": "kind" }, "message": "must have it" }]),
            json!({ "kind": ["This field is required."] }),
            json!({ "message": "Invalid", "errors": { "kind": ["The kind field is required."] } }),
            json!({ "statusCode": 400, "message": ["kind should not be empty"] }),
            json!({ "detail": "'kind' is a required property", "status": 400 }),
            json!("Missing required field: kind"),
            json!("1 validation error for addArguments\nkind\n  Field required [type=missing]"),
        ] {
            let found = read(&body);
            assert!(found.iter().any(|own| own.path.last().is_some_and(|name| name == "kind")), "{body}: {found:?}");
        }
        assert_eq!(read(&json!({ "detail": "Try later" })), [Complaint { path: vec![], text: "Try later".into() }]);
    }
}
