//! Redaction of a stream of any length: JSON, JSON Lines, text, or a log that mixes them.
//!
//! No JSON string holds a line end, so each line is either JSON or text.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashMap;

use super::repeats::Repeats;
use super::{Sanitizer, Style};
use crate::Identity;
use crate::detector::{Findings, Pass, Profile};
use crate::find::{Label, Labeller, first_line};
use crate::json::{Fault, Parser};

const BLOCK: usize = 2 << 20;
/// A value in text may run over several lines, so the end of a block waits for the next.
const HELD_BACK: usize = 8 * 1024;
/// What was already written is kept this far back, since a label may be there.
const REMEMBERED: usize = 256;

pub struct Redaction<'s, 'r> {
    sanitizer: &'s Sanitizer<'r>,
    pending: Vec<u8>,
    /// How much of `pending` has been written.
    written: usize,
    /// How much must be pending before the next try.
    wanted: usize,
    parser: Parser,
    labeller: Labeller,
    repeats: Repeats<'r>,
    keys: HashMap<Identity, usize>,
    /// The first line, which may head a table.
    header: Option<String>,
    /// Why a part could not be searched.
    pub gap: Option<&'static str>,
}

/// How much of what is pending may be written.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Most,
    WholeLines,
    All,
}

impl<'s, 'r> Redaction<'s, 'r> {
    pub fn new(sanitizer: &'s Sanitizer<'r>) -> Self {
        let (parser, labeller, repeats, keys) = Default::default();
        Self {
            sanitizer,
            pending: Vec::new(),
            written: 0,
            wanted: BLOCK,
            parser,
            labeller,
            repeats,
            keys,
            header: None,
            gap: None,
        }
    }

    /// Takes more input, and returns whatever output is ready.
    pub fn push(&mut self, input: &[u8]) -> Vec<u8> {
        self.pending.extend(input);
        if self.pending.len() < self.wanted { Vec::new() } else { self.drain(Reach::Most) }
    }

    /// Returns the whole lines so far, for when the input pauses.
    pub fn flush(&mut self) -> Vec<u8> {
        if self.pending[self.written..].contains(&b'\n') { self.drain(Reach::WholeLines) } else { Vec::new() }
    }

    pub fn finish(&mut self) -> Vec<u8> {
        self.drain(Reach::All)
    }

    fn drain(&mut self, reach: Reach) -> Vec<u8> {
        let pending = std::mem::take(&mut self.pending);
        let text = as_text(&pending);
        let text = &text[..if reach == Reach::WholeLines { whole_lines(&text) } else { text.len() }];
        let (mut output, mut at, mut kept) = (Vec::with_capacity(pending.len() + pending.len() / 8), self.written, 0);
        let (sanitizer, follower) = (self.sanitizer, self.sanitizer.follower.as_ref());
        let header = self.header.get_or_insert_with(|| first_line(text).into()).clone();
        let pass =
            Pass { detector: Some(sanitizer.detector), follower, profile: Profile::Prose, header: &header, depth: 0 };
        while at < text.len() {
            let (json_end, is_cut) = json_lines(text, at, self.parser, reach);
            if json_end > at {
                self.parser.at = at;
                let found = pass.search_json(&text[..json_end], &mut self.parser, &mut self.labeller, &mut None);
                self.write((&pending, text), found, at..json_end, true, &mut output);
                (at, kept) = (json_end, json_end);
            }
            if is_cut || at == text.len() {
                break;
            }
            (self.parser, self.labeller) = Default::default();
            let mut end = text_lines(text, at, reach);
            let mut found = pass.search_text(&text[kept..end], Label::default(), &mut None);
            found.hits.iter_mut().for_each(|hit| hit.range = kept + hit.range.start..kept + hit.range.end);
            let is_last = end == text.len() && reach == Reach::Most;
            if is_last {
                end = text.floor_char_boundary(end.saturating_sub(HELD_BACK));
                end = text[..end].rfind('\n').filter(|line| line + HELD_BACK > end).map_or(end, |line| line + 1);
                end = found
                    .hits
                    .iter()
                    .rev()
                    .fold(end, |end, hit| if hit.range.contains(&end) { hit.range.start } else { end })
                    .max(at);
            }
            self.write((&pending, text), found, at..end, false, &mut output);
            (at, kept) = (
                end,
                if end == text.len() || is_last {
                    text.floor_char_boundary(end.saturating_sub(REMEMBERED)).max(kept)
                } else {
                    end
                },
            );
            if is_last {
                break;
            }
        }
        (self.pending, self.written) = (pending[kept..].to_vec(), at - kept);
        self.wanted = BLOCK.max(2 * self.pending.len());
        output
    }

    fn write(
        &mut self,
        input: (&[u8], &str),
        mut found: Findings<'r>,
        range: Range<usize>,
        is_json: bool,
        output: &mut Vec<u8>,
    ) {
        let (sanitizer, start) = (self.sanitizer, output.len());
        self.gap = self.gap.or(found.gap);
        self.repeats.add_to(&mut found.hits, input.1, range.clone(), is_json);
        sanitizer.replace(input, &found.hits, range, is_json.then_some(&mut self.keys), output);
        // With a value gone, its label can come to stand beside the next one.
        let mut is_changed = !found.hits.is_empty()
            && self.parser.depth() == 0
            && matches!(sanitizer.style, Style::Remove | Style::Asterisk);
        for _ in 0..4 {
            if is_changed {
                let written = output.split_off(start);
                let text = as_text(&written);
                let again = sanitizer.find(&text).hits;
                sanitizer.replace((&written, &text), &again, 0..written.len(), None, output);
                is_changed = !again.is_empty();
            }
        }
    }
}

/// The bytes as text of the same length. A byte that is not UTF-8 is most likely a letter of Latin-1.
fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    let mended = || bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), &"eee"[..chunk.invalid().len()]]).collect();
    str::from_utf8(bytes).map_or_else(|_| Cow::Owned(mended()), Cow::Borrowed)
}

/// Up to the last line end, or to a private key whose end has not come.
fn whole_lines(text: &str) -> usize {
    let open_key =
        text.rfind("-----BEGIN").filter(|start| !text[*start..].contains("-----END") && text.len() - start < HELD_BACK);
    text[..open_key.unwrap_or(text.len())].rfind('\n').map_or(0, |line| line + 1)
}

/// Where the JSON that starts at `from` ends, and whether more input may continue it.
fn json_lines(text: &str, from: usize, mut parser: Parser, reach: Reach) -> (usize, bool) {
    parser.at = from;
    let mut document_end = from;
    loop {
        let is_quotation = parser.depth() == 0 && text[parser.at..].trim_ascii_start().starts_with('"');
        match parser.next(text) {
            Ok(Some(_)) if !is_quotation => document_end = if parser.depth() == 0 { parser.at } else { document_end },
            Ok(None) => return (text.len(), false),
            Err(Fault::Cut) if reach != Reach::All => return (parser.at, true),
            _ => {
                let line = text[from..parser.at].rfind('\n').map_or(from, |line| from + line + 1);
                return (line.max(document_end), false);
            }
        }
    }
}

/// Where the next line that is JSON starts.
fn text_lines(text: &str, from: usize, reach: Reach) -> usize {
    let starts_json = |start: &usize| {
        let end = memchr::memchr(b'\n', &text.as_bytes()[*start..]).map_or(text.len(), |length| start + length + 1);
        text[*start..end].trim_ascii_start().starts_with(['{', '['])
            && json_lines(&text[..end], *start, Parser::default(), if end == text.len() { reach } else { Reach::All }).0
                > *start
    };
    memchr::memchr_iter(b'\n', &text.as_bytes()[from..])
        .map(|line| from + line + 1)
        .find(starts_json)
        .unwrap_or(text.len())
}
