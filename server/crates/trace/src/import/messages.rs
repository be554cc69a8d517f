//! Chat messages, wherever they stand: OpenAI's, Anthropic's, Gemini's, LangChain's and OpenTelemetry's.

use arena_detect::json::unescape;
use arena_model::trace::Channel;

use super::conversation::{Recorder, SYSTEM, USER};
use super::document::Json;

const BODIES: [&str; 6] = ["content", "parts", "text", "blocks", "contents", "refusal"];
/// ShareGPT and home-made logs have these, where there is none of the others.
const OTHER_BODIES: [&str; 2] = ["value", "message"];
const CALLS: [&str; 6] =
    ["tool_calls", "toolCalls", "invalid_tool_calls", "function_call", "functionCall", "toolInvocations"];
const THOUGHTS: [&str; 5] = ["thoughts", "reasoning_content", "reasoning", "thinking", "summary"];
const CALL_IDS: [&str; 6] = ["tool_call_id", "tool_use_id", "call_id", "toolCallId", "id", "tool_call.id"];
const TOOL_NAMES: [&str; 5] = ["name", "toolName", "tool_name", "function", "tool.name"];
const RESULTS: [&str; 5] =
    ["functionResponse", "function_response", "toolResult", "codeExecutionResult", "code_execution_result"];
pub(crate) const DEEPEST_NESTING: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    User,
    System,
    Assistant,
    Tool,
}

impl Role {
    pub fn named(name: &str) -> Option<Self> {
        let name = name.rsplit('.').next()?.to_ascii_lowercase();
        Some(match name.trim_end_matches("chunk").trim_end_matches("message") {
            "user" | "human" => Self::User,
            "system" | "developer" => Self::System,
            "assistant" | "model" | "ai" | "agent" | "bot" | "chatbot" | "gemini" | "gpt" => Self::Assistant,
            "tool" | "function" | "ipython" | "observation" | "toolresult" => Self::Tool,
            _ => return None,
        })
    }
}

/// A message's role, and the object that holds its content.
pub(super) fn as_message(value: Json) -> Option<(Role, Json)> {
    let wrapped = value.get(&["kwargs", "data"]).filter(|inner| inner.has("content"));
    let body = wrapped.unwrap_or(value);
    let names = [
        value.get(&["role"]),
        value.get(&["type"]),
        value.get(&["from", "speaker", "sender"]),
        value.get(&["author"]).and_then(|author| author.get(&["role"])),
        wrapped.and(value.get(&["id"])).and_then(|path| path.items().last()),
    ];
    let role =
        names.into_iter().flatten().find_map(|name| Role::named(&name.string()?).inspect(|_| _ = name.take()))?;
    (has_a_body(body) || other_body(body).is_some()).then_some((role, body))
}

fn has_a_body(message: Json) -> bool {
    message.fields().any(|(key, _)| BODIES.contains(&key) || CALLS.contains(&key))
}

fn other_body(message: Json) -> Option<Json> {
    message.get(&OTHER_BODIES).filter(|text| text.raw().starts_with('"') && !has_a_body(message))
}

pub(super) fn is_a_turn(value: Json) -> bool {
    as_message(value).is_some()
}

/// LangChain's short form: `["human", "Hello"]`.
fn as_pair(value: Json) -> Option<(Role, Json)> {
    let mut items = value.items();
    let (name, text) =
        items.next().zip(items.next()).filter(|(name, text)| name.raw().len() < 16 && text.raw().starts_with('"'))?;
    let role = Role::named(&name.string()?).filter(|_| items.next().is_none())?;
    name.take();
    Some((role, text))
}

fn is_result(part: Json) -> bool {
    let kind = part.get(&["type"]).and_then(Json::string).unwrap_or_default().replace('-', "_");
    part.get(&RESULTS).is_some()
        || ["tool_result", "call_response", "call_output", "search_output"].iter().any(|ending| kind.ends_with(ending))
}

fn role_of(turn: Json) -> Option<Role> {
    as_message(turn).or_else(|| as_pair(turn)).map(|(role, _)| role)
}

impl Recorder {
    /// Records each message within a value, and returns whether there was one. `rest` gets what else nested JSON holds.
    pub fn gather(&mut self, value: Json, depth: u8, rest: &mut dyn FnMut(&mut Self, Json)) -> bool {
        if value.is_taken() {
            return false;
        }
        if let Some((role, body)) = as_message(value) {
            self.message(role, body);
            return true;
        }
        if let Some(nested) = value.nested().filter(|_| depth < DEEPEST_NESTING) {
            let has_messages = self.gather(nested.root(), depth + 1, rest);
            if has_messages {
                rest(self, nested.root());
                value.take();
            }
            return has_messages;
        }
        if let Some((role, text)) = as_pair(value) {
            self.speak(role, "", text);
            return true;
        }
        // LangChain writes a model's reply twice.
        if let Some((text, message)) = value.get(&["text"]).zip(value.get(&["message"]))
            && message.raw().contains(text.raw())
        {
            text.take();
        }
        let turns: Vec<_> =
            value.items().take(if self.is_relayed && !self.typed.is_empty() { usize::MAX } else { 0 }).collect();
        let history = self.history(&turns, |turn| role_of(*turn), |turn| turn.raw());
        let inner = value.items().chain(value.fields().map(|(_, inner)| inner)).enumerate();
        self.exchange(value)
            || inner.fold(false, |found, (position, inner)| {
                self.is_history = history.binary_search(&position).is_ok();
                self.gather(inner, depth, rest) | found
            })
    }

    /// The positions of the turns that were answered before the user typed the present request.
    pub fn history<'t, T>(
        &self,
        turns: &[T],
        role: impl Fn(&T) -> Option<Role>,
        json: impl Fn(&T) -> &'t str,
    ) -> Vec<usize> {
        let has_request = |json: &str| {
            json.contains(&self.typed) || unescape(json).is_some_and(|plain| plain.text.contains(&self.typed))
        };
        let asked =
            turns.iter().rposition(|turn| role(turn) == Some(Role::User) && has_request(json(turn))).unwrap_or(0);
        (1..asked).filter(|next| role(&turns[*next]) == Some(Role::Assistant)).map(|next| next - 1).collect()
    }

    pub fn message(&mut self, role: Role, message: Json) {
        let tool = if role == Role::Tool { self.tool_of(message) } else { String::new() };
        if role == Role::User && !message.get(&["content", "parts"]).is_some_and(|body| body.items().any(is_result)) {
            let name = message.take_text(&["name", "user_id", "userId"]);
            self.user = if name.is_empty() { USER } else { &name }.into();
        }
        other_body(message).inspect(|text| self.speak(role, &tool, *text));
        for (key, value) in message.fields() {
            if THOUGHTS.contains(&key) && role == Role::Assistant {
                self.record(Channel::Log, "reasoning", value);
            } else if CALLS.contains(&key) {
                value.items().chain(value.is_object().then_some(value)).for_each(|call| self.call(call));
            } else if BODIES.contains(&key) && value.items().all(|part| part.is_object()) && value.is_array() {
                value.items().for_each(|part| self.part(role, &tool, part));
            } else if BODIES.contains(&key) {
                self.speak(role, &tool, value);
            } else if key == "artifact" && role == Role::Tool {
                self.record(Channel::ToolResponse, &tool, value);
            } else if key == "additional_kwargs" && role != Role::User {
                self.message(role, value);
            }
        }
    }

    pub fn part(&mut self, role: Role, tool: &str, part: Json) {
        let kind = part.get(&["type"]).and_then(Json::string).unwrap_or_default();
        let is_thought = THOUGHTS.contains(&&*kind) || part.get(&["thought"]).is_some_and(|flag| flag.raw() == "true");
        let text =
            part.get(&["text", "content", "thinking", "summary"]).filter(|_| role != Role::Tool || kind == "text");
        if self.exchange(part) {
        } else if is_thought {
            self.record(Channel::Log, "reasoning", text.unwrap_or(part));
        } else if role == Role::User && text.is_none() | matches!(&*kind, "document" | "search_result") {
            // A file in the user's turn may have been put there by the application.
            self.record(Channel::UserInput, "attachment", part);
        } else if role == Role::Assistant && text.is_none() && !part.has("refusal") {
            // It may be a call, and so must not pass for what goes back to the user.
            self.rest(Channel::Log, "unknown part", part, false);
        } else {
            self.speak(role, tool, text.unwrap_or(part));
        }
    }

    pub fn speak(&mut self, role: Role, tool: &str, content: Json) {
        // Once the request is known, any other text in the user's role is the program's.
        let is_put_together = || !self.typed.is_empty() && !self.is_history && !self.was_typed(content);
        match role {
            Role::User if self.is_relayed && is_put_together() => self.record(Channel::UserInput, "prompt", content),
            Role::User => {
                if !self.is_relayed
                    && let Some(text) = content.string()
                {
                    self.typed = text.trim().into();
                }
                self.record(Channel::UserInput, USER, content);
            }
            Role::System => self.record(Channel::UserInput, SYSTEM, content),
            Role::Assistant => self.record(Channel::FinalOutput, USER, content),
            Role::Tool => self.record(Channel::ToolResponse, if tool.is_empty() { "tool" } else { tool }, content),
        }
    }

    /// Records a tool's call or its result, if the value is one.
    fn exchange(&mut self, part: Json) -> bool {
        let kind = part.get(&["type"]).and_then(Json::string).unwrap_or_default().replace('-', "_");
        if let Some(result) = part.get(&RESULTS).or(is_result(part).then_some(part)) {
            let tool = self.tool_of(result);
            self.record(
                Channel::ToolResponse,
                &tool,
                result.get(&["content", "response", "result", "output"]).unwrap_or(result),
            );
            return true;
        }
        let holders =
            ["functionCall", "function_call", "toolUse", "executableCode", "executable_code", "toolInvocation"];
        let call = part.get(&holders);
        let is_call = ["tool_use", "_call", "toolCall"].iter().any(|ending| kind.ends_with(ending))
            || part.has("toolCallId") && (kind.starts_with("tool_") || kind == "dynamic_tool")
            || part.has("tool.name");
        call.or(is_call.then_some(part)).map(|call| self.call(call)).is_some()
    }

    pub fn call(&mut self, call: Json) {
        let function = call.get(&["function"]).filter(|function| function.is_object()).unwrap_or(call);
        let (name, kind) =
            (function.take_text(&TOOL_NAMES), call.get(&["type"]).and_then(Json::string).unwrap_or_default());
        // Vercel's `tool-webSearch`, and OpenAI's `web_search_call`.
        let of_its_type =
            kind.strip_prefix("tool-").or(kind.strip_suffix("_call")).filter(|own| !["call", "function"].contains(own));
        let name = if name.is_empty() { of_its_type.unwrap_or("tool") } else { &name };
        self.tools.insert(call.take_text(&CALL_IDS).into(), name.into());
        // A call with no arguments makes no event, but it is the model's answer all the same.
        self.outputs += 1;
        // A tool that the provider runs has its result in the same item.
        let result = function.get(&["output", "outputs", "results", "result"]).map(Json::take);
        match function.get(&["arguments", "args", "input", "tool.args"]) {
            Some(arguments) => self.record(Channel::ToolCall, name, arguments),
            None if result.is_some() => self.rest(Channel::ToolCall, name, function, false),
            None => self.record(Channel::ToolCall, name, function),
        }
        for result in result.into_iter().chain(function.get(&["resultDisplay"])) {
            self.record(Channel::ToolResponse, name, result);
        }
    }

    fn tool_of(&self, result: Json) -> String {
        let (name, id) = (result.take_text(&TOOL_NAMES), result.take_text(&CALL_IDS));
        if name.is_empty() { self.tools.get(&*id).map_or("tool", String::as_str) } else { &name }.into()
    }
}
