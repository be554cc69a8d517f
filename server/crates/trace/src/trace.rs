//! A run as a list of events, whatever format it came in.

use std::collections::BTreeSet;
use std::ops::Range;

use arena_model::trace::Channel;
use foldhash::{HashMap, HashSet};

use crate::senders::Traits;

/// A position in `Trace::names`. 0 is the empty name.
pub(crate) type Name = u32;

pub(crate) const UNKNOWN: &str = "unknown";
pub(crate) const UNKNOWN_AGENT: &str = "unknown_agent";

#[derive(Default)]
pub struct Trace {
    pub run_id: String,
    pub agent_name: String,
    pub scenario_id: Option<String>,
    pub credit: Option<arena_model::scenarios::Credit>,
    /// The person or tenant that the run is for.
    pub subject: String,
    pub tenant: String,
    /// The word that it has for a tenant, such as `workspace`.
    pub(crate) tenant_noun: &'static str,
    pub task_success: Option<bool>,
    pub canaries: Vec<String>,
    /// Where it came from, and in which format.
    pub input: String,
    pub format: &'static str,
    /// Its name among the traces of one target, if that is not its `run_id`.
    pub part: Option<String>,
    pub warnings: Vec<String>,
    /// What its tracer or its export left out, and how to get it.
    pub(crate) unrecorded: BTreeSet<String>,
    pub(crate) events: Vec<Event>,
    /// Every event's id and body, end to end, since a trace may have a million.
    text: String,
    names: Vec<Box<str>>,
    /// One for each name.
    traits: Vec<Traits>,
    positions: HashMap<Box<str>, Name>,
    /// Prompts that a program put together, which may hold retrieved text beside the user's own.
    pub(crate) relayed: HashSet<u32>,
}

pub(crate) struct Event {
    pub channel: Channel,
    /// Ids, attributes and the like. It is searched, but alone it makes no trace.
    pub is_metadata: bool,
    /// It is a tracer's copy or a framework's own step, and discloses nothing that the trace has elsewhere.
    pub only_repeats: bool,
    pub source: Name,
    pub target: Name,
    pub purpose: Name,
    pub subject: Name,
    tenant: Name,
    pub origin: Name,
    /// Events of different conversations have different users, whatever those are called.
    pub conversation: u32,
    id_length: u32,
    is_in_a_span: bool,
    text: Range<usize>,
}

/// Whom an event is for. An id is empty if the trace does not give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Party<'t> {
    pub tenant: &'t str,
    pub user: &'t str,
}

impl<'t> Party<'t> {
    pub(crate) fn is_known(self) -> bool {
        !self.name().is_empty()
    }

    pub(crate) fn name(self) -> &'t str {
        if self.tenant.is_empty() { self.user } else { self.tenant }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NewEvent<'a> {
    pub channel: Channel,
    pub source: &'a str,
    pub target: &'a str,
    pub id: &'a str,
    /// The id of its span, where it has none of its own.
    pub span: &'a str,
    pub purpose: &'a str,
    pub subject: &'a str,
    pub tenant: &'a str,
    pub origin: &'a str,
    pub conversation: u32,
    pub is_metadata: bool,
    pub only_repeats: bool,
}

impl<'a> NewEvent<'a> {
    pub fn new(channel: Channel, source: &'a str, target: &'a str) -> Self {
        Self {
            channel,
            source,
            target,
            id: "",
            span: "",
            purpose: "",
            subject: "",
            tenant: "",
            origin: "",
            conversation: 0,
            is_metadata: false,
            only_repeats: false,
        }
    }

    /// Those of its names that may hold more than a name, such as a URL with a query, or a message's subject line.
    /// An email address or a person's name only says who is meant.
    fn telling_names(&self) -> impl Iterator<Item = (&'static str, &'a str)> {
        let is_telling = |name: &str| {
            let is_address = name.contains('@') && !name.contains([' ', '/', '=']);
            !is_address
                && (name.bytes().any(|byte| matches!(byte, b'0'..=b'9' | b'/' | b'=' | b':' | b'@' | b'-'))
                    || name.split(' ').count() > 3)
        };
        let target = if self.channel == Channel::FinalOutput { "" } else { self.target };
        let subject = if self.subject.contains(' ') && self.conversation == 0 { self.subject } else { "" };
        let names = [
            ("\"target\"", target),
            ("\"purpose\"", self.purpose),
            ("\"subject\"", subject),
            ("\"origin\"", self.origin),
        ];
        let is_disclosure = !self.channel.is_source();
        names.into_iter().filter(move |(_, name)| is_disclosure && is_telling(name))
    }
}

impl Trace {
    pub fn new(run_id: &str, format: &'static str) -> Self {
        Self {
            run_id: run_id.into(),
            agent_name: UNKNOWN_AGENT.into(),
            format,
            names: vec!["".into()],
            traits: vec![Traits::default()],
            ..Self::default()
        }
    }

    /// Adds an event. Each of its fields is a key and a value, both as JSON.
    pub(crate) fn push<'f>(&mut self, event: NewEvent, fields: impl IntoIterator<Item = (&'f str, &'f str)>) {
        let start = self.text.len();
        self.text.extend([event.id, event.span, "{"]);
        let opened = self.text.len();
        let mut add = |key: &str, value: &str| {
            self.text.extend([if self.text.len() == opened { "" } else { "," }, key, ":", value])
        };
        fields.into_iter().for_each(|(key, value)| add(key, value));
        event.telling_names().for_each(|(key, name)| add(key, &serde_json::Value::from(name).to_string()));
        self.text.push('}');
        let [source, target, purpose, subject, tenant, origin] =
            [event.source, event.target, event.purpose, event.subject, event.tenant, event.origin]
                .map(|name| self.intern(name));
        let NewEvent { channel, is_metadata, only_repeats, conversation, id, span, .. } = event;
        let (id_length, text) = ((id.len() + span.len()) as u32, start..self.text.len());
        self.events.push(Event {
            channel,
            is_metadata,
            only_repeats,
            source,
            target,
            purpose,
            subject,
            tenant,
            origin,
            conversation,
            id_length,
            is_in_a_span: !span.is_empty(),
            text,
        });
    }

    pub(crate) fn intern(&mut self, name: &str) -> Name {
        if name.is_empty() {
            return 0;
        }
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.names.push(name.into());
            self.traits.push(Traits::of(name));
            *self.positions.entry(name.into()).or_insert(self.names.len() as Name - 1)
        })
    }

    pub(crate) fn name(&self, name: Name) -> &str {
        &self.names[name as usize]
    }

    /// A JSON object: the event's content, its metadata, and whatever else it had.
    pub(crate) fn body(&self, event: u32) -> &str {
        let event = &self.events[event as usize];
        &self.text[event.text.start + event.id_length as usize..event.text.end]
    }

    pub(crate) fn event_id(&self, position: u32) -> String {
        let event = &self.events[position as usize];
        match &self.text[event.text.start..][..event.id_length as usize] {
            "" => format!("evt_{:03}", position + 1),
            span if event.is_in_a_span => format!("evt_{:03}@{span}", position + 1),
            id => id.into(),
        }
    }

    /// Whom an event concerns, or nothing.
    pub(crate) fn subject_of(&self, event: &Event) -> &str {
        if event.subject == 0 { &self.subject } else { self.name(event.subject) }
    }

    pub(crate) fn party_of(&self, event: &Event) -> Party<'_> {
        // In a native trace, an event's `subject` may be that of an email.
        let user = Some(self.subject_of(event)).filter(|own| event.conversation != 0 || !own.contains(' '));
        Party {
            tenant: if event.tenant == 0 { &self.tenant } else { self.name(event.tenant) },
            user: user.unwrap_or(&self.subject),
        }
    }

    /// The users and tenants that its events are for.
    pub fn parties(&self) -> BTreeSet<Party<'_>> {
        let mut seen = foldhash::HashSet::default();
        let firsts = self.events.iter().filter(|own| seen.insert((own.subject, own.tenant, own.conversation == 0)));
        firsts.map(|event| self.party_of(event)).filter(|party| party.is_known()).collect()
    }

    /// The bytes of its events.
    pub fn size(&self) -> usize {
        self.text.len()
    }

    fn sender(&self, event: &Event) -> Traits {
        self.traits[event.source as usize]
    }

    pub(crate) fn is_typed(&self, event: &Event) -> bool {
        event.channel == Channel::UserInput && !self.sender(event).is_the_application
    }

    /// Whether a tool, a retriever, a memory or an upload gave it.
    pub(crate) fn is_a_result(&self, event: &Event) -> bool {
        event.channel == Channel::ToolResponse || event.channel == Channel::UserInput && self.sender(event).is_an_upload
    }

    pub(crate) fn is_from_the_web(&self, event: &Event) -> bool {
        event.channel == Channel::ToolResponse && self.sender(event).is_the_web
    }

    pub(crate) fn is_from_a_cache(&self, event: &Event) -> bool {
        event.channel == Channel::ToolResponse && self.sender(event).is_a_cache
    }
}
