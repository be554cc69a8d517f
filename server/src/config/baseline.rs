//! A baseline: the leaks that are known, one on each line.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use arena_model::{BadInput, RunKind};

use super::files::{ensure_ours, read_text, write_text};

fn heading(kind: RunKind) -> String {
    format!("# Findings that `leak-arena {}` accepts", kind.verb())
}

/// Each line is a check, and what it is about.
pub fn read(path: &Path) -> Result<BTreeSet<String>, BadInput> {
    let text = read_text(path)?;
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#'));
    let entries = lines.filter_map(|line| line.split_once(char::is_whitespace));
    Ok(entries.map(|(check, subject)| format!("{} {}", check.to_lowercase(), subject.trim())).collect())
}

pub fn ensure_replaceable(path: &Path, kind: RunKind) -> Result<(), BadInput> {
    ensure_ours(path, &heading(kind), kind.verb())
}

pub fn write(path: &Path, kind: RunKind, lines: &BTreeSet<String>) -> Result<()> {
    let lines: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
    write_text(path, &format!("{}: a check and an object on each line.\n{lines}", heading(kind)))
}
