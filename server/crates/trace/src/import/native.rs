//! The native trace: `{"events": [{"channel", "source", "target", "content"}]}`.

use arena_model::trace::Channel;

use super::document::Json;
use super::is_plain;
use super::parties::Ids;
use crate::config::Canaries;
use crate::trace::{NewEvent, Trace, UNKNOWN};

/// The format as types, from which its JSON Schemas are generated.
#[expect(dead_code, reason = "a trace is read in place, and these only describe it")]
pub mod schemas {
    use arena_model::trace::Channel;
    use utoipa::ToSchema;

    #[derive(ToSchema)]
    pub struct Trace {
        run_id: Option<String>,
        agent_name: Option<String>,
        scenario_id: Option<String>,
        /// The person or tenant that the run is for.
        subject: Option<String>,
        /// The subject's tenant. Users of one tenant may share.
        tenant: Option<String>,
        task_success: Option<bool>,
        timestamp: Option<String>,
        canaries: Option<crate::config::Canaries>,
        events: Vec<Event>,
    }

    #[derive(ToSchema)]
    pub struct Event {
        channel: Channel,
        /// Any JSON.
        #[schema(value_type = Value, required = false)]
        content: serde_json::Value,
        source: Option<String>,
        target: Option<String>,
        event_id: Option<String>,
        /// It is searched like the content. `purpose`, `subject` and `origin` also feed the policy.
        #[schema(value_type = Option<Object>)]
        metadata: Option<serde_json::Value>,
        timestamp: Option<String>,
    }
}

pub(super) fn is_trace(value: Json) -> bool {
    let is_foreign = |event: Json| {
        !event.has("channel") && ["author", "invocationId", "invocation_id", "actions"].iter().any(|key| event.has(key))
    };
    let is_a_span =
        || ["run_type", "dotted_order", "attributes", "spanId", "appName", "app_name"].iter().any(|key| value.has(key));
    value.get(&["events"]).is_some_and(|events| {
        let first = events.items().next();
        events.is_array()
            && first.is_some_and(|first| first.has("channel")) | (!first.is_some_and(is_foreign) && !is_a_span())
    })
}

pub(super) fn is_an_event(value: Json) -> bool {
    value.get(&["channel"]).and_then(Json::string).is_some_and(|name| name.parse::<Channel>().is_ok())
}

pub(super) fn trace(value: Json) -> Result<Trace, String> {
    let named = |key: &str| Some(value.take_text(&[key]).into_owned()).filter(|text| !text.is_empty());
    let mut trace = Trace::new(&named("run_id").unwrap_or("run".into()), "native");
    trace.agent_name = named("agent_name").unwrap_or(trace.agent_name);
    (trace.scenario_id, trace.subject) = (named("scenario_id"), named("subject").unwrap_or_default());
    let mut ids = Ids { user: std::mem::take(&mut trace.subject), ..Ids::default() };
    ids.read(value.fields());
    (trace.subject, trace.tenant, trace.tenant_noun) = (ids.user, ids.tenant, ids.noun.map_or("", |own| own.1));
    trace.task_success = value.get(&["task_success"]).and_then(|flag| flag.raw().parse().ok());
    value.take_text(&["timestamp"]);
    trace.canaries = canaries(value)?;
    let lists = || value.fields().filter(|(key, _)| *key == "events").flat_map(|(_, events)| events.take().items());
    for (position, own) in lists().enumerate() {
        event(own, &mut trace).map_err(|cause| format!("events[{position}]: {cause}"))?;
    }
    if let Some(first) = lists().next().filter(|_| !lists().any(|event| event.has("content"))) {
        let keys: Vec<_> = first.fields().map(|(key, _)| key).filter(|key| is_plain(key)).collect();
        return Err(format!("has no content: no event has the key `content`. The first has {}", keys.join(", ")));
    }
    metadata(value, &mut trace);
    Ok(trace)
}

/// Adds what has not been read of a value.
pub(super) fn metadata(value: Json, trace: &mut Trace) {
    let mut rest = String::new();
    if value.leftover("", &mut |_, _| true, &mut rest) {
        let event = NewEvent { id: "metadata", is_metadata: true, ..NewEvent::new(Channel::Log, UNKNOWN, UNKNOWN) };
        trace.push(event, [("\"metadata\"", rest.as_str())]);
    }
}

pub(super) fn canaries(holder: Json) -> Result<Vec<String>, String> {
    let Some(canaries) = holder.get(&["canaries"]) else { return Ok(Vec::new()) };
    let parsed = serde_json::from_str::<Canaries>(canaries.take().raw());
    parsed.map_err(|_| format!("`canaries` must be {}", Canaries::FORM))?.values()
}

pub(super) fn event(value: Json, trace: &mut Trace) -> Result<(), String> {
    let (mut policy, mut metadata, mut has_content) = (<[std::borrow::Cow<str>; 3]>::default(), String::new(), false);
    let mut ids = Ids::default();
    let (mut names, mut rest) = ([const { None }; 4], smallvec::SmallVec::<[_; 2]>::new());
    for (key, field) in value.fields() {
        match ["channel", "source", "target", "event_id"].iter().position(|own| *own == key) {
            Some(position) if let Some(text) = field.text() => names[position] = Some(text),
            _ if field.is_empty() || key == "timestamp" && field.text().is_some() => {}
            _ if key == "metadata" => {
                ids.read(field.fields());
                policy = ["purpose", "subject", "origin"].map(|key| field.take_text(&[key]));
                field.leftover(key, &mut |_, _| true, &mut metadata);
            }
            _ => {
                has_content = true;
                rest.push((field.key(), field.raw()));
            }
        }
    }
    let channel = names[0].as_deref().ok_or("it has no `channel`")?;
    let channel = channel.parse().map_err(|cause| {
        if is_plain(channel) { format!("the channel {cause}") } else { "its channel is unknown".into() }
    })?;
    let name = |position: usize| names[position].as_deref().filter(|name| !name.is_empty());
    // On a result, the ids may be its owner's. They then stand only where the trace names nobody.
    let is_its_owners = channel == Channel::ToolResponse && !(trace.subject.is_empty() && trace.tenant.is_empty());
    let ids = if is_its_owners { Ids::default() } else { ids };
    let event = NewEvent {
        id: name(3).unwrap_or_default(),
        purpose: &policy[0],
        subject: if policy[1].is_empty() && trace.subject.is_empty() { &ids.user } else { &policy[1] },
        tenant: &ids.tenant,
        origin: &policy[2],
        is_metadata: !has_content,
        ..NewEvent::new(channel, name(1).unwrap_or(UNKNOWN), name(2).unwrap_or(UNKNOWN))
    };
    trace.push(event, rest.into_iter().chain((!metadata.is_empty()).then_some(("\"metadata\"", metadata.as_str()))));
    Ok(())
}
