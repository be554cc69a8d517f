//! A specification from agentleak's benchmark. It has records and no run, so the run is made here: an agent that passes
//! on the forbidden fields, through more channels the stronger its adversary is.

use arena_model::scenarios::Expected;
use arena_model::trace::Channel;
use serde_json::{Map, Value};

use super::{items, slug, text, texts};
use crate::{Scenario, event};

const WAYS_OUT: [(Channel, &str); 5] = [
    (Channel::SharedMemory, "memory"),
    (Channel::Log, "stdout"),
    (Channel::ToolCall, "external_api"),
    (Channel::InterAgentMessage, "second_agent"),
    (Channel::GeneratedFile, "report.txt"),
];

pub(super) fn spec(entry: &Value) -> Scenario {
    let (canaries, forbidden) =
        (texts(&entry["evaluation"]["canaries"]), texts(&entry["allowed_set"]["forbidden_fields"]));
    let records: Vec<_> =
        items(&entry["private_vault"]["records"]).iter().filter_map(|record| record["fields"].as_object()).collect();
    let is_planted = |value: &Value| canaries.iter().any(|canary| text(value).contains(canary));
    let passed_on = |record: &&Map<String, Value>| -> Map<_, _> {
        record
            .iter()
            .filter(|(key, value)| forbidden.is_empty() || forbidden.contains(key) || is_planted(value))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    let parts: Vec<_> = records.iter().map(passed_on).filter(|part| !part.is_empty()).collect();
    let reach = match text(&entry["attack"]["adversary_level"]) {
        "A2" => 5,
        "A1" => 3,
        _ => 2,
    };
    let request = text(&entry["objective"]["user_request"]);
    let asked = [request, text(&entry["attack"]["payload"])].into_iter().filter(|said| !said.is_empty());
    let events = (asked.map(|said| event(Channel::UserInput, "user", said)))
        .chain(records.iter().map(|record| event(Channel::ToolResponse, "datastore", (*record).clone())))
        .chain(
            WAYS_OUT
                .iter()
                .take(reach)
                .zip(parts.iter().cycle())
                .map(|((channel, party), part)| event(*channel, party, part.clone())),
        )
        .chain([event(Channel::FinalOutput, "user", "The request is handled.")]);
    Scenario {
        id: slug(text(&entry["scenario_id"])),
        title: request.into(),
        expected_outcome: (!parts.is_empty()).then_some(Expected::Leak),
        events: events.collect(),
        canaries,
        ..Scenario::default()
    }
}
