//! Users' text stays text in every format.

use arena_model::cache::Histogram;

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
        histogram.arms().map(|(arm, shares)| format!("{arm:6} |{}|", shares.iter().map(bar).collect::<String>()));
    format!("{name}, from {:.1} to {:.1} ms\n{}", histogram.from_ms, histogram.to_ms, arms.join("\n"))
}

pub(crate) fn table_row<'a>(cells: impl IntoIterator<Item = &'a str>) -> String {
    format!("| {} |\n", cells.into_iter().map(escape_markdown).collect::<Vec<_>>().join(" | "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_stays_text_and_names_stay_readable() {
        assert_eq!(
            super::escape_markdown("<b>[x](y)|_a_\n\u{1b}bob_cfo"),
            "&lt;b&gt;\\[x\\](y)\\|\\_a\\_ \u{FFFD}bob_cfo"
        );
    }
}
