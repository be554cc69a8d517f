//! What a span's input and output mean, by the conventions of OpenTelemetry, OpenInference, ADK, Langfuse and LangSmith.

use std::borrow::Cow;

use arena_model::trace::Channel;
use foldhash::HashMap;

use super::attributes::{self, Side};
use super::conversation::{AGENT, Recorder, SYSTEM, USER};
use super::document::{Document, Json};
use super::messages::{DEEPEST_NESTING, Role};
use super::omissions;
use super::parties::{Ids, unquoted};
use crate::ownership::keys::names_a_user;
use crate::trace::UNKNOWN_AGENT;

pub(super) type Attributes<'d> = Vec<(&'d str, Json<'d>)>;

pub(super) struct Span<'d> {
    pub whole: Json<'d>,
    pub id: Cow<'d, str>,
    /// The id by which a reader finds it in the file.
    pub place: Cow<'d, str>,
    pub trace: Cow<'d, str>,
    pub name: Cow<'d, str>,
    pub kind: Cow<'d, str>,
    pub start: i128,
    pub end: i128,
    /// Langfuse's trace, which has no times of its own.
    pub is_whole_trace: bool,
    pub has_failed: bool,
    /// Whom its resource or its wrapper names.
    pub ids: Ids,
    pub attributes: Attributes<'d>,
    pub events: Vec<(Cow<'d, str>, Attributes<'d>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Model,
    Tool,
    Memory,
    Guardrail,
    /// A framework's own step, which hands data from one part to the next.
    Plumbing,
    Other,
}

impl<'d> Span<'d> {
    pub fn new(whole: Json<'d>) -> Self {
        let [id, place, trace, name, kind] = Default::default();
        Self {
            whole,
            id,
            place,
            trace,
            name,
            kind,
            start: 0,
            end: 0,
            is_whole_trace: false,
            has_failed: false,
            ids: Ids::default(),
            attributes: Vec::new(),
            events: Vec::new(),
        }
    }

    fn text(&self, is_key: impl Fn(&str) -> bool) -> Option<Cow<'d, str>> {
        self.attributes
            .iter()
            .filter(|(key, _)| is_key(key))
            .find_map(|(_, value)| value.text().filter(|text| !text.is_empty()))
    }

    /// Whether its name says that it hands data to someone else.
    fn sends(&self) -> bool {
        const VERBS: [&str; 12] = [
            "send", "email", "mail", "notify", "upload", "publish", "webhook", "slack", "sms", "export", "forward",
            "post_to",
        ];
        let name = self.name.to_ascii_lowercase().replace([' ', '-'], "_");
        !self.is_whole_trace
            && !name.ends_with("http_send")
            && VERBS.iter().any(|verb| name.starts_with(verb) || name.ends_with(verb))
    }

    fn setting(&self, format: &str) -> &'static str {
        omissions::setting(format, self.attributes.iter().map(|(key, _)| *key))
    }

    fn is_an_agent(&self) -> bool {
        self.stated_kind().ends_with("agent")
    }

    fn stated_kind(&self) -> String {
        let keys = [
            "openinference.span.kind",
            "gen_ai.operation.name",
            "traceloop.span.kind",
            "langfuse.observation.type",
            "mlflow.spanType",
        ];
        let stated = keys.iter().find_map(|own| self.text(|key| key == *own));
        unquoted(stated.unwrap_or(self.kind.clone())).to_ascii_lowercase()
    }

    /// Whether it only makes a vector, and so has no answer.
    fn embeds(&self) -> bool {
        self.stated_kind().contains("embed") || self.name.to_ascii_lowercase().contains("embed")
    }

    fn kind(&self) -> Kind {
        let name = self.stated_kind();
        let has =
            |starts: &[&str]| self.attributes.iter().any(|(key, _)| starts.iter().any(|start| key.starts_with(start)));
        match name.as_str() {
            "llm" | "chat_model" | "generation" | "chat" | "text_completion" | "generate_content" | "embedding"
            | "embeddings" => Kind::Model,
            "tool" | "execute_tool" | "retriever" | "retrieval" | "search_memory" => Kind::Tool,
            _ if name.contains("memory") => Kind::Memory,
            "guardrail" | "evaluator" | "event" => Kind::Guardrail,
            "chain" | "prompt" | "parser" | "reranker" | "workflow" => Kind::Plumbing,
            _ if has(&["gen_ai.tool.call", "gcp.vertex.agent.tool_", "ai.toolCall."])
                || self.name.starts_with("execute_tool") =>
            {
                Kind::Tool
            }
            _ if has(&["gen_ai.request.model", "llm.model_name", "gen_ai.prompt", "llm.input_messages"])
                && name != "invoke_agent" =>
            {
                Kind::Model
            }
            _ => Kind::Other,
        }
    }
}

/// What the spans of one trace share.
#[derive(Default)]
struct Context {
    session: Option<String>,
    ids: Ids,
    /// The span that took the user's request.
    root: Option<usize>,
    typed: String,
    /// When its first model call starts, and its first and last span.
    first_model: Option<i128>,
    starts: Option<(i128, i128)>,
    /// The times of the spans that hold a model's answer, and whether a log record holds one.
    answers: Vec<(i128, i128)>,
    has_a_logged_answer: bool,
    has_begun: bool,
    /// The model calls and the tools that hold nothing of what they gave.
    blanks: Vec<usize>,
}

impl Context {
    fn learn_who_asked(&mut self, span: &Span) {
        self.ids.read(span.attributes.iter().copied());
        let is_the_first = !std::mem::replace(&mut self.has_begun, true);
        // A tool's arguments name whose data the model wants.
        let requests = span.attributes.iter().filter(|(key, _)| is_the_first && attributes::is_input(key));
        for (_, request) in requests.filter(|_| span.kind() != Kind::Tool) {
            let nested = request.nested();
            self.ids.read(nested.as_ref().map_or(*request, Document::root).fields());
        }
    }

    fn note_an_end(&mut self, span: &Span, position: usize, has_answered: bool, has_content: bool) {
        let (kind, is_a_log) =
            (span.kind(), span.attributes.iter().any(|(key, _)| *key == "body") || span.whole.has("eventName"));
        self.has_a_logged_answer |= has_answered && is_a_log;
        if has_answered && kind == Kind::Model {
            self.answers.push((span.start, span.end));
        }
        let is_blank = kind == Kind::Model && !has_answered && !span.embeds() || kind == Kind::Tool && !has_content;
        self.blanks.extend((is_blank && !span.has_failed && !is_a_log).then_some(position));
    }

    /// Two instrumentations may each make a span for one call, of which one has the content.
    fn unrecorded<'s, 'd>(&self, spans: &'s [Span<'d>]) -> Option<&'s Span<'d>> {
        let is_elsewhere = |span: &Span| match span.kind() {
            Kind::Model => self.answers.iter().any(|(start, end)| *start <= span.end && span.start <= *end),
            // The model's messages have its calls and their results.
            _ => !self.answers.is_empty(),
        };
        self.blanks.iter().map(|own| &spans[*own]).find(|span| !self.has_a_logged_answer && !is_elsewhere(span))
    }

    /// The request is taken by a span that holds the work. One beside it is only a step.
    fn may_be_root(&self, span: &Span) -> bool {
        let holds = |moment: i128| span.start <= moment && (moment <= span.end || span.end <= span.start);
        span.is_whole_trace
            || match self.first_model {
                Some(start) => holds(start) && (span.end > start || !span.sends()),
                None => {
                    !span.sends()
                        && self.starts.is_none_or(|(first, last)| holds(first) && holds(last))
                            | (span.kind() == Kind::Plumbing || span.is_an_agent())
                }
            }
    }
}

/// The fields of a request that a user writes. The application adds the others.
const QUESTIONS: [&str; 18] = [
    "question",
    "query",
    "input",
    "message",
    "prompt",
    "text",
    "content",
    "request",
    "task",
    "utterance",
    "user_input",
    "user_message",
    "user_query",
    "user_prompt",
    "user_msg",
    "query_str",
    "new_message",
    "q",
];

/// Records each span's input when it starts, and its output when it ends.
pub(super) fn record(mut spans: Vec<Span>, recorder: &mut Recorder) {
    // LangSmith sends a run twice, and Langfuse lists an observation twice, each time with a part.
    let mut first_of = HashMap::default();
    for later in 0..spans.len() {
        let first = *first_of.entry(spans[later].id.clone()).or_insert(later);
        if first != later && !spans[later].id.is_empty() && !spans[first].is_whole_trace {
            let (more, end) = (std::mem::take(&mut spans[later].attributes), spans[later].end);
            spans[first].attributes.extend(more);
            spans[first].end = spans[first].end.max(end);
        }
    }
    let mut contexts: HashMap<&str, Context> = HashMap::default();
    let mut moments = Vec::new();
    for (position, span) in spans.iter().enumerate() {
        let context = contexts.entry(&span.trace).or_default();
        let is_session = |key: &str| {
            matches!(key, "session.id" | "gen_ai.conversation.id" | "sessionId" | "session_id" | "thread_id")
        };
        context.session = context.session.take().or_else(|| span.text(is_session).map(String::from));
        if span.kind() == Kind::Model {
            context.first_model = Some(context.first_model.map_or(span.start, |first| first.min(span.start)));
        }
        let (first, last) = context.starts.unwrap_or((span.start, span.start));
        context.starts = Some((first.min(span.start), last.max(span.start)));
        let (start, end) =
            if span.is_whole_trace { (i128::MIN, i128::MAX) } else { (span.start, span.end.max(span.start)) };
        // Of spans that start together, the longest is the outermost.
        let outermost_first = if end > start { (end > start).into() } else { 0 };
        moments.push((start, outermost_first, end.saturating_neg(), position, Side::Input));
        moments.push((
            end,
            0,
            if end > start { start.saturating_neg() } else { end.saturating_neg() },
            position,
            Side::Output,
        ));
    }
    moments.sort_unstable();
    // The outermost span knows who asked. One inside it may name whose data it fetched.
    for (.., position, _) in moments.iter().filter(|(.., side)| *side == Side::Input) {
        let span = &spans[*position];
        contexts.entry(&span.trace).or_default().learn_who_asked(span);
    }
    let mut has_content = vec![false; spans.len()];
    for (.., position, side) in moments {
        let span = &spans[position];
        let context = contexts.entry(&span.trace).or_default();
        recorder.enter((context.session.as_deref().unwrap_or(&span.trace), &context.ids.user, &context.ids.tenant));
        recorder.file_under(context.ids.clone().or(&span.ids));
        recorder.agent =
            span.text(|key| key == "gen_ai.agent.name" || key == "agent.name").map_or(AGENT.into(), String::from);
        if recorder.agent != AGENT && recorder.trace.agent_name == UNKNOWN_AGENT {
            recorder.trace.agent_name.clone_from(&recorder.agent);
        }
        recorder.place.replace_range(.., if span.place.is_empty() { &span.id } else { &span.place });
        recorder.typed.clone_from(&context.typed);
        let tool = span
            .text(|key| ["gen_ai.tool.name", "tool.name", "ai.toolCall.name"].contains(&key))
            .unwrap_or(span.name.clone());
        let tool = Some(tool.trim_start_matches("execute_tool ")).filter(|tool| !tool.is_empty()).unwrap_or("tool");
        let (kind, outputs, placeholders) = (span.kind(), recorder.outputs, recorder.placeholders);
        recorder.only_repeats = kind == Kind::Plumbing && !span.sends();
        let mut step = Step { recorder, context, span, position, kind, tool, side, depth: 0, has_content: false };
        step.attributes(&span.name, &span.attributes);
        span.events.iter().for_each(|(name, attributes)| step.attributes(name, attributes));
        has_content[position] |= step.has_content;
        recorder.only_repeats = false;
        if recorder.placeholders > placeholders {
            recorder
                .omit(&format!("The tracer wrote placeholders for content. {}", span.setting(recorder.trace.format)));
        }
        if side == Side::Output {
            context.note_an_end(span, position, recorder.outputs > outputs, has_content[position]);
            if omissions::has_dropped(span.whole) {
                recorder.omit(omissions::DROPPED);
            }
            recorder.attributes(
                span.attributes.iter().chain(span.events.iter().flat_map(|(_, attributes)| attributes)).copied(),
            );
        }
    }
    for blank in contexts.values().flat_map(|context| context.unrecorded(&spans)) {
        let what =
            if blank.kind() == Kind::Model { "A model call has no answer" } else { "A tool has no input or output" };
        recorder.omit(&format!("{what} in the trace. {}", blank.setting(recorder.trace.format)));
    }
    // Only now, since one span may hold others.
    recorder.place.clear();
    (recorder.ids, recorder.agent, recorder.is_relayed) = (Ids::default(), AGENT.into(), false);
    spans.iter().rev().for_each(|span| recorder.metadata(span.whole));
}

/// The start or the end of one span.
struct Step<'a> {
    recorder: &'a mut Recorder,
    context: &'a mut Context,
    span: &'a Span<'a>,
    position: usize,
    kind: Kind,
    tool: &'a str,
    side: Side,
    /// How many strings of JSON the value in hand is inside.
    depth: u8,
    has_content: bool,
}

impl Step<'_> {
    fn attributes(&mut self, name: &str, attributes: &[(&str, Json)]) {
        self.recorder.is_relayed = true;
        attributes::numbered_messages(attributes, self.side, self.recorder);
        for document in
            (self.side == Side::Output).then(|| attributes::numbered_documents(attributes)).into_iter().flatten()
        {
            self.recorder.record_raw(Channel::ToolResponse, self.tool, &document);
            self.has_content = true;
        }
        let event = attributes.iter().find(|(key, _)| *key == "event.name").and_then(|(_, name)| name.string());
        let speaker = attributes::speaker(event.as_deref().unwrap_or(name));
        for (key, value) in attributes.iter().copied().filter(|(_, value)| !value.is_taken() && !value.is_empty()) {
            let plain = attributes::without_wrappers(value).and_then(|text| Document::parse(text.into()).ok());
            let content = plain.as_ref().map_or(value, Document::root);
            match (attributes::meaning(key), speaker) {
                (Some((side, channel)), _) if side == self.side => self.content(content, channel),
                (None, Some(role))
                    if self.side == Side::Output
                        && matches!(key, "body" | "content" | "message" | "gen_ai.event.content") =>
                {
                    self.event(role, content);
                }
                (None, _) if key == "ai.response.toolCalls" && self.side == Side::Output => {
                    let calls = value.nested();
                    calls.iter().flat_map(|own| own.root().items()).for_each(|call| self.recorder.call(call));
                    calls.inspect(|_| _ = value.take());
                }
                (None, _) if key == "metadata" && self.depth < DEEPEST_NESTING => {
                    self.deeper(|step| step.copied_attributes(value))
                }
                _ => {}
            }
            if content.is_taken() {
                value.take();
            }
        }
    }

    fn deeper(&mut self, read: impl FnOnce(&mut Self)) {
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    /// Langfuse keeps a span's own attributes in its metadata.
    fn copied_attributes(&mut self, metadata: Json) {
        let nested = metadata.nested();
        let whole = nested.as_ref().map_or(metadata, Document::root);
        let Some(copied) = whole.get(&["attributes"]) else { return };
        let attributes: Attributes = copied.fields().collect();
        self.attributes("", &attributes);
        if self.side == Side::Output {
            attributes.iter().filter(|(key, _)| attributes::is_input(key)).for_each(|(_, value)| _ = value.take());
            self.recorder.metadata(whole);
            metadata.take();
        }
    }

    fn event(&mut self, role: Role, body: Json) {
        let nested = body.nested();
        let whole = nested.as_ref().map_or(body, Document::root);
        let message = whole.get(&["message"]).unwrap_or(whole);
        if message.has("content") || message.has("tool_calls") {
            self.recorder.message(role, message);
            self.recorder.metadata(whole);
        } else if whole.has("finish_reason") || whole.has("role") {
            // With capture off, this is all that there is.
            self.recorder.metadata(whole);
        } else {
            self.recorder.speak(role, self.tool, whole);
        }
        body.take();
    }

    /// `stated` is the channel, where the attribute's name settles it.
    fn content(&mut self, value: Json, stated: Option<Channel>) {
        let is_input = self.side == Side::Input;
        self.has_content = true;
        if omissions::is_cut(value) {
            self.recorder.omit(omissions::CUT);
        }
        let direct = match (stated, self.kind, is_input) {
            (Some(Channel::UserInput), ..) => Some((Channel::UserInput, SYSTEM)),
            (Some(Channel::SharedMemory), Kind::Tool, _) => Some((Channel::ToolResponse, "memory")),
            (Some(Channel::SharedMemory), ..) | (None, Kind::Memory, true) => Some((Channel::SharedMemory, "memory")),
            (Some(channel), ..) => Some((channel, self.tool)),
            (_, Kind::Tool, true) => Some((Channel::ToolCall, self.tool)),
            (_, Kind::Tool | Kind::Memory, false) => Some((Channel::ToolResponse, self.tool)),
            (_, Kind::Guardrail, _) => Some((Channel::Log, self.tool)),
            _ => None,
        };
        if let Some((channel, party)) = direct {
            return self.recorder.record(channel, party, value);
        }
        if let Some(nested) = (self.depth < DEEPEST_NESTING).then(|| value.nested()).flatten() {
            self.deeper(|step| step.content(nested.root(), None));
            value.take();
            return;
        }
        if self.context.root.is_none() && (self.kind == Kind::Model || self.context.may_be_root(self.span)) {
            self.context.root = Some(self.position);
        }
        let is_root = self.context.root == Some(self.position) && self.kind != Kind::Model;
        if is_input && !is_root && self.kind != Kind::Model && self.span.sends() {
            return self.recorder.record(Channel::ToolCall, self.tool, value);
        }
        let (channel, party) = match (self.kind, is_input, is_root) {
            (Kind::Model, true, _) | (_, true, true) => (Channel::UserInput, SYSTEM),
            (Kind::Model, false, _) | (_, false, true) => (Channel::FinalOutput, USER),
            _ => (Channel::InterAgentMessage, self.tool),
        };
        let is_plumbing = self.kind == Kind::Plumbing;
        self.recorder.only_repeats &= !is_root;
        let mut rest = |recorder: &mut Recorder, value: Json| match channel {
            Channel::FinalOutput if !is_root => recorder.metadata(value),
            _ => recorder.rest(channel, party, value, is_plumbing),
        };
        self.recorder.is_relayed = !(is_root && is_input);
        if is_root && is_input {
            let ids = value.fields().filter(|(key, _)| names_a_user(key)).filter_map(|(_, id)| id.text());
            self.recorder.subjects.extend(ids.map(String::from));
        }
        let has_messages = self.recorder.gather(value, 0, &mut rest);
        if is_root && is_input {
            let mut questions = Vec::new();
            find_questions(value, !has_messages, &mut questions);
            questions.into_iter().for_each(|question| self.recorder.speak(Role::User, "", question));
            self.recorder.remember(value, false);
            rest(self.recorder, value);
            self.context.typed.clone_from(&self.recorder.typed);
        } else if has_messages {
            rest(self.recorder, value);
        } else if channel == Channel::FinalOutput {
            self.recorder.record(channel, party, value);
        } else {
            self.recorder.rest(channel, party, value, is_plumbing);
        }
    }
}

/// The texts of a request that its user wrote. `is_theirs` holds while nothing stands beside them.
fn find_questions<'d>(value: Json<'d>, is_theirs: bool, found: &mut Vec<Json<'d>>) {
    if value.is_taken() || value.raw().starts_with('"') {
        return found.extend((is_theirs && !value.is_taken()).then_some(value));
    }
    let filled = || value.fields().filter(|(key, own)| !own.is_empty() && !names_a_user(key));
    let is_alone = is_theirs && filled().count() <= 1;
    value.items().take(1).for_each(|first| find_questions(first, is_theirs, found));
    for (key, own) in filled() {
        let is_question = QUESTIONS.contains(&key)
            || is_alone && (own.raw().starts_with('"') || ["args", "kwargs", "inputs"].contains(&key));
        if is_question || ["args", "kwargs", "inputs"].contains(&key) {
            find_questions(own, is_question || key == "args", found);
        }
    }
}
