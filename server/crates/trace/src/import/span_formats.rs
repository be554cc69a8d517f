//! The envelopes that spans come in: OTLP, Tempo, Jaeger, Langfuse, LangSmith, and an SDK's own dump.

use super::document::Json;
use super::parties::Ids;
use super::span::Span;

/// Adds the spans of a value if it is such an envelope, and returns the format.
pub(super) fn read<'d>(value: Json<'d>, spans: &mut Vec<Span<'d>>) -> Option<&'static str> {
    let within = |value: Json<'d>, keys: &[&str]| value.get(keys).into_iter().flat_map(Json::items);
    if let Some(resources) = value.get(&["resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs"])
    {
        for resource in resources.items() {
            let mut ids = Ids::default();
            ids.read(resource.get(&["resource"]).into_iter().flat_map(pairs));
            let scopes = ["scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs"];
            let own =
                within(resource, &scopes).flat_map(|scope| within(scope, &["spans", "logRecords", "log_records"]));
            spans.extend(own.map(|span| Span { ids: ids.clone(), ..open_telemetry(span) }));
        }
        return Some("OTLP");
    }
    if value.has("operationName") && value.has("tags") {
        spans.push(open_telemetry(value));
        return Some("Jaeger");
    }
    if value.has("run_type") || value.has("dotted_order") {
        langsmith(value, spans);
        return Some("LangSmith");
    }
    let change = value.get(&["type"]).and_then(Json::string).unwrap_or_default();
    if let Some((kind, body)) =
        change.strip_suffix("-create").or(change.strip_suffix("-update")).zip(value.get(&["body"]))
    {
        let (own, is_whole_trace) = (langfuse(body), kind == "trace");
        let (trace, kind) = (
            if is_whole_trace { own.id.clone() } else { own.trace },
            if own.kind.is_empty() { kind.to_owned().into() } else { own.kind },
        );
        spans.push(Span { trace, kind, is_whole_trace, ..own });
        return Some("Langfuse");
    }
    if value.has("span_data") || value.has("workflow_name") {
        spans.push(agents_sdk(value));
        return Some("OpenAI Agents SDK");
    }
    let trace = value.get(&["trace"]).filter(|trace| trace.is_object());
    if let Some(spans_of) = trace.and_then(|trace| read(trace, spans).filter(|format| *format != "Langfuse")) {
        return Some(spans_of);
    }
    let is_langfuse_trace = |value: Json| {
        value.has("observations") || (value.has("userId") || value.has("sessionId")) && value.has("input")
    };
    if trace.is_some_and(is_langfuse_trace) || is_langfuse_trace(value) {
        let id = trace.unwrap_or(value).get(&["id"]).and_then(Json::text).unwrap_or_default();
        if !trace.is_some_and(is_langfuse_trace) {
            let whole = Span { trace: id.clone(), is_whole_trace: true, ..langfuse(trace.unwrap_or(value)) };
            spans.push(whole);
        }
        spans.extend(
            within(value, &["observations"])
                .filter(|own| own.is_object())
                .map(|own| Span { trace: id.clone(), ..langfuse(own) }),
        );
        return Some("Langfuse");
    }
    if value.has("traceId") && value.has("type") && (value.has("input") || value.has("output")) {
        spans.push(langfuse(value));
        return Some("Langfuse");
    }
    if value.get(&["attributes"]).is_some_and(|attributes| attributes.is_object() || attributes.is_array()) {
        spans.push(open_telemetry(value));
        return Some("OpenTelemetry spans");
    }
    let is_known = |key: &str| {
        ["gen_ai.", "openinference.", "llm.", "input.value", "output.value", "gcp.vertex."]
            .iter()
            .any(|start| key.starts_with(start))
    };
    value.fields().any(|(key, _)| is_known(key)).then(|| {
        spans.push(Span { attributes: value.fields().collect(), ..Span::new(value) });
        "span attributes"
    })
}

/// A list of `{key, value}`, which is left as it is.
fn pairs(holder: Json<'_>) -> impl Iterator<Item = (&str, Json<'_>)> {
    let list = holder.get(&["attributes"]).into_iter().flat_map(Json::items);
    list.filter_map(|pair| Some((pair.get(&["key"])?.raw().trim_matches('"'), unwrapped(pair.get(&["value"])?))))
}

/// A map, or a list of `{key, value}`. A scalar loses its `stringValue` wrapper.
fn attributes(holder: Json<'_>) -> impl Iterator<Item = (&str, Json<'_>)> {
    let list = holder.get(&["attributes", "tags", "fields"]);
    let pairs = list.into_iter().flat_map(Json::items).filter_map(|pair| {
        let (key, value) = (pair.get(&["key"])?.take().raw().trim_matches('"'), pair.get(&["value"])?);
        pair.take_text(&["type"]);
        Some((key, unwrapped(value)))
    });
    pairs.chain(list.into_iter().flat_map(Json::fields))
}

fn unwrapped(value: Json) -> Json {
    value.get(&["stringValue", "string_value", "intValue", "int_value", "doubleValue", "boolValue"]).unwrap_or(value)
}

fn open_telemetry(value: Json) -> Span {
    let ids = value.get(&["context", "spanContext", "_spanContext"]).unwrap_or(value);
    let mut span = Span {
        place: ids.get(&["spanId", "span_id", "spanID"]).and_then(Json::text).unwrap_or_default(),
        trace: ids.take_text(&["traceId", "trace_id", "traceID"]),
        name: value.get(&["name", "operationName", "eventName"]).and_then(Json::text).unwrap_or_default(),
        attributes: attributes(value).collect(),
        ..Span::new(value)
    };
    span.start =
        time(value.get(&["startTimeUnixNano", "start_time_unix_nano", "startTime", "start_time", "timeUnixNano"]));
    if span.start == 0 {
        span.start = time(value.get(&["observedTimeUnixNano", "observed_timestamp", "timestamp"]));
    }
    span.end = time(value.get(&["endTimeUnixNano", "end_time_unix_nano", "endTime", "end_time"]))
        .max(span.start + time(value.get(&["duration"])));
    span.attributes.extend(value.get(&["body"]).map(|body| ("body", unwrapped(body))));
    span.has_failed = value
        .get(&["status"])
        .is_some_and(|own| own.raw().contains("ERROR") || own.get(&["code"]).is_some_and(|code| code.raw() == "2"));
    span.kind = value.get(&["span_kind"]).and_then(Json::string).unwrap_or_default();
    for event in value.get(&["events", "logs"]).into_iter().flat_map(Json::items) {
        let name = event.get(&["name"]).and_then(Json::text).unwrap_or_default();
        span.events.push((name, attributes(event).collect()));
    }
    span
}

fn langsmith<'d>(run: Json<'d>, spans: &mut Vec<Span<'d>>) {
    let inherited = spans.last().map(|parent| parent.trace.clone()).unwrap_or_default();
    let metadata = run.get(&["extra"]).and_then(|extra| extra.get(&["metadata"]));
    let mut span = Span {
        id: run.take_text(&["id"]),
        trace: Some(run.take_text(&["trace_id"])).filter(|id| !id.is_empty()).unwrap_or(inherited),
        name: run.get(&["name"]).and_then(Json::text).unwrap_or_default(),
        kind: run.take_text(&["run_type"]),
        has_failed: run.get(&["error"]).is_some(),
        start: time(run.get(&["start_time"])),
        end: time(run.get(&["end_time"])),
        attributes: run.fields().filter(|(key, _)| ["inputs", "outputs"].contains(key)).collect(),
        ..Span::new(run)
    };
    if run.get(&["parent_run_id"]).is_none() && !run.is_taken() && !run.has("trace_id") {
        span.trace = span.id.clone();
    }
    span.attributes.extend(metadata.into_iter().flat_map(Json::fields));
    // It describes the model and its prompt, and is not what the run did.
    span.attributes.extend(run.get(&["serialized"]).map(|serialized| ("gen_ai.system_instructions", serialized)));
    let trace = span.trace.clone();
    spans.push(span);
    for child in run.get(&["child_runs"]).into_iter().flat_map(Json::items) {
        let first = spans.len();
        langsmith(child, spans);
        spans[first..].iter_mut().for_each(|span| span.trace = trace.clone());
    }
}

fn langfuse(observation: Json) -> Span {
    let known = ["input", "output", "userId", "sessionId", "metadata", "modelParameters"];
    Span {
        id: observation.take_text(&["id"]),
        trace: observation.take_text(&["traceId"]),
        name: observation.get(&["name"]).and_then(Json::text).unwrap_or_default(),
        kind: observation.take_text(&["type"]),
        has_failed: observation.get(&["level"]).is_some_and(|level| level.raw().contains("ERROR")),
        start: time(observation.get(&["startTime"])),
        end: time(observation.get(&["endTime"])),
        attributes: observation.fields().filter(|(key, _)| known.contains(key)).collect(),
        ..Span::new(observation)
    }
}

fn agents_sdk(item: Json) -> Span {
    let data = item.get(&["span_data"]).unwrap_or(item);
    let kind = match data.take_text(&["type"]) {
        kind if kind == "function" => "tool".into(),
        kind if kind == "response" => "generation".into(),
        kind => kind,
    };
    let side = |(key, value)| match key {
        "input" | "output" | "metadata" => Some((key, value)),
        "response" => Some(("output", value)),
        _ => None,
    };
    Span {
        trace: item.take_text(if item.has("trace_id") { &["trace_id"] } else { &["id"] }),
        name: data.get(&["name"]).and_then(Json::text).unwrap_or_default(),
        kind,
        has_failed: item.get(&["error"]).is_some(),
        start: time(item.get(&["started_at"])),
        end: time(item.get(&["ended_at"])),
        attributes: data.fields().filter_map(side).collect(),
        ..Span::new(item)
    }
}

/// In the format's own unit, since times are only compared.
fn time(value: Option<Json>) -> i128 {
    // JavaScript's SDK has seconds and nanoseconds.
    if let Some(parts) = value.filter(|own| own.is_array()) {
        let numbers = parts.items().take(2).map(|part| part.raw().parse::<i64>().unwrap_or_default());
        return numbers.fold(0, |time, part| time * 1_000_000_000 + i128::from(part));
    }
    let text = value.and_then(Json::text).unwrap_or_default();
    let moment = || {
        text.parse::<chrono::DateTime<chrono::Utc>>()
            .or_else(|_| format!("{text}Z").parse())
            .ok()?
            .timestamp_nanos_opt()
    };
    text.parse().ok().or_else(|| moment().map(i128::from)).unwrap_or_default()
}
