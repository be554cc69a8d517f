//! Finds the objects in an answer, and their ids, with no help from the document.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde_json::{Value, json};

use super::Name;
use crate::app::explorer::CallId;
use crate::app::wire::plain;
use crate::app::words;

const LONGEST_NAME: usize = 300;
/// How a sentence gives an id. jq reads the same patterns.
const IDS_IN_PROSE: [&str; 2] = [
    "(?<id>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})",
    "(?i)(id|hash|key|#)[^a-z0-9]{0,4}(?<id>[a-z_-]*[0-9][a-z0-9_-]*)",
];

/// An object, or an item of a list.
pub struct Record<'v> {
    pub value: &'v Value,
    /// As jq reads it.
    pub path: String,
    /// The length of the innermost list that it is in.
    pub among: Option<usize>,
    is_an_item: bool,
}

/// Outer ones first.
pub fn all(body: &Value) -> Vec<Record<'_>> {
    let mut found = vec![Record { value: body, path: ".".into(), among: None, is_an_item: false }];
    let mut next = 0;
    while let Some(Record { value, path, among, .. }) = found.get(next) {
        let (value, path, among) = (*value, path.clone(), *among);
        let items = value.as_array().into_iter().flatten().enumerate();
        let length = value.as_array().map(Vec::len);
        found.extend(items.map(|(at, value)| Record {
            value,
            path: format!("{path}[{at}]"),
            among: length,
            is_an_item: true,
        }));
        let holders = value.as_object().into_iter().flatten().filter(|(_, own)| own.is_object() || own.is_array());
        found.extend(holders.map(|(key, value)| Record { value, path: step(&path, key), among, is_an_item: false }));
        next += 1;
    }
    found.retain(|record| !record.value.is_array());
    found
}

/// The items of an answer's lists.
pub fn listed(body: &Value) -> Vec<Record<'_>> {
    all(body).into_iter().filter(|record| record.is_an_item).collect()
}

fn step(path: &str, key: &str) -> String {
    format!("{path}[{}]", json!(key))
}

impl Record<'_> {
    /// Whether one of its own texts has one of these.
    pub fn holds(&self, canaries: &[&str]) -> bool {
        let has = |value: &Value| value.as_str().is_some_and(|text| has_any(text, canaries));
        has(self.value) || self.value.as_object().is_some_and(|fields| fields.values().any(has))
    }

    /// The same, at any depth.
    pub fn contains(&self, canaries: &[&str]) -> bool {
        has_any(&self.value.to_string(), canaries)
    }

    pub fn names(&self, call: CallId) -> Vec<Name> {
        let name = |key: &str, value: &Value, path: String| {
            let is_short = value.as_str().is_some_and(|text| (1..=LONGEST_NAME).contains(&text.len()));
            (is_short || value.is_i64() || value.is_u64()).then(|| Name::new(key, value.clone(), Some((call, path))))
        };
        match self.value {
            Value::Object(fields) => {
                let mut names: Vec<Name> =
                    fields.iter().filter_map(|(key, own)| name(key, own, step(&self.path, key))).collect();
                // A link is opened by its last part.
                let link = fields.iter().find(|(key, own)| key.to_lowercase().ends_with("url") && own.is_string());
                let token = link.filter(|_| !fields.contains_key("token")).and_then(|(key, own)| {
                    name(
                        "token",
                        &own.as_str()?.rsplit('/').next()?.into(),
                        step(&self.path, key) + r#" | split("/")[-1]"#,
                    )
                });
                names.extend(token);
                names
            }
            Value::String(text) if text.contains(' ') => self.id_in_prose(text, call).into_iter().collect(),
            value => name("id", value, self.path.clone()).into_iter().collect(),
        }
    }

    fn id_in_prose(&self, text: &str, call: CallId) -> Option<Name> {
        static PATTERNS: LazyLock<[Regex; 2]> =
            LazyLock::new(|| IDS_IN_PROSE.map(|own| Regex::new(own).expect("a valid pattern")));
        PATTERNS.iter().zip(IDS_IN_PROSE).find_map(|(pattern, source)| {
            let id = &text[pattern.captures_iter(text).next()?.get_group_by_name("id")?.range()];
            let value = id.parse::<u32>().map_or(id.into(), Value::from);
            Some(Name::new("id", value, Some((call, format!("{} | capture({}).id", self.path, json!(source))))))
        })
    }
}

fn has_any(text: &str, canaries: &[&str]) -> bool {
    let text = text.to_lowercase();
    canaries.iter().any(|canary| text.contains(canary))
}

/// The names of what a call has made. `canaries` are those that it sent.
pub fn made(body: &Value, call: CallId, noun: &str, canaries: &[&str], is_a_stream: bool) -> Vec<Name> {
    let records = all(body);
    // Another item of a list may be anybody's.
    let is_ours =
        |record: &&Record| is_a_stream || record.among.is_none_or(|length| length == 1) || record.contains(canaries);
    let candidates: Vec<(&Record, Vec<Name>)> =
        records.iter().filter(is_ours).map(|own| (own, own.names(call))).collect();
    let rank = |(record, names): &&(&Record, Vec<Name>)| {
        let has_own_id = names.iter().any(|name| name.is_primary(noun));
        let is_named_so = names.iter().any(|name| name.is_primary(noun) && name.words.len() > 1);
        let has_an_id = names.iter().any(|name| words::ID.ends(&name.words));
        (
            !record.value.is_object(),
            !is_named_so,
            !(has_own_id && record.holds(canaries)),
            !has_own_id,
            !has_an_id,
            !record.holds(canaries),
        )
    };
    let Some((best, names)) = candidates.iter().min_by_key(rank) else { return Vec::new() };
    let mut names = names.clone();
    if body.as_str().is_some_and(|text| !text.contains(|own: char| own.is_ascii_digit())) {
        names.clear();
    }
    let around = candidates.iter().filter(|(record, _)| is_a_stream || best.path.starts_with(&record.path));
    for name in around.filter(|(record, _)| record.value.is_object()).flat_map(|(_, names)| names) {
        if names.iter().all(|own| own.key != name.key) {
            names.push(name.clone());
        }
    }
    names
}

/// The single values of an answer, by their path without positions, so that another order is no change. Times are left
/// out, since they change by themselves.
pub type Leaves = BTreeMap<String, Vec<String>>;

pub fn leaves(body: &Value) -> Leaves {
    fn walk(value: &Value, path: &str, found: &mut Leaves) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| walk(item, path, found)),
            Value::Object(fields) => fields.iter().for_each(|(key, own)| walk(own, &format!("{path}.{key}"), found)),
            Value::Null => {}
            _ if is_a_time(path, value) => {}
            _ => found.entry(path.into()).or_default().push(plain(value)),
        }
    }
    let mut found = Leaves::new();
    walk(body, "", &mut found);
    found.values_mut().for_each(|values| values.sort());
    found
}

fn is_a_time(path: &str, value: &Value) -> bool {
    let key = words::split(path.rsplit('.').next().unwrap_or_default());
    let is_a_stamp =
        value.as_str().is_some_and(|text| text.len() > 15 && text.starts_with("20") && text.as_bytes()[13] == b':');
    // That something was deleted or archived is told by its time alone.
    let tells_a_state = key.iter().any(|word| {
        word.ends_with("ed") && !["created", "updated", "modified", "accessed", "used"].contains(&word.as_str())
    });
    !tells_a_state
        && (is_a_stamp
            || key.iter().any(|word| ["at", "time", "timestamp", "ms", "took", "uptime"].contains(&word.as_str())))
}

/// Whether an answer has nothing in it that could be anybody's: only empty lists, zeros and how it is paged.
pub fn is_hollow(body: &Value) -> bool {
    fn has_an_empty_list(value: &Value) -> bool {
        value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(|own| own.values().any(has_an_empty_list))
    }
    let says_none = body.as_str().is_some_and(|text| text.starts_with("No ") || text.contains(" 0 "));
    let is_blank = leaves(body).values().flatten().all(|value| matches!(value.as_str(), "" | "0" | "0.0"));
    let is_one_record = body.as_object().is_some_and(|fields| fields.contains_key("id"));
    says_none || is_blank || !is_one_record && has_an_empty_list(body) && listed(body).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id_made(body: Value) -> Option<Value> {
        made(&body, 0, "note", &["qqq"], false).into_iter().find(|name| name.is_primary("note")).map(|name| name.value)
    }

    #[test]
    fn the_new_id_is_found_in_any_wrapper() {
        for body in [
            json!({ "id": 7 }),
            json!({ "request_id": "r1", "data": { "noteId": 7 } }),
            json!({ "id": 1, "notes": [{ "id": 6, "text": "old" }, { "id": 7, "text": "QQQ" }] }),
            json!("Saved as note #7."),
            json!(7),
        ] {
            assert_eq!(id_made(body.clone()), Some(json!(7)), "{body}");
        }
    }

    #[test]
    fn an_id_that_may_be_anothers_is_not_taken() {
        assert_eq!(id_made(json!([{ "id": 5, "text": "theirs" }, { "id": 6, "text": "theirs too" }])), None);
        assert_eq!(id_made(json!("ok")), None);
    }
}
