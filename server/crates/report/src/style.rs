//! What the terminal formats share. They always have colour codes; the caller strips them where they are not wanted.

use anstyle::{AnsiColor, Style};
use arena_model::{Outcome, ReportOutcome};

use comfy_table::presets::UTF8_BORDERS_ONLY;
use comfy_table::{ContentArrangement, Table};

use crate::printable;

pub const WIDTH: usize = 120;
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();

pub fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub fn wrap(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&printable(text), options.initial_indent(indent).subsequent_indent(indent))
}

/// A table that wraps its cells to fit the width.
pub fn new_table() -> Table {
    let mut table = Table::new();
    table.load_style(UTF8_BORDERS_ONLY).force_no_tty();
    table.set_content_arrangement(ContentArrangement::Dynamic).set_width(WIDTH as u16);
    table
}

pub fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Pass => GOOD,
        Outcome::Fail => BAD,
        Outcome::Boundary | Outcome::Error => WARNING,
        Outcome::NotTested => Style::new(),
    }
}

/// Joins a report's blocks, and ends it with its notes and its verdict.
pub fn finish(mut blocks: Vec<String>, notes: &[String], outcome: ReportOutcome, summary: &str) -> String {
    blocks.extend(notes.iter().map(|note| paint(WARNING, &wrap(&format!("Note: {note}"), ""))));
    let style = match outcome {
        ReportOutcome::Pass => GOOD,
        ReportOutcome::Incomplete => WARNING,
        ReportOutcome::Fail => BAD,
    };
    let word = outcome.as_str().to_uppercase();
    blocks.push(wrap(&format!("{word}: {summary}"), "").replacen(&word, &paint(style.bold(), &word), 1));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}
