//! Spans and log records from an OpenTelemetry exporter. A trace comes in several batches, so its spans are kept
//! here, in memory. It is analysed when its root has come, and again, in place of that run, if more of it comes later.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::runs::RunSpec;
use arena_store::Refusal;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::verbs::traces::Upload;
use crate::web::app::App;
use crate::web::service::Service;
use crate::web::uploads;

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

/// The keys of an export request's three levels, each in both spellings.
pub struct Signal([[&'static str; 2]; 3]);

pub const SPANS: Signal = Signal([["resourceSpans", "resource_spans"], ["scopeSpans", "scope_spans"], ["spans"; 2]]);
pub const LOGS: Signal =
    Signal([["resourceLogs", "resource_logs"], ["scopeLogs", "scope_logs"], ["logRecords", "log_records"]]);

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
    /// A hash of each.
    batches: Mutex<HashSet<u64>>,
    /// Those that it has made. It is locked for a whole analysis, so that the last to end has the most spans.
    runs: tokio::sync::Mutex<Vec<String>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Trace {
    async fn read(&self) -> Result<Arc<Upload>> {
        let (name, spans) = (self.name.clone(), lock(&self.spans).clone());
        uploads::read(move || Upload::read(&name, &spans, true)).await
    }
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
    pub async fn take_export(&self, signal: &Signal, mut request: Value) -> Result<()> {
        let (batch, mut due) = (by_trace(signal, &mut request)?, Vec::new());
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
                        batches: Mutex::default(),
                        runs: Default::default(),
                    }
                    .into(),
                    bytes: 0,
                    has_root: false,
                    is_analysed: false,
                    latest: Instant::now(),
                });
                // An exporter sends a batch again if it could not be stored.
                if lock(&own.trace.batches).insert(BuildHasherDefault::<DefaultHasher>::default().hash_one(&line)) {
                    lock(&own.trace.spans).push_str(&line);
                }
                let was_rooted = own.has_root;
                own.has_root |= has_root;
                let is_due = has_root || was_rooted && own.bytes < ANALYSED_AT_ONCE;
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
    // One of them may have what another leaks.
    for trace in traces.iter().filter(|_| traces.len() > 1) {
        if let Ok(upload) = trace.read().await {
            Service::new(app, trace.viewer.clone()).survey(&upload).await?;
        }
    }
    let analyses: Vec<_> = traces.iter().map(|trace| analyse(app, trace)).collect();
    let results: Vec<_> = stream::iter(analyses).buffer_unordered(ANALYSED_TOGETHER).collect().await;
    results.into_iter().filter_map(Result::err).find(|error| !is_empty(error)).map_or(Ok(()), Err)
}

async fn analyse(app: &Arc<App>, trace: &Trace) -> Result<()> {
    let (service, mut runs) = (Service::new(app, trace.viewer.clone()), trace.runs.lock().await);
    let stored = service.keep_traces(RunSpec::Spans {}, trace.read().await?).await?;
    for earlier in std::mem::replace(&mut *runs, stored.into_iter().map(|(id, _)| id).collect()) {
        // A member may have deleted it.
        service.store.delete_run(&earlier).await.ok();
    }
    Ok(())
}

/// For each trace in a request: a line with its spans alone, and whether its root is among them.
fn by_trace(
    Signal([resources, scopes, items]): &Signal,
    request: &mut Value,
) -> Result<HashMap<String, (String, bool)>> {
    let are_spans = items[0] == "spans";
    let take =
        |holder: &mut Value, keys: [&str; 2]| match keys.iter().find_map(|key| holder.get_mut(key).map(Value::take)) {
            Some(Value::Array(items)) => Ok(items),
            None | Some(Value::Null) if holder.is_object() => Ok(Vec::new()),
            _ => Err(BadInput::new(keys[0], "must be a list in an object")),
        };
    // A receiver must pass over fields that it does not know.
    let is_otlp =
        request.as_object().is_some_and(|own| own.is_empty() || resources.iter().any(|key| own.contains_key(*key)));
    let elsewhere = "the body is no OTLP export request of this kind; other traces go to /api/selftest";
    ensure!(is_otlp, BadInput::new(resources[0], elsewhere));
    let (mut traces, mut bytes) = (HashMap::<String, (String, bool)>::new(), 0);
    for mut resource in take(request, *resources)? {
        for mut scope in take(&mut resource, *scopes)? {
            let mut spans = HashMap::<String, Vec<Value>>::new();
            for span in take(&mut scope, *items)? {
                let id = span.get("traceId").or(span.get("trace_id")).and_then(Value::as_str);
                let id = id.filter(|id| id.bytes().any(|digit| digit != b'0'));
                ensure!(id.is_some() || !are_spans, BadInput::new("spans", "each needs a traceId"));
                // A log record outside any trace is no agent's.
                if let Some(id) = id {
                    spans.entry(id.to_lowercase()).or_default().push(span);
                }
            }
            for (id, spans) in spans {
                let is_root = |span: &Value| {
                    span.get("parentSpanId")
                        .or(span.get("parent_span_id"))
                        .and_then(Value::as_str)
                        .is_none_or(str::is_empty)
                };
                let (lines, has_root) = traces.entry(id).or_default();
                *has_root |= are_spans && spans.iter().any(is_root);
                let inner = json!([{ "scope": scope["scope"], items[0]: spans }]);
                let line = json!({ resources[0]: [{ "resource": resource["resource"], scopes[0]: inner }] });
                let line = format!("{line}\n");
                // Each trace has its own copy of the resource, so a small request can grow without end.
                bytes += line.len() + OVERHEAD;
                ensure!(
                    bytes <= MOST_BYTES_A_PROJECT,
                    BadInput::new(resources[0], "its traces come to over 128 MiB; send smaller batches")
                );
                *lines += &line;
            }
        }
    }
    Ok(traces)
}
