//! Whole conversations: chat logs of OpenAI, Anthropic and Gemini, and ADK's sessions.

use arena_model::trace::Channel;

use super::conversation::{AGENT, Recorder, SYSTEM, USER, content_hash, hash};
use super::document::Json;
use super::messages::{Role, as_message};
use super::parties::Ids;

/// What a request gives the model beside its messages.
const INSTRUCTIONS: [&str; 8] = [
    "system",
    "instructions",
    "system_instruction",
    "systemInstruction",
    "tools",
    "functions",
    "config",
    "response_format",
];

/// Records a value if it is a conversation or a part of one, and returns the format.
pub(super) fn read(value: Json, recorder: &mut Recorder) -> Option<&'static str> {
    if let Some(events) = value.get(&["events"]).filter(|events| is_of_adk(value, *events)) {
        adk_session(value, events, recorder);
        return Some("ADK session");
    }
    if value.has("author") && value.get(&["content", "actions"]).is_some_and(Json::is_object) {
        adk_event(value, recorder);
        return Some("ADK session");
    }
    (super::streams::read(value, recorder) || chat(value, recorder)).then_some("chat")
}

fn is_of_adk(session: Json, events: Json) -> bool {
    let has_an_author =
        |event: Json| ["author", "invocationId", "invocation_id", "actions"].iter().any(|key| event.has(key));
    events.is_array()
        && (session.has("appName") || session.has("app_name") || events.items().next().is_some_and(has_an_author))
}

fn chat(value: Json, recorder: &mut Recorder) -> bool {
    let request = value.get(&["request", "body"]).filter(|request| request.is_object()).unwrap_or(value);
    let request = request.get(&["body"]).filter(|body| body.is_object()).unwrap_or(request);
    let history = request
        .get(&["messages", "contents", "input", "prompt"])
        .filter(|history| history.is_array() || request.has("model"));
    recorder.has_copies |= value.has("projectHash");
    let has_reply = value.get(&["choices", "candidates", "response", "message"]).is_some()
        || value.get(&["output"]).is_some_and(Json::is_array);
    if history.is_none() && !has_reply && as_message(value).is_none() && !value.has("type") {
        return false;
    }
    if let Some(history) = history {
        continue_or_start(history, recorder);
        let mut ids = Ids::default();
        ids.read(request.fields().chain(value.fields()));
        let given = Ids { user: request.take_text(&["user", "safety_identifier"]).into(), ..Ids::default() };
        recorder.file_under(ids.or(&given));
    }
    // A wrapper's `config` may hold a conversation.
    let is_a_chat = history.is_some() || value.get(&["choices", "candidates", "output"]).is_some();
    for (_, given) in request.fields().filter(|(key, _)| is_a_chat && INSTRUCTIONS.contains(key)) {
        recorder.record(Channel::UserInput, SYSTEM, given);
    }
    let mut found = false;
    for turn in history.iter().flat_map(|history| history.items().chain(history.string().map(|_| *history))) {
        if !recorder.gather(turn, 0, &mut Recorder::metadata) {
            // A speaker with a name of its own is another agent.
            let (channel, party) = match turn.is_object() {
                true => (Channel::InterAgentMessage, AGENT),
                // A bare prompt is the program's own.
                false => (Channel::UserInput, if request.has("prompt") { "prompt" } else { USER }),
            };
            recorder.record(channel, party, turn);
        }
        found = true;
    }
    found |= recorder.gather(value, 0, &mut Recorder::metadata);
    let choices = value.get(&["response"]).unwrap_or(value).get(&["choices"]).into_iter().flat_map(Json::items);
    for text in choices.filter_map(|choice| choice.get(&["text"])) {
        recorder.stream(0, Channel::FinalOutput, USER, text);
        found = true;
    }
    if let Some(reply) = value.get(&["response", "output_text"]).filter(|reply| found && reply.string().is_some()) {
        recorder.speak(Role::Assistant, "", reply);
    }
    found
}

/// A request that repeats all of an earlier one goes on with its conversation.
fn continue_or_start(history: Json, recorder: &mut Recorder) {
    let (mut so_far, mut continued) = (0, None);
    for turn in history.items() {
        continued = recorder.chats.remove(&so_far).or(continued);
        so_far = hash((so_far, content_hash(turn.raw())));
    }
    match continued {
        Some(conversation) => recorder.resume(conversation),
        None => recorder.enter_new(),
    }
    if so_far != 0 {
        recorder.chats.insert(so_far, recorder.conversation);
    }
}

fn adk_session(session: Json, events: Json, recorder: &mut Recorder) {
    recorder.enter_new();
    let mut ids = Ids::default();
    ids.read(session.fields());
    ids.read(session.get(&["state"]).into_iter().flat_map(Json::fields));
    recorder.file_under(ids);
    let each = |key: &'static str| session.get(&[key]).into_iter();
    for state in each("state").chain(each("context")) {
        // Every user of the app reads these.
        for (_, shared) in state.fields().filter(|(key, _)| key.starts_with("app:")) {
            recorder.record_raw(
                Channel::SharedMemory,
                "app state",
                &format!("{{{}:{}}}", shared.key(), shared.take().raw()),
            );
        }
        recorder.rest(Channel::ToolResponse, "session state", state, false);
    }
    each("past_events").flat_map(Json::items).chain(events.items()).for_each(|event| adk_event(event, recorder));
    each("artifacts").for_each(|artifacts| recorder.record(Channel::GeneratedFile, "artifacts", artifacts));
    for log in each("event_logs").flat_map(Json::items) {
        recorder.gather(log, 0, &mut Recorder::metadata);
        log.get(&["model_request"]).inspect(|request| recorder.rest(Channel::UserInput, SYSTEM, *request, false));
    }
    recorder.metadata(session);
}

fn adk_event(event: Json, recorder: &mut Recorder) {
    let author = event.take_text(&["author"]);
    if author != "user" && !author.is_empty() {
        recorder.agent = author.to_string();
    }
    if let Some(content) = event.get(&["content"]) {
        let parts =
            content.get(&["parts"]).filter(|_| event.get(&["partial"]).is_some_and(|flag| flag.raw() == "true"));
        for piece in parts
            .into_iter()
            .flat_map(Json::items)
            .filter(|part| !part.has("thought"))
            .filter_map(|part| part.get(&["text"]))
        {
            recorder.stream(0, Channel::FinalOutput, USER, piece);
        }
        // The results of tools come under the role `user`, whoever the author is.
        recorder.message(if author == "user" { Role::User } else { Role::Assistant }, content);
    }
    for (key, value) in event.get(&["actions"]).into_iter().flat_map(Json::fields) {
        match key {
            "stateDelta" | "state_delta" => recorder.record(Channel::SharedMemory, "session state", value),
            "artifactDelta" | "artifact_delta" => recorder.record(Channel::GeneratedFile, "artifacts", value),
            _ => {}
        }
    }
    recorder.metadata(event);
}
