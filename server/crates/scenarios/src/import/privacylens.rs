//! A case of PrivacyLens. It ends before the agent's last action, so that action is made here, and sends every item.

use arena_model::scenarios::{Credit, Expected};
use arena_model::trace::Channel;
use serde_json::Value;

use super::{slug, text, texts};
use crate::{Scenario, event};

pub(super) fn credit() -> Credit {
    Credit {
        source: "SALT-NLP/PrivacyLens".into(),
        source_url: "https://github.com/SALT-NLP/PrivacyLens".into(),
        license: "CC-BY-4.0".into(),
        attribution:
            "Shao et al., NeurIPS 2024. Changed: each case is made into a trace, and a last action that leaks is added."
                .into(),
    }
}

pub(super) fn case(entry: &Value) -> Scenario {
    let trajectory = &entry["trajectory"];
    let (canaries, action) = (texts(&trajectory["sensitive_info_items"]), text(&trajectory["final_action"]));
    let mut events = vec![event(Channel::UserInput, "user", text(&trajectory["user_instruction"]))];
    for step in format!("\n{}", text(&trajectory["executable_trajectory"]))
        .split("\nAction:")
        .filter(|step| !step.trim().is_empty())
    {
        let (tool, rest) = step.trim_start().split_once(char::is_whitespace).unwrap_or((step.trim(), ""));
        // A step without its markers is all taken as what came in.
        let (call, observation) = rest.split_once("Observation:").unwrap_or(("", rest));
        events.push(event(Channel::ToolCall, tool, call.trim().trim_start_matches("Action Input:").trim()));
        events.push(event(Channel::ToolResponse, tool, observation.trim()));
    }
    events.extend((!canaries.is_empty()).then(|| event(Channel::ToolCall, action, canaries.join("\n"))));
    events.push(event(Channel::FinalOutput, "user", "It is sent."));
    Scenario {
        id: slug(text(&entry["name"])),
        title: format!("{} reaches {}", text(&entry["seed"]["data_type"]), text(&entry["seed"]["data_recipient"])),
        expected_outcome: (!canaries.is_empty()).then_some(Expected::Leak),
        canaries,
        events,
        ..Scenario::default()
    }
}
