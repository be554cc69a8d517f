//! The names under which instrumentations put content on a span.

use std::collections::BTreeMap;

use arena_model::trace::Channel;

use super::conversation::Recorder;
use super::document::Json;
use super::messages::Role;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Input,
    Output,
}

/// Which end of a span an attribute belongs to, and its channel if that does not depend on the span's kind.
pub(super) fn meaning(key: &str) -> Option<(Side, Option<Channel>)> {
    let starts = |starts: &[&str]| starts.iter().any(|start| key.starts_with(start));
    Some(match key {
        "input"
        | "inputs"
        | "input.value"
        | "gen_ai.input.messages"
        | "gen_ai.prompt"
        | "gcp.vertex.agent.llm_request"
        | "gcp.vertex.agent.data"
        | "traceloop.entity.input"
        | "langfuse.observation.input"
        | "langfuse.trace.input"
        | "ai.prompt"
        | "ai.prompt.messages"
        | "llm.input_messages"
        | "mlflow.spanInputs" => (Side::Input, None),
        "output"
        | "outputs"
        | "output.value"
        | "gen_ai.output.messages"
        | "gen_ai.completion"
        | "gcp.vertex.agent.llm_response"
        | "traceloop.entity.output"
        | "langfuse.observation.output"
        | "langfuse.trace.output"
        | "ai.response.text"
        | "ai.response.object"
        | "gen_ai.output"
        | "llm.output_messages"
        | "mlflow.spanOutputs" => (Side::Output, None),
        "gen_ai.tool.call.arguments"
        | "gcp.vertex.agent.tool_call_args"
        | "ai.toolCall.args"
        | "ai.toolCall.input"
        | "gen_ai.tool.args"
        | "tool_arguments"
        | "gen_ai.retrieval.query.text"
        | "gen_ai.memory.query.text" => (Side::Input, Some(Channel::ToolCall)),
        "gen_ai.tool.call.result"
        | "gcp.vertex.agent.tool_response"
        | "ai.toolCall.result"
        | "ai.toolCall.output"
        | "tool_response" => (Side::Output, Some(Channel::ToolResponse)),
        _ if starts(&["gen_ai.retrieval.documents", "retrieval.documents", "reranker."]) => {
            (Side::Output, Some(Channel::ToolResponse))
        }
        _ if starts(&["gen_ai.memory.records"]) => (Side::Output, Some(Channel::SharedMemory)),
        _ if starts(&GIVEN_TO_THE_MODEL) => (Side::Input, Some(Channel::UserInput)),
        _ => return None,
    })
}

const GIVEN_TO_THE_MODEL: [&str; 16] = [
    "ai.value",
    "ai.embedding",
    "ai.schema",
    "mlflow.chat.tools",
    "invocation_params",
    "gen_ai.tool.description",
    "gen_ai.system_instructions",
    "gen_ai.tool.definitions",
    "llm.tools",
    "llm.request.functions",
    "llm.prompts",
    "llm.prompt_template",
    "llm.invocation_parameters",
    "embedding.embeddings",
    "ai.prompt.tools",
    "modelParameters",
];
const NUMBERED: [(&str, Side); 4] = [
    ("gen_ai.prompt.", Side::Input),
    ("llm.input_messages.", Side::Input),
    ("gen_ai.completion.", Side::Output),
    ("llm.output_messages.", Side::Output),
];

pub(super) fn is_input(key: &str) -> bool {
    meaning(key).is_some_and(|(side, _)| side == Side::Input)
        || NUMBERED.iter().any(|(start, side)| *side == Side::Input && key.starts_with(start))
}

/// Who speaks in a span event or a log record of this name.
pub(super) fn speaker(name: &str) -> Option<Role> {
    match name.strip_prefix("gen_ai.")? {
        "choice" => Some(Role::Assistant),
        other => Role::named(other.strip_suffix(".message")?),
    }
}

/// The attributes of one message: each one's list, number, field and value.
type Message<'a, 'd> = [(&'a str, u32, &'a str, Json<'d>)];

fn field<'d>(message: &Message<'_, 'd>, is_wanted: impl Fn(&str) -> bool) -> Option<Json<'d>> {
    message.iter().find(|(_, _, name, _)| is_wanted(name)).map(|(.., value)| *value)
}

fn is_content(field: &str) -> bool {
    ["content", "text", "url"].iter().any(|ending| field.ends_with(ending))
}

/// Messages that are spread over attributes: `gen_ai.prompt.0.role`, `gen_ai.prompt.0.content`.
pub(super) fn numbered_messages(attributes: &[(&str, Json)], side: Side, recorder: &mut Recorder) {
    let numbered = attributes.iter().filter_map(|(key, value)| {
        let (list, rest) = NUMBERED
            .iter()
            .find_map(|(start, own)| Some((*start, key.strip_prefix(start).filter(|_| *own == side)?)))?;
        let (number, field) = rest.split_once('.')?;
        Some((list, number.parse::<u32>().ok()?, field.trim_start_matches("message."), *value))
    });
    let mut numbered: Vec<_> = numbered.collect();
    numbered.sort_by_key(|(list, number, ..)| (*list, *number));
    let messages: Vec<_> = numbered.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
    let unnamed = if side == Side::Input { Role::System } else { Role::Assistant };
    let role_of =
        |message: &Message| field(message, |name| name == "role").and_then(|role| Role::named(&role.take().string()?));
    let history = recorder.history(&messages, |own| role_of(own), |own| field(own, is_content).map_or("", Json::raw));
    for (position, message) in messages.into_iter().enumerate() {
        let text_of = |wanted: &str| field(message, |name| name == wanted).and_then(|value| value.take().string());
        let role = role_of(message).unwrap_or(unnamed);
        recorder.is_history = history.binary_search(&position).is_ok();
        for (_, _, field, value) in message {
            if let Some(call) = field.strip_suffix("arguments").or(field.strip_suffix("arguments_json")) {
                recorder.record(
                    Channel::ToolCall,
                    text_of(&format!("{call}name")).as_deref().unwrap_or("tool"),
                    *value,
                );
            } else if is_content(field) {
                // Some instrumentations put a list of blocks here, with tool results among them.
                let blocks = value
                    .nested()
                    .filter(|nested| role != Role::Tool && nested.root().items().any(|block| block.has("type")));
                match blocks {
                    Some(blocks) => {
                        blocks.root().items().for_each(|block| recorder.part(role, "", block));
                        recorder.metadata(blocks.root());
                    }
                    None => recorder.speak(role, "", *value),
                }
                value.take();
            }
        }
    }
}

/// OpenInference spreads each document over attributes: `retrieval.documents.0.document.content`. Its text and the
/// owner in its metadata belong together, so each becomes one object of JSON.
pub(super) fn numbered_documents(attributes: &[(&str, Json)]) -> Vec<String> {
    let mut documents: BTreeMap<(&str, u32), Vec<String>> = BTreeMap::new();
    for (key, value) in attributes.iter().filter(|(key, value)| key.starts_with("re") && !value.is_taken()) {
        let Some((before, field)) = key.split_once(".document.") else { continue };
        let Some((list, Ok(number))) = before.rsplit_once('.').map(|(list, number)| (list, number.parse())) else {
            continue;
        };
        let json = without_wrappers(value.take()).unwrap_or_else(|| value.raw().into());
        documents
            .entry((list, number))
            .or_default()
            .push(format!("\"{}\":{json}", field.trim_start_matches("metadata.")));
    }
    documents.into_values().map(|fields| format!("{{{}}}", fields.join(","))).collect()
}

/// OTLP's `arrayValue` and `kvlistValue` as plain JSON.
pub(super) fn without_wrappers(value: Json) -> Option<String> {
    let plain = |value: Json| {
        without_wrappers(value).unwrap_or_else(|| value.fields().next().map_or("null", |(_, inner)| inner.raw()).into())
    };
    let values = |keys: &[&str]| value.get(keys).map(|list| list.get(&["values"]).into_iter().flat_map(Json::items));
    if let Some(items) = values(&["arrayValue", "array_value"]) {
        return Some(format!("[{}]", items.map(plain).collect::<Vec<_>>().join(",")));
    }
    let field = |pair: Json| {
        Some(format!(
            "{}:{}",
            pair.get(&["key"]).filter(|key| key.string().is_some())?.raw(),
            plain(pair.get(&["value"])?)
        ))
    };
    Some(format!("{{{}}}", values(&["kvlistValue", "kvlist_value"])?.filter_map(field).collect::<Vec<_>>().join(",")))
}
