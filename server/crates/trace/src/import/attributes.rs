//! The names under which instrumentations put content on a span.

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
        | "llm.output_messages"
        | "mlflow.spanOutputs" => (Side::Output, None),
        "gen_ai.tool.call.arguments"
        | "gcp.vertex.agent.tool_call_args"
        | "ai.toolCall.args"
        | "gen_ai.retrieval.query.text"
        | "gen_ai.memory.query.text" => (Side::Input, Some(Channel::ToolCall)),
        "gen_ai.tool.call.result" | "gcp.vertex.agent.tool_response" | "ai.toolCall.result" => {
            (Side::Output, Some(Channel::ToolResponse))
        }
        _ if starts(&["gen_ai.retrieval.documents", "retrieval.documents", "reranker."]) => {
            (Side::Output, Some(Channel::ToolResponse))
        }
        _ if starts(&["gen_ai.memory.records"]) => (Side::Output, Some(Channel::SharedMemory)),
        _ if starts(&GIVEN_TO_THE_MODEL) => (Side::Input, Some(Channel::UserInput)),
        _ => return None,
    })
}

const GIVEN_TO_THE_MODEL: [&str; 10] = [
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
    for message in numbered.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let text_of = |wanted: &str| {
            message.iter().find(|(_, _, field, _)| *field == wanted).and_then(|(.., value)| value.take().string())
        };
        let unnamed = if side == Side::Input { Role::System } else { Role::Assistant };
        let role = text_of("role").and_then(|role| Role::named(&role)).unwrap_or(unnamed);
        for (_, _, field, value) in message {
            if let Some(call) = field.strip_suffix("arguments").or(field.strip_suffix("arguments_json")) {
                recorder.record(
                    Channel::ToolCall,
                    text_of(&format!("{call}name")).as_deref().unwrap_or("tool"),
                    *value,
                );
            } else if field.ends_with("content") || field.ends_with("text") || field.ends_with("url") {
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
