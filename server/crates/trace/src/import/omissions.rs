//! Signs that a trace lacks some of what happened, each with the setting that records it.

use super::document::{Document, Json};

const CAPTURE: &str = "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true, and export logs as well as spans.";
/// By the start of one of a span's attributes.
const SETTINGS: [(&str, &str); 7] = [
    ("openinference.", "Unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the like."),
    ("ai.operationId", "Set recordInputs and recordOutputs under experimental_telemetry."),
    ("traceloop.", "Set TRACELOOP_TRACE_CONTENT=true."),
    ("llm.request.type", "Set TRACELOOP_TRACE_CONTENT=true."),
    ("gcp.vertex.agent.", "Set ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true."),
    ("logfire.", "Set include_content=True in Pydantic AI's InstrumentationSettings."),
    ("mlflow.", "Remove the span processor that masks MLflow's inputs and outputs."),
];
const PLACEHOLDERS: [&str; 8] = [
    "redacted",
    "omitted",
    "filtered",
    "hidden",
    "masked",
    "elided",
    "not specified",
    "truncated due to size exceeding limit",
];

pub(super) const DROPPED: &str = "The SDK dropped attributes or events of a span. Raise \
    OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT.";
pub(super) const CUT: &str =
    "A span's input or output is cut off. Raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and the tracer's own limit.";
pub(super) const MORE_PAGES: &str =
    "The export has more pages. Fetch them all, and put them in one file, one on each line.";

/// How to have content recorded, for a span of this format and with these keys.
pub(super) fn setting<'k>(format: &str, mut keys: impl Iterator<Item = &'k str>) -> &'static str {
    match format {
        "OpenAI Agents SDK" => {
            "The Agents SDK exports only a response's id. Export each span's `response` and `input` from a tracing \
             processor of your own, or trace through OpenInference, with trace_include_sensitive_data on."
        }
        "LangSmith" => "Unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS.",
        "Langfuse" => "Export the fields `input` and `output`, with capture on and no `mask`.",
        _ => {
            let known = keys.find_map(|key| SETTINGS.iter().find(|(start, _)| key.starts_with(start)));
            known.map_or(CAPTURE, |(_, setting)| setting)
        }
    }
}

/// Whether a tracer wrote it in place of all of a text.
pub(super) fn is_a_placeholder(raw: &str) -> bool {
    let word = raw.trim_matches(['"', '\\', '_', '<', '>', '[', ']', '*']);
    let is_marked = raw.len() > word.len() + 2 || word == "REDACTED";
    raw.len() < 60 && is_marked && PLACEHOLDERS.iter().any(|own| own.eq_ignore_ascii_case(word))
}

/// Whether it is a string that starts as a list of messages or an object does, and ends before they do.
pub(super) fn is_cut(value: Json) -> bool {
    let starts_so = [r#""[{\""#, r#""{\""#].iter().any(|start| value.raw().starts_with(start));
    let ends_early = || value.string().is_some_and(|text| Document::is_cut(&text));
    starts_so && !value.raw().trim_end_matches('"').ends_with([']', '}']) && ends_early()
}

pub(super) fn has_dropped(span: Json) -> bool {
    let is_a_loss = |(key, count): (&str, Json)| {
        let key = key.to_ascii_lowercase();
        key.starts_with("dropped") && !key.contains("link") && count.text().is_some_and(|count| count != "0")
    };
    span.fields().filter(|(key, _)| key.starts_with("dropped")).any(is_a_loss)
}

/// Whether this page of an export says that another follows.
pub(super) fn has_more_pages(page: Json) -> bool {
    let holders = [page]
        .into_iter()
        .chain(page.fields().filter(|(key, _)| ["meta", "cursors", "pagination"].contains(key)).map(|(_, own)| own));
    let says_so = |(position, holder): (usize, Json)| {
        let number = |keys: &[&str]| holder.get(keys)?.text()?.parse::<u64>().ok();
        let cursor = holder.get(&["next_cursor", "nextCursor", "next_page_token", "nextPageToken"]);
        let cursor = cursor.or(holder.get(&["cursor", "next"]).filter(|_| position > 0));
        let pages = number(&["page"]).zip(number(&["totalPages", "total_pages"]));
        cursor.is_some_and(|own| !own.is_empty() && own.text().is_some())
            || holder.get(&["has_more", "hasMore"]).is_some_and(|flag| flag.raw() == "true")
            || pages.is_some_and(|(page, pages)| page < pages)
    };
    holders.enumerate().any(says_so)
}
