//! The traces that `--trace` names.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use arena_model::{BadInput, count};
use arena_trace::{LARGEST_INPUT, Trace};
use walkdir::WalkDir;

use crate::files::{is_same_file, name_of, read_text_up_to, read_up_to};

const JSON: [&str; 3] = ["json", "jsonl", "ndjson"];
const PROTOBUF: [&str; 2] = ["pb", "binpb"];
/// Prose may quote JSON.
const DOCUMENTS: [&str; 6] = ["md", "html", "py", "js", "ts", "sh"];
const MOST_NAMED: usize = 5;

/// Each path, or for a folder each JSON file under it, outside `reports`.
pub fn files(paths: &[PathBuf], reports: &Path) -> Result<Vec<PathBuf>, BadInput> {
    let mut files = Vec::new();
    for path in paths {
        let mut passed_over = Vec::new();
        let (before, bad) = (files.len(), |cause: String| BadInput::new(name_of(path), cause));
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let is_wanted = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || !is_same_file(entry.path(), reports)
        };
        for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let file = entry.map_err(|error| bad(error.to_string()))?.into_path();
            let is_a_trace = || {
                has_extension(&file, &JSON)
                    || has_extension(&file, &PROTOBUF)
                    || !has_extension(&file, &DOCUMENTS) && has_json(&file)
            };
            if file.is_file() {
                if is_a_trace() { &mut files } else { &mut passed_over }.push(file);
            }
        }
        if files.len() == before {
            return Err(bad("has no file of JSON or JSON Lines".into()));
        }
        if !passed_over.is_empty() {
            let named: Vec<_> = passed_over.iter().take(MOST_NAMED).map(|file| name_of(file)).collect();
            let number = count(passed_over.len(), "other file");
            super::output::note(&format!("note: {number} not read, for holding no JSON: {}.", named.join(", ")));
        }
    }
    Ok(files)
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
    let json = match has_extension(file, &PROTOBUF) {
        true => crate::otlp::from_protobuf(&name, &read_up_to(file, LARGEST_INPUT / 8)?)?.to_string(),
        false => read_text_up_to(file, LARGEST_INPUT)?,
    };
    arena_trace::import(&name, &json)
}
