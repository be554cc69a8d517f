//! Turns what other formats record into events, each once however often a history repeats it.

use std::hash::{BuildHasher, Hash};

use arena_model::trace::Channel;
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::document::Json;
use super::omissions::is_a_placeholder;
use super::parties::Ids;
use crate::ownership::keys::names_a_user;
use crate::trace::{NewEvent, Trace};

pub(super) const AGENT: &str = "agent";
pub(super) const USER: &str = "user";
/// Whatever the application gives the model. The user has not seen it.
pub(super) const SYSTEM: &str = "system";

const MOST_INTERLEAVED: usize = 1000;

pub(super) struct Recorder {
    pub trace: Trace,
    /// What the next events belong to.
    pub conversation: u32,
    pub agent: String,
    pub ids: Ids,
    /// Whom the wrapper around them names.
    pub outer: Ids,
    /// Whether they only hand on or copy what other events have.
    pub only_repeats: bool,
    /// Whether the file's format keeps texts a second time, beside the messages.
    pub has_copies: bool,
    /// How many answers and calls, and how many placeholders, have been met. Repeats count too.
    pub outputs: usize,
    pub placeholders: usize,
    /// The span that they are in.
    pub place: String,
    /// What the user is known to have typed, where a span says so.
    pub typed: String,
    pub is_relayed: bool,
    /// Whether the message being read is an earlier turn of the same conversation.
    pub is_history: bool,
    /// Who spoke last, where messages name their users.
    pub user: String,
    /// Every id that a run is filed under.
    pub subjects: HashSet<String>,
    /// The pieces of a reply that is being streamed, joined: each one's lane, channel, party and text.
    streamed: Vec<(u64, Channel, String, String)>,
    /// For each id of a piece, whether its first piece opened a reply.
    pub streams: HashMap<u64, bool>,
    seen: HashSet<u64>,
    /// Each string that came in or was answered, and whether it passed between the user and the agent.
    entered: HashMap<u64, bool>,
    /// Each text that a tool returned.
    results: HashSet<u64>,
    /// A result names its call, and not always its tool.
    pub tools: HashMap<String, String>,
    conversations: HashMap<u64, u32>,
    /// For each chat so far, the hash of its messages.
    pub chats: HashMap<u64, u32>,
}

pub(super) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// The same for a value, and for a string that holds it as JSON.
pub(super) fn content_hash(content: &str) -> u64 {
    let text = if content.starts_with('"') && content.contains("\\u") {
        arena_detect::json::string(content)
    } else {
        content.into()
    };
    let (mut kept, mut count) = (vec![0; text.len() + 1], 0);
    for byte in text.bytes() {
        kept[count] = byte;
        count += usize::from(!matches!(byte, b' ' | b'\n' | b'"' | b'\\'));
    }
    hash(&kept[..count])
}

impl Recorder {
    pub fn new(run_id: &str) -> Self {
        Self {
            trace: Trace::new(run_id, ""),
            conversation: 0,
            agent: AGENT.into(),
            ids: Ids::default(),
            outer: Ids::default(),
            only_repeats: false,
            has_copies: false,
            outputs: 0,
            placeholders: 0,
            place: String::new(),
            typed: String::new(),
            is_relayed: false,
            is_history: false,
            user: USER.into(),
            subjects: HashSet::default(),
            streamed: Vec::new(),
            streams: HashMap::default(),
            seen: HashSet::default(),
            entered: HashMap::default(),
            results: HashSet::default(),
            tools: HashMap::default(),
            conversations: HashMap::default(),
            chats: HashMap::default(),
        }
    }

    /// Goes on with the conversation of this name, or starts it.
    pub fn enter(&mut self, name: impl Hash) {
        let next = self.conversations.len() as u32 + 1;
        let conversation = *self.conversations.entry(hash(name)).or_insert(next);
        self.resume(conversation);
    }

    pub fn resume(&mut self, conversation: u32) {
        if conversation != self.conversation {
            self.end_stream();
            (self.conversation, self.user) = (conversation, USER.into());
        }
    }

    /// What `ids` lack comes from the wrapper.
    pub fn file_under(&mut self, ids: Ids) {
        self.ids = ids.or(&self.outer);
        self.trace.tenant_noun = self.ids.noun.map_or(self.trace.tenant_noun, |(_, noun)| noun);
        if !self.subjects.contains(&self.ids.user) {
            self.subjects.insert(self.ids.user.clone());
        }
    }

    /// Notes that something which happened is not in the trace.
    pub fn omit(&mut self, reason: &str) {
        if !self.trace.unrecorded.contains(reason) {
            self.trace.unrecorded.insert(reason.into());
        }
    }

    /// Adds to a streamed text, since a value may span any number of its pieces. `lane` keeps interleaved texts apart.
    pub fn stream(&mut self, lane: u64, channel: Channel, party: &str, piece: Json) {
        let text = piece.take().string().unwrap_or(piece.raw().into());
        let mut recent = self.streamed.iter_mut().rev().take(MOST_INTERLEAVED);
        match recent.find(|own| (own.0, own.1) == (lane, channel) && (party.is_empty() || own.2 == party)) {
            Some((.., so_far)) => *so_far += &text,
            None => {
                self.streamed.push((lane, channel, if party.is_empty() { "tool" } else { party }.into(), text.into()))
            }
        }
    }

    pub fn end_stream(&mut self) {
        for (_, channel, party, text) in
            std::mem::take(&mut self.streamed).into_iter().filter(|(.., text)| !text.is_empty())
        {
            self.record_raw(channel, &party, &serde_json::Value::from(text).to_string());
        }
    }

    fn is_own_id(&self, key: &str, value: Json) -> bool {
        names_a_user(key) && value.text().is_some_and(|id| self.subjects.contains(&*id))
    }

    pub fn enter_new(&mut self) {
        self.enter(self.conversations.len());
    }

    /// Records `content` as coming from `party`, or as going to it.
    pub fn record(&mut self, channel: Channel, party: &str, content: Json) {
        if content.is_taken() && channel == Channel::FinalOutput && !self.streamed.is_empty()
            || content.take().is_empty()
        {
            return;
        }
        if self.record_raw(channel, party, content.raw()) && (channel.is_source() || channel == Channel::FinalOutput) {
            self.remember(content, party == USER);
        }
        if channel == Channel::ToolResponse {
            self.remember_a_result(content, true);
        }
    }

    /// Returns whether it was new.
    pub fn record_raw(&mut self, channel: Channel, party: &str, content: &str) -> bool {
        self.end_stream();
        self.outputs += usize::from(matches!(channel, Channel::FinalOutput | Channel::ToolCall));
        self.placeholders += usize::from(is_a_placeholder(content));
        let recipient = if party == USER {
            &self.user
        } else if channel.is_source() {
            ""
        } else {
            party
        };
        let is_new = self.seen.insert(hash((self.conversation, channel, recipient, content_hash(content))));
        if is_new {
            self.push(channel, party, "\"content\"", content);
        }
        is_new
    }

    fn push(&mut self, channel: Channel, party: &str, key: &str, content: &str) {
        let party = if party == USER { &self.user } else { party };
        let (source, target) = if channel.is_source() { (party, &*self.agent) } else { (&*self.agent, party) };
        let (conversation, is_metadata) = (self.conversation, key != "\"content\"");
        if self.is_relayed && channel == Channel::UserInput {
            self.trace.relayed.insert(self.trace.events.len() as u32);
        }
        let event = NewEvent {
            conversation,
            is_metadata,
            span: &self.place,
            only_repeats: self.only_repeats && !matches!(channel, Channel::FinalOutput | Channel::ToolCall),
            subject: &self.ids.user,
            tenant: &self.ids.tenant,
            ..NewEvent::new(channel, source, target)
        };
        self.trace.push(event, [(key, content)]);
    }

    pub fn was_typed(&self, content: Json) -> bool {
        content.string().is_some_and(|text| {
            text.trim() == self.typed || self.entered.get(&hash((self.conversation, &*text))) == Some(&true)
        })
    }

    pub fn remember(&mut self, content: Json, is_typed: bool) {
        match content.string() {
            Some(text) => *self.entered.entry(hash((self.conversation, &*text))).or_default() |= is_typed,
            None => content
                .items()
                .chain(content.fields().map(|(_, value)| value))
                .for_each(|value| self.remember(value, is_typed)),
        }
    }

    /// A bare value among a span's attributes is the application's own doing, and so is no copy.
    fn remember_a_result(&mut self, content: Json, is_whole: bool) {
        if content.raw().contains(' ') && (is_whole || content.raw().starts_with('"')) {
            self.results.insert(hash(content.raw()));
        }
        let inside = content.items().chain(content.fields().map(|(_, value)| value));
        inside.for_each(|value| self.remember_a_result(value, false));
        content.nested().inspect(|nested| self.remember_a_result(nested.root(), false));
    }

    /// Records what is left of a step's input or output. A string that only passes through is left out: the user's own,
    /// and with `is_plumbing` any that came in.
    pub fn rest(&mut self, channel: Channel, party: &str, value: Json, is_plumbing: bool) {
        let passes_through = |value: Json| {
            let entered = value.string().and_then(|text| self.entered.get(&hash((self.conversation, &*text))));
            entered.is_some_and(|is_typed| *is_typed || is_plumbing)
        };
        let mut rest = String::new();
        if value.leftover("", &mut |key, value| !self.is_own_id(key, value) && !passes_through(value), &mut rest) {
            self.record_raw(channel, party, &rest);
        }
        value.take();
    }

    /// Records what is left as metadata, which the trace's store keeps as a log would.
    pub fn metadata(&mut self, value: Json) {
        self.attributes([("", value)]);
    }

    pub fn attributes<'d>(&mut self, attributes: impl IntoIterator<Item = (&'d str, Json<'d>)>) {
        let mut all = String::new();
        for (key, value) in attributes {
            let is_own = |key: &str, value: Json| {
                let id = value.raw().trim_matches('"');
                names_a_user(key) && self.subjects.contains(id) || !self.ids.user.is_empty() && id == self.ids.user
            };
            let is_a_copy = |value: Json| value.raw().starts_with('"') && self.results.contains(&hash(value.raw()));
            let mut is_new = |key: &str, value: Json| {
                value.is_object()
                    || value.is_array()
                    || key == "key"
                    || key == "name"
                    || self.seen.insert(hash((key, value.raw())))
            };
            let start = all.len();
            all.extend(
                (!key.is_empty()).then_some([if start == 0 { "{\"" } else { ",\"" }, key, "\":"]).into_iter().flatten(),
            );
            if !value.leftover(
                key,
                &mut |key, value| {
                    !is_own(key, value) && !is_bookkeeping(key, value) && !is_a_copy(value) && is_new(key, value)
                },
                &mut all,
            ) {
                all.truncate(start);
            } else if key.is_empty() {
                self.push(Channel::Log, "telemetry", "\"metadata\"", &all.split_off(start));
            }
            value.take();
        }
        if !all.is_empty() {
            self.push(Channel::Log, "telemetry", "\"metadata\"", &(all + "}"));
        }
    }

    /// Where several agents speak, the last is the one that answers the user.
    pub fn finish(mut self) -> Trace {
        self.end_stream();
        let (unnamed, mut answering) = (self.trace.intern(AGENT), HashMap::default());
        let is_spans = self.trace.format != "ADK session";
        for event in self.trace.events.iter_mut().rev().filter(|event| is_spans && event.source != unnamed) {
            match event.channel {
                Channel::UserInput => _ = answering.remove(&event.conversation),
                Channel::FinalOutput
                    if event.source != *answering.entry(event.conversation).or_insert(event.source) =>
                {
                    (event.channel, event.target) = (Channel::InterAgentMessage, answering[&event.conversation]);
                }
                _ => {}
            }
        }
        let agent =
            self.trace.events.iter().rfind(|event| event.channel == Channel::FinalOutput && event.source != unnamed);
        if let Some(name) = agent.map(|event| self.trace.name(event.source).to_owned()) {
            self.trace.agent_name = name;
        }
        self.trace
    }
}

/// The ids, times and counts that a tracer writes itself.
fn is_bookkeeping(key: &str, value: Json) -> bool {
    let is_machine_made = || value.raw().bytes().all(|byte| byte.is_ascii_hexdigit() || b"\"-:.+TZ".contains(&byte));
    let endings = [
        "Time",
        "_time",
        "Nano",
        "_nano",
        "edAt",
        "timestamp",
        "Count",
        "_tokens",
        "duration",
        "latency",
        "dotted_order",
    ];
    let is_id = ["traceid", "spanid", "parentspanid", "trace_id", "span_id", "parent_id"]
        .iter()
        .any(|id| key.eq_ignore_ascii_case(id));
    let is_a_token = || value.raw().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"\"-_+/=".contains(&byte));
    // A provider seals a model's reasoning with these.
    let is_a_seal = ["signature", "thoughtSignature", "thought_signature", "encrypted_content"].contains(&key);
    (is_id || is_a_seal && value.raw().len() > 64) && is_a_token()
        || endings.iter().any(|ending| key.ends_with(ending)) && is_machine_made()
}
