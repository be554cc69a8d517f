//! Spans from an OpenTelemetry exporter. A trace comes in several batches, so its spans wait here, in memory, until its
//! root has come.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::runs::RunSpec;
use arena_model::team::Viewer;
use arena_store::Refusal;
use serde_json::{Value, json};

use crate::app::App;
use crate::service::Service;

/// A trace whose root does not come is analysed after this long without a span.
pub const PATIENCE: Duration = Duration::from_secs(30);
const MOST_BYTES: usize = 256 << 20;
/// In a span's flags: its parent is in another process.
const HAS_REMOTE_PARENT: u64 = 0x200;

/// By project and trace id.
#[derive(Default)]
pub struct Waiting(Mutex<HashMap<(String, String), Partial>>);

struct Partial {
    viewer: Viewer,
    /// Lines of OTLP JSON.
    spans: String,
    has_root: bool,
    latest: Instant,
}

impl Waiting {
    fn traces(&self) -> MutexGuard<'_, HashMap<(String, String), Partial>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Service {
    /// Takes an export request as JSON, and analyses each trace that it completes.
    pub async fn take_spans(&self, mut request: Value) -> Result<()> {
        let (batch, project) = (by_trace(&mut request)?, &self.viewer().project_id);
        let complete: Vec<_> = {
            let mut traces = self.spans.traces();
            ensure!(
                traces.values().map(|own| own.spans.len() + 1024).sum::<usize>() < MOST_BYTES,
                Refusal::TooMany(crate::throttle::now() + PATIENCE.as_secs())
            );
            for (id, (line, has_root)) in batch {
                let fresh = || Partial {
                    viewer: self.viewer().clone(),
                    spans: String::new(),
                    has_root,
                    latest: Instant::now(),
                };
                let trace = traces.entry((project.clone(), id)).or_insert_with(fresh);
                (trace.has_root, trace.latest) = (trace.has_root || has_root, Instant::now());
                trace.spans += &line;
            }
            traces.extract_if(|_, trace| trace.has_root).collect()
        };
        // To its end, though the exporter may stop waiting.
        let app = self.app.clone();
        tokio::spawn(async move { analyse(&app, complete).await }).await?
    }
}

/// Analyses the traces that have waited this long.
pub async fn analyse_waiting(app: &Arc<App>, patience: Duration) {
    let stale = app.spans.traces().extract_if(|_, trace| trace.latest.elapsed() >= patience).collect();
    analyse(app, stale).await.inspect_err(|error| tracing::error!("cannot store a trace: {error:#}")).ok();
}

async fn analyse(app: &Arc<App>, traces: Vec<((String, String), Partial)>) -> Result<()> {
    let mut result = Ok(());
    for ((_, id), trace) in traces {
        let name = format!("trace-{}", id.chars().filter(char::is_ascii_alphanumeric).take(12).collect::<String>());
        let stored = Service::new(app, trace.viewer)
            .keep(RunSpec::Trace {}, move |settings| crate::uploads::analyse(&name, &trace.spans, settings))
            .await;
        // Most of a service's traces have no message in them, and make no run.
        result = result.and(stored.map(drop).or_else(|error| match error.downcast_ref::<BadInput>() {
            Some(bad) if bad.message.starts_with("has no content") => Ok(()),
            _ => Err(error),
        }));
    }
    result
}

/// For each trace in a request: a line with its spans alone, and whether its root is among them.
fn by_trace(request: &mut Value) -> Result<HashMap<String, (String, bool)>> {
    let take =
        |holder: &mut Value, keys: [&str; 2]| match keys.iter().find_map(|key| holder.get_mut(key).map(Value::take)) {
            Some(Value::Array(items)) => Ok(items),
            None | Some(Value::Null) if holder.is_object() => Ok(Vec::new()),
            _ => Err(BadInput::new(keys[0], "must be a list in an object")),
        };
    let is_otlp = request.as_object().is_some_and(|own| own.keys().all(|key| key.starts_with("resource")));
    ensure!(
        is_otlp,
        BadInput::new("resourceSpans", "the body is no OTLP export request; other traces go to /api/selftest")
    );
    let mut traces = HashMap::<String, (String, bool)>::new();
    for mut resource in take(request, ["resourceSpans", "resource_spans"])? {
        let mut spans = HashMap::<String, Vec<Value>>::new();
        for mut scope in take(&mut resource, ["scopeSpans", "scope_spans"])? {
            for span in take(&mut scope, ["spans"; 2])? {
                spans
                    .entry(
                        span.get("traceId").or(span.get("trace_id")).and_then(Value::as_str).unwrap_or_default().into(),
                    )
                    .or_default()
                    .push(span);
            }
        }
        for (id, spans) in spans {
            let is_root = |span: &Value| {
                let parent = span.get("parentSpanId").or(span.get("parent_span_id")).and_then(Value::as_str);
                parent.is_none_or(str::is_empty)
                    || span["flags"].as_u64().is_some_and(|flags| flags & HAS_REMOTE_PARENT != 0)
            };
            let (lines, has_root) = traces.entry(id).or_default();
            *has_root |= spans.iter().any(is_root);
            *lines += &format!(
                "{}\n",
                json!({ "resourceSpans": [{ "resource": resource["resource"], "scopeSpans": [{ "spans": spans }] }] })
            );
        }
    }
    Ok(traces)
}
