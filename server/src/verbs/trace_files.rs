//! Finds and reads the files that hold traces.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use arena_model::{BadInput, count};
use arena_trace::{LARGEST_INPUT, Trace};
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use serde_json::Value;
use walkdir::WalkDir;

use crate::config::files::{decode, is_same_file, name_of, read_text_up_to, read_up_to};

const JSON: [&str; 5] = ["json", "jsonl", "ndjson", "har", "traj"];
/// Inspect's log, which is a zip.
const EVAL: [&str; 1] = ["eval"];
const PROTOBUF: [&str; 2] = ["pb", "binpb"];
/// Prose may quote JSON.
const DOCUMENTS: [&str; 6] = ["md", "html", "py", "js", "ts", "sh"];
const MOST_NAMED: usize = 5;
const MOST_GROWTH: u64 = 500;

/// A file itself, or each JSON file under a folder and outside `reports`. With them comes a note on any other files.
pub fn under(path: &Path, reports: &Path) -> Result<(Vec<PathBuf>, Option<String>), BadInput> {
    if !path.is_dir() {
        return Ok((vec![path.into()], None));
    }
    let bad = |cause: String| BadInput::new(name_of(path), cause);
    let is_wanted = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_same_file(entry.path(), reports)
    };
    let (mut files, mut others) = (Vec::new(), Vec::new());
    for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let file = entry.map_err(|error| bad(error.to_string()))?.into_path();
        if file.is_file() {
            if is_a_trace(&file) { &mut files } else { &mut others }.push(file);
        }
    }
    if files.is_empty() {
        return Err(bad("has no file of JSON or JSON Lines".into()));
    }
    let named: Vec<_> = others.iter().take(MOST_NAMED).map(|file| name_of(file)).collect();
    let note = format!("{} not read, for holding no JSON: {}.", count(others.len(), "other file"), named.join(", "));
    Ok((files, (!others.is_empty()).then_some(note)))
}

fn is_a_trace(file: &Path) -> bool {
    [&JSON[..], &PROTOBUF, &EVAL].iter().any(|known| has_extension(file, known))
        || !has_extension(file, &DOCUMENTS) && has_json(file)
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// A log may hold JSON under any name, and after any amount of text.
fn has_json(file: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = File::open(file).and_then(|file| file.take(1 << 20).read_to_end(&mut head)).is_ok();
    let starts_an_object = |line: &str| {
        let inside = line.trim_start_matches(|own: char| own == '[' || own.is_whitespace()).strip_prefix('{');
        inside.is_some_and(|inside| inside.trim_start().chars().next().is_none_or(|first| first == '"'))
    };
    !is_read || encoding_rs::UTF_8.decode(&head).0.lines().any(starts_an_object)
}

pub fn read(file: &Path) -> Result<Vec<Trace>, BadInput> {
    let name = name_of(file);
    let json = if has_extension(file, &PROTOBUF) || has_extension(file, &EVAL) {
        let bytes = read_up_to(file, LARGEST_INPUT / 8)?;
        if has_extension(file, &EVAL) { from_eval(&name, &bytes)? } else { from_frames(&name, &bytes)? }
    } else {
        read_text_up_to(file, LARGEST_INPUT)?
    };
    arena_trace::import(&name, &json)
}

/// The JSON of a file that was uploaded.
pub fn from_upload(name: &str, bytes: Vec<u8>) -> Result<String, BadInput> {
    if bytes.starts_with(b"PK\x03\x04") { from_eval(name, &bytes) } else { decode(name, bytes) }
}

/// Each sample of an Inspect log, on a line of its own.
fn from_eval(name: &str, bytes: &[u8]) -> Result<String, BadInput> {
    let bad = |cause: &dyn std::fmt::Display| BadInput::new(name, format!("is no log of Inspect's: {cause}"));
    let (mut archive, mut json) =
        (zip::ZipArchive::new(Cursor::new(bytes)).map_err(|error| bad(&error))?, String::new());
    let limit = (MOST_GROWTH * bytes.len() as u64).min(LARGEST_INPUT);
    for position in 0..archive.len() {
        let entry = archive.by_index(position).map_err(|error| bad(&error))?;
        if entry.name().is_ok_and(|own| own.starts_with("samples/")) {
            entry
                .take((limit + 1).saturating_sub(json.len() as u64))
                .read_to_string(&mut json)
                .map_err(|error| bad(&error))?;
            json.push('\n');
        }
    }
    match json.len() as u64 {
        0 => Err(bad(&"it has no samples")),
        length if length > limit => Err(bad(&format!("it expands {MOST_GROWTH}-fold or past 1 GiB"))),
        _ => Ok(json),
    }
}

/// The Collector's file exporter puts the length of each request before it. No request starts with a zero byte.
fn from_frames(name: &str, mut bytes: &[u8]) -> Result<String, BadInput> {
    if !bytes.starts_with(&[0]) {
        return Ok(from_protobuf(name, bytes)?.to_string());
    }
    let mut json = String::new();
    while let Some((length, rest)) = bytes.split_first_chunk() {
        let frame = rest.split_at_checked(u32::from_be_bytes(*length) as usize);
        let (request, rest) = frame.ok_or_else(|| BadInput::new(name, "is not OTLP: its last request is cut off"))?;
        json += &format!("{}\n", from_protobuf(name, request).or_else(|_| logs_from_protobuf(name, request))?);
        bytes = rest;
    }
    Ok(json)
}

/// An export request, or several end to end, as OTLP's JSON.
pub fn from_protobuf(name: &str, bytes: &[u8]) -> Result<Value, BadInput> {
    as_json::<ExportTraceServiceRequest>(name, bytes)
}

pub fn logs_from_protobuf(name: &str, bytes: &[u8]) -> Result<Value, BadInput> {
    as_json::<ExportLogsServiceRequest>(name, bytes)
}

fn as_json<M: Message + Default + serde::Serialize>(name: &str, bytes: &[u8]) -> Result<Value, BadInput> {
    let request = M::decode(bytes).map_err(|error| BadInput::new(name, format!("is not OTLP: {error}")))?;
    serde_json::to_value(request).map_err(|error| BadInput::new(name, error))
}
