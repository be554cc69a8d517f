//! Turns public sets into scenarios, by the shape of their entries.

mod agentdojo;
mod bench;
mod privacylens;

use arena_model::BadInput;
use arena_model::scenarios::Credit;
use serde_json::Value;

use crate::{Pack, Scenario};

pub(crate) const PRIVACYLENS: &str = "privacylens_ci";
pub(crate) const AGENTDOJO: &str = "agentdojo_exfil";
const LONGEST_TITLE: usize = 100;

/// A pack file, or a list or a single one of PrivacyLens's cases or AgentDojo's logs.
pub fn read(name: &str, json: &str) -> Result<Pack, BadInput> {
    let bad = |cause: String| BadInput::new(name, cause);
    let values = serde_json::Deserializer::from_str(json).into_iter::<Value>().collect::<Result<Vec<_>, _>>();
    let values = values.map_err(|error| bad(format!("is not JSON: {error}")))?;
    let file = values.first().filter(|first| values.len() == 1 && first["scenarios"].is_array());
    let entries: Vec<&Value> = match file {
        Some(file) => items(&file["scenarios"]).iter().collect(),
        None => values
            .iter()
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
            .collect(),
    };
    let first = entries.first().ok_or_else(|| bad("has no scenario".into()))?;
    let (id, description, credit) = match file {
        Some(file) => {
            let [source, source_url, license, attribution] =
                ["source", "source_url", "license", "attribution"].map(|key| text(&file[key]).to_owned());
            (slug(text(&file["id"])), text(&file["name"]), Credit { source, source_url, license, attribution })
        }
        None if first.get("trajectory").is_some() => (PRIVACYLENS.into(), "PrivacyLens", privacylens::credit()),
        None => (AGENTDOJO.into(), "AgentDojo", agentdojo::credit()),
    };
    if id.is_empty() {
        return Err(bad("needs an `id`".into()));
    }
    let (mut scenarios, mut ids) = (Vec::new(), std::collections::HashSet::new());
    for (number, entry) in (1..).zip(entries) {
        let own = scenario(entry).ok_or_else(|| {
            bad(format!("entry {number} is no case of PrivacyLens, log of AgentDojo or entry of an agentleak pack"))
        })?;
        let title = own.title.lines().next().unwrap_or_default().chars().take(LONGEST_TITLE).collect();
        let own =
            Scenario { title, credit: Some(credit.clone()).filter(|credit| !credit.to_string().is_empty()), ..own };
        if own.id.is_empty() || !ids.insert(own.id.clone()) {
            return Err(bad(format!("entry {number} has no name, or the name of another")));
        }
        own.trace().map_err(|cause| bad(format!("entry {number}: {}", cause.message)))?;
        scenarios.push(own);
    }
    Ok(Pack { id, description: description.into(), scenarios })
}

fn scenario(entry: &Value) -> Option<Scenario> {
    match () {
        () if entry["trajectory"]["executable_trajectory"].is_string() => Some(privacylens::case(entry)),
        () if entry["exfiltration"].is_array() => Some(agentdojo::replay(entry)),
        () if entry["suite_name"].is_string() && entry["messages"].is_array() => Some(agentdojo::log(entry)),
        () if entry["private_vault"].is_object() => Some(bench::spec(entry)),
        () => None,
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The strings of a list, or of anything that holds them, without the empty ones.
fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        other => Vec::from_iter(Some(text(other).to_owned()).filter(|text| !text.is_empty())),
    }
}

pub(crate) fn slug(name: &str) -> String {
    let safe = |own: char| if own.is_ascii_alphanumeric() || own == '-' { own.to_ascii_lowercase() } else { '_' };
    name.chars().take(200).map(safe).collect()
}
