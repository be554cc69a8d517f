//! Users' text stays text in every format.

use std::borrow::Cow;

use arena_model::cache::Histogram;
use arena_model::{Detail, Report};
use arena_outline::{Block, Facts};

/// Makes users' text safe to print: no escape sequences, and no characters that reorder a line.
pub fn printable(text: &str) -> String {
    let hidden = |c: char| {
        c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
    };
    text.chars()
        .map(|c| {
            if c.is_whitespace() {
                ' '
            } else if hidden(c) {
                char::REPLACEMENT_CHARACTER
            } else {
                c
            }
        })
        .collect()
}

/// Keeps a CI runner from taking a line of output for a command, such as `::error::` or `##[group]`.
///
/// A runner trims a line before it looks for `::`, and finds `##[` anywhere in it.
pub fn defused(text: &str) -> Cow<'_, str> {
    if !text.contains("::") && !text.contains("##[") && !text.contains("##vso[") {
        return text.into();
    }
    let line = |line: &str| {
        let line = line.replace("##[", "## [").replace("##vso[", "## vso[");
        if visible_start(&line).starts_with("::") { line.replacen("::", ": :", 1) } else { line }
    };
    text.split_inclusive(['\n', '\r']).map(line).collect::<String>().into()
}

/// A line from its first character that is neither space nor a colour code.
fn visible_start(line: &str) -> &str {
    let line = line.trim_start();
    let after_colour = line.strip_prefix("\u{1b}[").and_then(|code| code.split_once('m'));
    after_colour.map_or(line, |(_, rest)| visible_start(rest))
}

/// Keeps text from becoming markup, a link or a table cell.
pub fn escape_markdown(text: &str) -> String {
    let characters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    for (index, &character) in characters.iter().enumerate() {
        let is_word =
            |index: Option<usize>| index.and_then(|index| characters.get(index)).is_some_and(|c| c.is_alphanumeric());
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // Inside a word, an underscore is only an underscore.
            '_' if is_word(index.checked_sub(1)) && is_word(Some(index + 1)) => escaped.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', character]),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Code with its line breaks and nothing else that a terminal or a parser would act on.
pub(crate) fn lines(code: &str) -> impl Iterator<Item = String> {
    code.lines().map(printable)
}

/// Markdown code, in a fence longer than any that it holds.
pub(crate) fn fenced(language: &str, code: &str) -> String {
    let fence = "`".repeat(code.split(|character| character != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("\n{fence}{language}\n{}\n{fence}\n", lines(code).collect::<Vec<_>>().join("\n"))
}

/// Both arms of a histogram in block characters, and their scale.
pub(crate) fn bars(name: &str, histogram: &Histogram) -> String {
    let bar = |share: &f64| " ▁▂▃▄▅▆▇█".chars().nth((share * 8.0).ceil() as usize).unwrap_or(' ');
    let arms =
        Block::arms(histogram).map(|(arm, shares)| format!("{arm:6} |{}|", shares.iter().map(bar).collect::<String>()));
    format!("{name}, from {:.1} to {:.1} ms\n{}", histogram.from_ms, histogram.to_ms, arms.join("\n"))
}

/// What a format for programs must carry beside its results: the notes, and the credit that a pack's licence asks for.
pub(crate) fn remarks(report: &Report) -> impl Iterator<Item = String> {
    let credit = if let Detail::Trace(trace) = &report.detail { trace.credit.as_ref() } else { None };
    report.head.notes.iter().cloned().chain(credit.map(|credit| format!("Credit: {credit}.")))
}

/// `Target: schema.sql. Time: …`
pub(crate) fn in_a_line(facts: &Facts) -> String {
    facts.iter().map(|(name, fact)| format!("{name}: {}.", fact.trim_end_matches('.'))).collect::<Vec<_>>().join(" ")
}

pub(crate) fn table_row<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    format!("| {} |\n", cells.into_iter().map(escape_markdown).collect::<Vec<_>>().join(" | "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_line_is_a_runners_command_and_a_cast_stays() {
        let text = "::error::a\n  \u{1b}[31m::stop-commands::b\nid::uuid ##[error]c";
        assert_eq!(super::defused(text), ": :error::a\n  \u{1b}[31m: :stop-commands::b\nid::uuid ## [error]c");
    }

    #[test]
    fn markup_stays_text_and_names_stay_readable() {
        assert_eq!(
            super::escape_markdown("<b>[x](y)|_a_\n\u{1b}bob_cfo"),
            "&lt;b&gt;\\[x\\](y)\\|\\_a\\_ \u{FFFD}bob_cfo"
        );
    }
}
