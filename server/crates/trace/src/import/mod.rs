//! Recognises a trace by its shape. What an importer does not understand is still searched, as metadata.

mod attributes;
mod conversation;
mod document;
mod messages;
mod native;
mod owners;
mod sessions;
mod span_formats;
mod spans;
mod streams;

use arena_model::BadInput;

pub use native::schemas;
pub(crate) use owners::Owners;

use crate::trace::Trace;
use conversation::Recorder;
use document::{Document, Json};
use spans::Span;

pub const LARGEST_INPUT: u64 = 1 << 30;

/// Lists that only hold more of the same.
const WRAPPERS: [&str; 10] =
    ["data", "runs", "post", "patch", "spans", "traces", "items", "results", "sessions", "batch"];

struct Import<'d> {
    traces: Vec<Trace>,
    /// All that is not a native trace becomes one run.
    recorder: Recorder,
    spans: Vec<Span<'d>>,
}

/// The runs in a text of JSON or JSON Lines. `name` is what errors and reports call it.
pub fn import(name: &str, text: &str) -> Result<Vec<Trace>, BadInput> {
    let bad = |cause: String| BadInput::new(name, cause);
    let document = Document::parse(text.into()).map_err(bad)?;
    let stem = std::path::Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let mut import = Import { traces: Vec::new(), recorder: Recorder::new(&stem), spans: Vec::new() };
    let mut traces_so_far = Vec::new();
    for root in document.roots() {
        let has_several = || document.roots().nth(1).is_some();
        import
            .recognise(root)
            .map_err(|cause| bad(if has_several() { format!("line {}: {cause}", root.line()) } else { cause }))?;
        traces_so_far.push(import.traces.len());
    }
    let Import { mut traces, mut recorder, spans } = import;
    recorder.end_stream();
    spans::record(spans, &mut recorder);
    let declared = std::mem::take(&mut recorder.trace.canaries);
    if !recorder.trace.format.is_empty() {
        document.roots().for_each(|root| recorder.metadata(root));
        traces.push(recorder.finish());
    }
    // What stands beside native traces goes with the last of them.
    for (root, so_far) in document.roots().zip(traces_so_far) {
        traces.get_mut(so_far.saturating_sub(1)).into_iter().for_each(|trace| native::metadata(root, trace));
    }
    // Canaries on a line of their own hold for every run of the file.
    traces.iter_mut().for_each(|trace| trace.canaries.extend(declared.iter().cloned()));
    traces.iter_mut().for_each(|trace| trace.input = name.into());
    if traces.is_empty() { Err(bad("is empty".into())) } else { Ok(traces) }
}

impl<'d> Import<'d> {
    fn recognise(&mut self, value: Json<'d>) -> Result<(), String> {
        if value.is_array() {
            return value.items().try_for_each(|item| self.recognise(item));
        }
        let wrapped = value.get(&["trace"]).filter(|trace| native::is_trace(*trace));
        if let Some(trace) = wrapped.or(native::is_trace(value).then_some(value)) {
            let mut read = native::trace(trace)?;
            if wrapped.is_some() {
                trace.take();
                read.canaries.extend(native::canaries(value)?);
                native::metadata(value, &mut read);
            }
            self.traces.push(read);
            value.take();
            return Ok(());
        }
        if value.has("canaries") {
            self.recorder.trace.canaries.extend(native::canaries(value)?);
            if value.fields().count() == 1 {
                return Ok(());
            }
        }
        let format = match span_formats::read(value, &mut self.spans) {
            Some(format) => format,
            None if value.has("channel") && !value.has("role") => {
                native::event(value.take(), &mut self.recorder.trace)?;
                "native events"
            }
            None => match sessions::read(value, &mut self.recorder) {
                Some(format) => format,
                None => {
                    let mut lists =
                        value.fields().filter(|(key, list)| WRAPPERS.contains(key) && list.is_array()).peekable();
                    return match lists.peek() {
                        Some(_) => lists.try_for_each(|(_, list)| self.recognise(list)),
                        None => Err(unrecognised(value)),
                    };
                }
            },
        };
        if self.recorder.trace.format.is_empty() {
            self.recorder.trace.format = format;
        }
        Ok(())
    }
}

fn unrecognised(value: Json) -> String {
    // Keys may be data too.
    let keys: Vec<_> = value.fields().map(|(key, _)| key).filter(|key| is_plain(key)).take(6).collect();
    let found = match (value.is_object(), keys.is_empty()) {
        (false, _) => "a value that is not an object".into(),
        (_, true) => "an object with no key that is known".into(),
        _ => format!("an object with the keys {}", keys.join(", ")),
    };
    format!(
        "is not a recognised trace: found {found}. Expected `events`, `messages`, or spans of OpenTelemetry, Langfuse or LangSmith"
    )
}

/// Whether an error message may repeat it.
fn is_plain(word: &str) -> bool {
    word.len() <= 24 && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
}
