//! A file of JSON Lines may have a stray line: a message of the program's, or a last one that was cut.

use super::document::Document;

pub(super) struct Mended {
    /// With each stray line as a string of JSON, so that it is still searched.
    pub text: String,
    /// The number of the first line that starts as JSON does, and is not whole.
    pub first_cut: Option<usize>,
}

/// It is `None` if what is broken takes several lines, and so is no stray.
pub(super) fn mend(text: &str) -> Option<Mended> {
    let mut mended = Mended { text: String::with_capacity(text.len()), first_cut: None };
    let is_whole = |json: &str| json.starts_with(['{', '[']) && Document::parse(json.into()).is_ok();
    let mut number = 1;
    for part in parts(text) {
        let line = part.trim_end();
        let lines = part.matches('\n').count();
        // A logger puts the time and the level before it.
        let after_a_prefix = line.find('{').filter(|start| is_whole(&line[*start..]));
        let start = if is_whole(line) { 0 } else { after_a_prefix.unwrap_or(line.len()) };
        if start > 0 {
            let is_cut = line.starts_with(['{', '[']) && line.contains("\":");
            if is_cut && line.contains('\n') {
                return None;
            }
            mended.first_cut = mended.first_cut.or(is_cut.then_some(number));
            mended.text += &serde_json::Value::from(&line[..start]).to_string();
        }
        mended.text += &line[start..];
        // Errors name a line of the file.
        mended.text.extend(std::iter::repeat_n('\n', lines - line[start..].matches('\n').count()));
        number += lines;
    }
    Some(mended)
}

/// Each line that starts at the margin, with the lines that go on from it.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let starts_anew =
        |at: &usize| text[*at..].starts_with(|first: char| !first.is_whitespace() && !"}]".contains(first));
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1).filter(starts_anew).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end])
}
