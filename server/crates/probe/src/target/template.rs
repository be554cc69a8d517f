//! `{{user}}` and the like, in paths, headers and bodies. A value stays a value: it is never read as a template.

use std::collections::BTreeMap;

use arena_model::BadInput;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use crate::app::{Encoding, Upload};
use crate::config::Request;

pub type Values = BTreeMap<String, Value>;

/// A request with its values in it.
pub struct Filled {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<(Encoding, Value)>,
}

impl Request {
    pub(crate) fn names(&self) -> Vec<String> {
        names(&serde_json::json!([self.path, self.headers, self.body, self.form, self.files]))
    }

    pub(crate) fn method(&self) -> Result<Method, String> {
        let is_a_form = !self.form.is_empty() || !self.files.is_empty();
        if is_a_form && self.body.is_some() {
            return Err("has a `body` and a `form` or `files`, and can send only one".into());
        }
        let usual = if is_a_form || self.body.is_some() { "POST" } else { "GET" };
        let method = self.method.as_deref().unwrap_or(usual).to_uppercase();
        method.parse().map_err(|_| format!("{method:?} is no method"))
    }

    pub(crate) fn fill(&self, base: &Url, values: &Values) -> Result<Filled, BadInput> {
        let plain = |template: &String| text(template, values, str::to_owned);
        let mut form: serde_json::Map<_, _> =
            self.form.iter().map(|(name, own)| (name.clone(), plain(own).into())).collect();
        for (name, file) in &self.files {
            let media = file.r#type.as_deref().unwrap_or("text/plain");
            form.insert(
                name.clone(),
                Upload { name: &plain(&file.name), media, content: &plain(&file.content) }.value(),
            );
        }
        let body = match &self.body {
            Some(body) => Some((Encoding::Json("application/json".into()), json(body, values))),
            None if self.files.is_empty() => (!form.is_empty()).then(|| (Encoding::Form, form.into())),
            None => Some((Encoding::Multipart, form.into())),
        };
        Ok(Filled {
            method: self.method().map_err(|cause| BadInput::new("the request", cause))?,
            url: arena_http::join(base, &text(&self.path, values, in_a_url)),
            headers: self
                .headers
                .iter()
                .map(|(name, own)| arena_http::header(name, &plain(own)))
                .collect::<Result<_, _>>()?,
            body,
        })
    }
}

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
