//! The traces that `--trace` names.

use std::io::Read;
use std::path::{Path, PathBuf};

use arena_model::{BadInput, count};
use arena_trace::{LARGEST_INPUT, Trace};
use walkdir::WalkDir;

use crate::files::{is_same_file, name_of, read_text_up_to};

const EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];

/// Each path, or for a folder each JSON file under it, outside `reports`.
pub fn files(paths: &[PathBuf], reports: &Path) -> Result<Vec<PathBuf>, BadInput> {
    let mut files = Vec::new();
    for path in paths {
        let mut passed_over = 0;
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
            let is_json =
                file.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
            match file.is_file() && (is_json || starts_as_json(&file)) {
                true => files.push(file),
                false => passed_over += usize::from(file.is_file()),
            }
        }
        if files.len() == before {
            return Err(bad("has no file of JSON or JSON Lines".into()));
        }
        if passed_over > 0 {
            super::output::note(&format!(
                "note: {} has {}, not read for holding no JSON.",
                name_of(path),
                count(passed_over, "other file")
            ));
        }
    }
    Ok(files)
}

/// A log may hold JSON Lines under any name.
fn starts_as_json(file: &Path) -> bool {
    let mut head = Vec::new();
    let is_read = std::fs::File::open(file).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok();
    let head = encoding_rs::UTF_8.decode(&head).0;
    !is_read
        || head.trim_start_matches(|character: char| character == '[' || character.is_whitespace()).starts_with('{')
}

pub fn read(file: &Path) -> Result<Vec<Trace>, BadInput> {
    arena_trace::import(&name_of(file), &read_text_up_to(file, LARGEST_INPUT)?)
}
