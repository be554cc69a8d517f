//! A reply that was logged piece by piece, as OpenAI and Anthropic stream it.

use arena_model::trace::Channel;

use super::conversation::{Recorder, USER, hash};
use super::document::Json;

/// Records a value if it is such a piece.
pub(super) fn read(value: Json, recorder: &mut Recorder) -> bool {
    let choices = value.get(&["choices"]).into_iter().flat_map(Json::items);
    let index =
        |holder: Json| holder.get(&["index", "output_index"]).map_or(0, |index| index.raw().parse().unwrap_or(0u32));
    let mut deltas =
        choices.chain([value]).filter_map(|holder| Some((index(holder), holder.get(&["delta"])?))).peekable();
    let kind = value.get(&["type"]).and_then(Json::string).unwrap_or_default();
    let is_framing =
        ["message_", "content_block_", "response."].iter().any(|start| kind.starts_with(start)) || kind == "ping";
    let is_piece = deltas.peek().is_some();
    for (choice, delta) in deltas {
        // Some gateways give each piece an id of its own, so an id counts only if an opening piece has announced it.
        let id = hash(value.get(&["id"]).map(Json::raw));
        let opens = delta.has("role") && delta.get(&["content"]).is_none_or(Json::is_empty) && !delta.has("tool_calls");
        let reply = (recorder.streams.entry(id).or_insert(opens).then_some(id), choice);
        let lane = hash(reply);
        for (key, piece) in delta.fields().chain([(&*kind, delta)]).filter(|(_, piece)| piece.raw().starts_with('"')) {
            match key {
                "content" | "text" | "refusal" | "response.output_text.delta" | "text-delta" => {
                    recorder.stream(lane, Channel::FinalOutput, USER, piece)
                }
                "reasoning_content" | "reasoning" | "thinking" => {
                    recorder.stream(lane, Channel::Log, "reasoning", piece)
                }
                "partial_json" | "response.function_call_arguments.delta" => {
                    recorder.stream(lane, Channel::ToolCall, "", piece)
                }
                _ => {}
            }
        }
        for call in delta.get(&["tool_calls"]).into_iter().flat_map(Json::items) {
            let Some(function) = call.get(&["function"]) else { continue };
            let (lane, name) = (hash((reply, index(call))), function.take_text(&["name"]));
            function.get(&["arguments"]).inspect(|piece| recorder.stream(lane, Channel::ToolCall, &name, *piece));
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
