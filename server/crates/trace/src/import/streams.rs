//! A reply that was logged piece by piece, as OpenAI and Anthropic stream it.

use arena_model::trace::Channel;

use super::conversation::{Recorder, USER};
use super::document::Json;

/// Records a value if it is such a piece.
pub(super) fn read(value: Json, recorder: &mut Recorder) -> bool {
    let choices = value.get(&["choices"]).into_iter().flat_map(Json::items);
    let mut deltas = choices.filter_map(|choice| choice.get(&["delta"])).chain(value.get(&["delta"])).peekable();
    let kind = value.get(&["type"]).and_then(Json::string).unwrap_or_default();
    let is_framing =
        ["message_", "content_block_", "response."].iter().any(|start| kind.starts_with(start)) || kind == "ping";
    let is_piece = deltas.peek().is_some();
    for delta in deltas {
        for (key, piece) in delta.fields().chain([(&*kind, delta)]).filter(|(_, piece)| piece.raw().starts_with('"')) {
            match key {
                "content" | "text" | "refusal" | "response.output_text.delta" => {
                    recorder.stream(Channel::FinalOutput, USER, piece)
                }
                "reasoning_content" | "reasoning" | "thinking" => recorder.stream(Channel::Log, "reasoning", piece),
                "partial_json" | "response.function_call_arguments.delta" => {
                    recorder.stream(Channel::ToolCall, "", piece)
                }
                _ => {}
            }
        }
        for function in
            delta.get(&["tool_calls"]).into_iter().flat_map(Json::items).filter_map(|call| call.get(&["function"]))
        {
            let name = function.take_text(&["name"]);
            function.get(&["arguments"]).inspect(|piece| recorder.stream(Channel::ToolCall, &name, *piece));
        }
    }
    if is_framing && !is_piece {
        // The Responses API ends by repeating the whole text.
        value.get(&["text"]).inspect(|whole| recorder.record(Channel::FinalOutput, USER, *whole));
        value.get(&["arguments"]).inspect(|whole| recorder.record(Channel::ToolCall, "tool", *whole));
        value
            .get(&["part"])
            .and_then(|part| part.get(&["text"]))
            .inspect(|whole| recorder.record(Channel::FinalOutput, USER, *whole));
        recorder.gather(value, 0, &mut Recorder::metadata);
    }
    is_piece || is_framing
}
