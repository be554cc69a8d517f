//! Recognises a trace by its shape, inside any wrapper. What an importer does not understand is still searched, as
//! metadata.

mod attributes;
mod conversation;
mod document;
mod evaluations;
mod har;
mod lines;
mod messages;
mod native;
mod omissions;
mod parties;
mod sessions;
mod span;
mod span_content;
mod span_formats;
mod spans;
mod streams;
mod transcripts;

use arena_model::BadInput;

pub(crate) use document::{Document, Json};
pub(crate) use messages::DEEPEST_NESTING;
pub use native::schemas;

use crate::trace::Trace;
use conversation::Recorder;
use parties::Ids;
use span::Span;

pub const LARGEST_INPUT: u64 = 1 << 30;
/// How many wrappers a trace may be inside.
const MOST_WRAPPERS: u8 = 8;

struct Import<'d> {
    traces: Vec<Trace>,
    /// All that is not a native trace becomes one run.
    recorder: Recorder,
    spans: Vec<Span<'d>>,
}

/// The runs in a text of JSON or JSON Lines. `name` is what errors and reports call it.
pub fn import(name: &str, text: &str) -> Result<Vec<Trace>, BadInput> {
    let read = match Document::parse(text.into()) {
        Ok(document) => import_document(name, &document),
        Err(cause) => import_around_strays(name, text).ok_or(cause),
    };
    read.map_err(|cause| BadInput::new(name, cause))
}

fn import_around_strays(name: &str, text: &str) -> Option<Vec<Trace>> {
    let mended = lines::mend(text)?;
    let mut traces = import_document(name, &Document::parse(mended.text.into()).ok()?).ok()?;
    let cut = mended.first_cut.map(|line| format!("Line {line} is not whole JSON, so its events are not known."));
    traces.last_mut()?.unrecorded.extend(cut);
    Some(traces)
}

fn import_document(name: &str, document: &Document) -> Result<Vec<Trace>, String> {
    let stem = std::path::Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
    let mut import = Import { traces: Vec::new(), recorder: Recorder::new(&stem), spans: Vec::new() };
    let (mut traces_so_far, mut last_page) = (Vec::new(), None);
    let at = |root: Json, cause: String| match document.roots().nth(1) {
        Some(_) => format!("line {}: {cause}", root.line()),
        None => cause,
    };
    for root in document.roots() {
        if import.recognise(root, 0).map_err(|cause| at(root, cause))? {
            last_page = Some(root);
        }
        traces_so_far.push(import.traces.len());
    }
    let Import { mut traces, mut recorder, spans } = import;
    recorder.end_stream();
    spans::record(spans, &mut recorder);
    let declared = std::mem::take(&mut recorder.trace.canaries);
    if !recorder.trace.format.is_empty() {
        if last_page.is_some_and(omissions::has_more_pages) {
            recorder.omit(omissions::MORE_PAGES);
        }
        recorder.only_repeats = recorder.has_copies;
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
    let first = || document.roots().flat_map(|root| root.items().next().or((!root.is_array()).then_some(root))).next();
    if traces.is_empty() { Err(first().map_or("is empty".into(), unrecognised)) } else { Ok(traces) }
}

impl<'d> Import<'d> {
    /// Returns whether it held any part of a trace. `depth` counts the wrappers around it.
    fn recognise(&mut self, value: Json<'d>, depth: u8) -> Result<bool, String> {
        if value.is_array() {
            if depth > 0 && value.items().next().is_some_and(messages::is_a_turn) {
                self.recorder.enter_new();
                self.recorder.file_under(Ids::default());
            }
            return value.items().try_fold(false, |found, item| Ok(self.recognise(item, depth)? | found));
        }
        if !value.is_object() || value.is_taken() {
            return Ok(false);
        }
        let recorder = &mut self.recorder;
        let of_a_tool = evaluations::read(value, recorder)
            .or_else(|| transcripts::read(value, recorder))
            .or_else(|| har::read(value, recorder));
        if let Some(format) = of_a_tool {
            self.recorder.has_copies = true;
            return Ok(self.found(format));
        }
        if self.read_a_native_trace(value, depth)? {
            return Ok(true);
        }
        if value.has("canaries") {
            self.recorder.trace.canaries.extend(native::canaries(value)?);
        }
        let first_span = self.spans.len();
        if let Some(format) = span_formats::read(value, &mut self.spans) {
            self.spans[first_span..].iter_mut().for_each(|span| span.ids = span.ids.clone().or(&self.recorder.outer));
            return Ok(self.found(format));
        }
        let is_an_event = value.has("channel") && !value.has("role");
        if is_an_event && (depth == 0 || native::is_an_event(value)) {
            native::event(value.take(), &mut self.recorder.trace)?;
            return Ok(self.found("native events"));
        }
        match sessions::read(value, &mut self.recorder) {
            Some(format) => Ok(self.found(format)),
            None => self.unwrap(value, depth),
        }
    }

    fn found(&mut self, format: &'static str) -> bool {
        if self.recorder.trace.format.is_empty() {
            self.recorder.trace.format = format;
        }
        true
    }

    fn read_a_native_trace(&mut self, value: Json, depth: u8) -> Result<bool, String> {
        let wrapped = value.get(&["trace"]).filter(|trace| native::is_trace(*trace));
        // Inside a wrapper, many things have `events`.
        let has_our_events =
            || value.get(&["events"]).and_then(|own| own.items().next()).is_some_and(native::is_an_event);
        let is_one = native::is_trace(value) && (depth == 0 || has_our_events());
        let Some(trace) = wrapped.or(is_one.then_some(value)) else { return Ok(false) };
        let mut read = native::trace(trace)?;
        if wrapped.is_some() {
            trace.take();
            read.canaries.extend(native::canaries(value)?);
            native::metadata(value, &mut read);
        }
        self.traces.push(read);
        value.take();
        Ok(true)
    }

    /// Looks inside an object that is itself no part of a trace. Whom it names is whom that trace is for.
    fn unwrap(&mut self, wrapper: Json<'d>, depth: u8) -> Result<bool, String> {
        let mut ids = Ids::default();
        ids.read(wrapper.fields());
        let ids = ids.or(&self.recorder.outer);
        let (outer, mut found) = (std::mem::replace(&mut self.recorder.outer, ids), false);
        evaluations::read_the_setup(wrapper, &mut self.recorder);
        // Where a log has both the messages and a digest of them, the first tells who said what.
        let mut inside: Vec<_> = wrapper.fields().map(|(_, own)| own).filter(|_| depth < MOST_WRAPPERS).collect();
        inside.sort_by_key(|own| !own.items().next().is_some_and(messages::is_a_turn));
        for value in inside {
            found |= self.recognise(value, depth + 1)? || self.read_a_string_of_turns(value);
        }
        if !found && evaluations::read_a_pair(wrapper, &mut self.recorder) {
            found = self.found("chat");
        }
        self.recorder.outer = outer;
        self.recorder.has_copies |= found;
        Ok(found)
    }

    /// A database keeps a conversation as a string of JSON.
    fn read_a_string_of_turns(&mut self, value: Json) -> bool {
        let Some(nested) = value.nested().filter(|_| value.raw().contains("role") && !value.is_taken()) else {
            return false;
        };
        self.recorder.enter_new();
        self.recorder.file_under(Ids::default());
        if !self.recorder.gather(nested.root(), 1, &mut Recorder::metadata) {
            return false;
        }
        self.recorder.metadata(nested.root());
        value.take();
        self.found("chat")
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
    format!("is not a recognised trace: found {found}. It has no `events`, no messages with roles, and no spans")
}

/// Whether an error message may repeat it.
fn is_plain(word: &str) -> bool {
    word.len() <= 24 && word.bytes().all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte))
}
