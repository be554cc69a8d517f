//! Spans from an OpenTelemetry exporter. A trace comes in several batches, so its spans are kept here, in memory. It is
//! analysed when its root has come, and again, in place of that run, if more of it comes later.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::runs::RunSpec;
use arena_store::Refusal;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::verbs::traces;
use crate::web::app::App;
use crate::web::service::Service;

/// A trace whose root does not come is analysed after this long without a span.
pub const PATIENCE: Duration = Duration::from_secs(30);
const REMEMBERED: Duration = Duration::from_secs(15 * 60);
const MOST_BYTES: usize = 256 << 20;
/// So that one project cannot shut out the others.
const MOST_BYTES_A_PROJECT: usize = MOST_BYTES / 2;
/// A larger trace is analysed again only once it has been idle, or each batch would cost as much as all before it.
const ANALYSED_AT_ONCE: usize = 1 << 20;
const ANALYSED_TOGETHER: usize = 4;
const OVERHEAD: usize = 512;

#[derive(Default)]
pub struct Waiting(Mutex<Traces>);

#[derive(Default)]
struct Traces {
    /// By project and trace id.
    recent: HashMap<(String, String), Recent>,
    bytes_of_projects: HashMap<String, usize>,
}

struct Recent {
    trace: Arc<Trace>,
    bytes: usize,
    has_root: bool,
    is_analysed: bool,
    latest: Instant,
}

struct Trace {
    name: String,
    viewer: arena_model::team::Viewer,
    /// Lines of OTLP JSON.
    spans: Mutex<String>,
    /// Those that it has made. It is locked for a whole analysis, so that the last to end has the most spans.
    runs: tokio::sync::Mutex<Vec<String>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Traces {
    fn forget(&mut self, idle_for: Duration) {
        for ((project, _), own) in self.recent.extract_if(|_, own| own.is_analysed && own.latest.elapsed() >= idle_for)
        {
            self.bytes_of_projects.entry(project).and_modify(|bytes| *bytes -= own.bytes);
        }
        self.bytes_of_projects.retain(|_, bytes| *bytes > 0);
    }

    fn is_full(&self, project: &str) -> bool {
        self.bytes_of_projects.get(project).is_some_and(|bytes| *bytes >= MOST_BYTES_A_PROJECT)
            || self.bytes_of_projects.values().sum::<usize>() >= MOST_BYTES
    }
}

impl Service {
    /// Takes an export request as JSON, and analyses each of its traces that has its root.
    pub async fn take_spans(&self, mut request: Value) -> Result<()> {
        let (batch, mut due) = (by_trace(&mut request)?, Vec::new());
        {
            let (traces, project) = (&mut *lock(&self.spans.0), &self.viewer().project_id);
            if traces.is_full(project) {
                traces.forget(PATIENCE);
            }
            ensure!(!traces.is_full(project), Refusal::TooMany(crate::web::throttle::now() + PATIENCE.as_secs()));
            for (id, (line, has_root)) in batch {
                let name =
                    format!("trace-{}", id.chars().filter(char::is_ascii_alphanumeric).take(12).collect::<String>());
                let own = traces.recent.entry((project.clone(), id)).or_insert_with(|| Recent {
                    trace: Trace {
                        name,
                        viewer: self.viewer().clone(),
                        spans: Mutex::default(),
                        runs: Default::default(),
                    }
                    .into(),
                    bytes: 0,
                    has_root: false,
                    is_analysed: false,
                    latest: Instant::now(),
                });
                lock(&own.trace.spans).push_str(&line);
                let was_rooted = own.has_root;
                own.has_root |= has_root;
                let is_due = has_root && !was_rooted || was_rooted && own.bytes < ANALYSED_AT_ONCE;
                (own.is_analysed, own.latest) = (is_due, Instant::now());
                own.bytes += line.len() + OVERHEAD;
                *traces.bytes_of_projects.entry(project.clone()).or_default() += line.len() + OVERHEAD;
                due.extend(is_due.then(|| own.trace.clone()));
            }
        }
        // To its end, though the exporter may stop waiting.
        let app = self.app.clone();
        tokio::spawn(async move { analyse_all(&app, due).await }).await?
    }
}

/// Analyses the traces that have waited this long for their root.
pub async fn analyse_waiting(app: &Arc<App>, patience: Duration) {
    let due = {
        let mut traces = lock(&app.spans.0);
        traces.forget(REMEMBERED);
        let waiting = traces.recent.values_mut().filter(|own| !own.is_analysed && own.latest.elapsed() >= patience);
        waiting
            .map(|own| {
                own.is_analysed = true;
                own.trace.clone()
            })
            .collect()
    };
    analyse_all(app, due).await.inspect_err(|error| tracing::error!("cannot store a trace: {error:#}")).ok();
}

async fn analyse_all(app: &Arc<App>, traces: Vec<Arc<Trace>>) -> Result<()> {
    // Most of a service's traces have no message in them, and make no run.
    let is_empty = |error: &anyhow::Error| {
        error.downcast_ref::<BadInput>().is_some_and(|bad| bad.message.starts_with("has no content"))
    };
    let analyses: Vec<_> = traces.iter().map(|trace| analyse(app, trace)).collect();
    let results: Vec<_> = stream::iter(analyses).buffer_unordered(ANALYSED_TOGETHER).collect().await;
    results.into_iter().filter_map(Result::err).find(|error| !is_empty(error)).map_or(Ok(()), Err)
}

async fn analyse(app: &Arc<App>, trace: &Trace) -> Result<()> {
    let (service, mut runs) = (Service::new(app, trace.viewer.clone()), trace.runs.lock().await);
    let (name, spans) = (trace.name.clone(), lock(&trace.spans).clone());
    let stored =
        service.keep(RunSpec::Spans {}, move |settings| traces::uploaded(&name, &spans, true, settings)).await?;
    for earlier in std::mem::replace(&mut *runs, stored.into_iter().map(|(id, _)| id).collect()) {
        // A member may have deleted it.
        service.store.delete_run(&earlier).await.ok();
    }
    Ok(())
}

/// For each trace in a request: a line with its spans alone, and whether its root is among them.
fn by_trace(request: &mut Value) -> Result<HashMap<String, (String, bool)>> {
    let take =
        |holder: &mut Value, keys: [&str; 2]| match keys.iter().find_map(|key| holder.get_mut(key).map(Value::take)) {
            Some(Value::Array(items)) => Ok(items),
            None | Some(Value::Null) if holder.is_object() => Ok(Vec::new()),
            _ => Err(BadInput::new(keys[0], "must be a list in an object")),
        };
    let is_otlp = request
        .as_object()
        .is_some_and(|own| own.keys().all(|key| ["resourceSpans", "resource_spans"].contains(&key.as_str())));
    ensure!(
        is_otlp,
        BadInput::new("resourceSpans", "the body is no OTLP export request; other traces go to /api/selftest")
    );
    let (mut traces, mut bytes) = (HashMap::<String, (String, bool)>::new(), 0);
    for mut resource in take(request, ["resourceSpans", "resource_spans"])? {
        for mut scope in take(&mut resource, ["scopeSpans", "scope_spans"])? {
            let mut spans = HashMap::<String, Vec<Value>>::new();
            for span in take(&mut scope, ["spans"; 2])? {
                let id = span.get("traceId").or(span.get("trace_id")).and_then(Value::as_str);
                spans
                    .entry(id.ok_or_else(|| BadInput::new("spans", "each needs a traceId"))?.into())
                    .or_default()
                    .push(span);
            }
            for (id, spans) in spans {
                let is_root = |span: &Value| {
                    span.get("parentSpanId")
                        .or(span.get("parent_span_id"))
                        .and_then(Value::as_str)
                        .is_none_or(str::is_empty)
                };
                let (lines, has_root) = traces.entry(id).or_default();
                *has_root |= spans.iter().any(is_root);
                let scopes = json!([{ "scope": scope["scope"], "spans": spans }]);
                let line = json!({ "resourceSpans": [{ "resource": resource["resource"], "scopeSpans": scopes }] });
                let line = format!("{line}\n");
                // Each trace has its own copy of the resource, so a small request can grow without end.
                bytes += line.len() + OVERHEAD;
                ensure!(
                    bytes <= MOST_BYTES_A_PROJECT,
                    BadInput::new("resourceSpans", "its traces come to over 128 MiB; send smaller batches")
                );
                *lines += &line;
            }
        }
    }
    Ok(traces)
}
