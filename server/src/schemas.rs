//! The JSON Schemas of the files that users write and read, generated from their types.

use arena_model::scan::ScanReport;
use arena_model::trace::{PolicyEvaluation, TraceFinding, TraceReport};
use arena_trace::config::PrivacyPolicy;
use arena_trace::schemas::{Event, Trace};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::config::Config;

const VERSION: &str = "2026.07";
const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";

type Entry = (&'static str, &'static str, fn() -> Value);

const SCHEMAS: &[Entry] = &[
    ("config", "leak-arena.yaml", document::<Config>),
    ("trace", "A trace in the native format", document::<Trace>),
    ("event", "One event of a native trace", document::<Event>),
    ("finding", "One leak in a trace", document::<TraceFinding>),
    ("analysis-report", "The report of `run`", document::<TraceReport>),
    ("privacy-policy", "The config's privacy_policy section", document::<PrivacyPolicy>),
    ("privacy-policy-evaluation", "What a report says of that policy", document::<PolicyEvaluation>),
    ("redteam-request", "The body of POST /api/redteam", document::<arena_model::redteam::CampaignRequest>),
    ("agent-card", "What an agent registers about itself", document::<crate::http::AgentCard>),
    ("code-scan", "The report of `scan`", document::<ScanReport>),
];

pub fn catalog() -> Value {
    let entry = |(name, description, _): &Entry| json!({ "name": name, "description": description, "url": format!("/api/schemas/{name}") });
    json!({ "schema_version": VERSION, "json_schema_draft": DRAFT, "schemas": SCHEMAS.iter().map(entry).collect::<Vec<_>>() })
}

pub fn named(name: &str) -> Result<Value, String> {
    let found = SCHEMAS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
    let names = || SCHEMAS.iter().map(|(name, ..)| *name).collect::<Vec<_>>().join(", ");
    found.map(|(.., document)| document()).ok_or_else(|| format!("{name:?} is not one of {}", names()))
}

/// OpenAPI 3.1 writes its schemas in this draft, and only keeps their parts elsewhere.
fn document<T: ToSchema>() -> Value {
    let mut parts = Vec::new();
    T::schemas(&mut parts);
    let mut schema = json!(T::schema());
    schema["$schema"] = DRAFT.into();
    schema["x-agentleak-schema-version"] = VERSION.into();
    schema["$defs"] = json!(parts.into_iter().collect::<std::collections::BTreeMap<_, _>>());
    serde_json::from_str(&schema.to_string().replace("#/components/schemas/", "#/$defs/")).unwrap_or(schema)
}
