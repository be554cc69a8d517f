//! Values under a telling column of a CSV or Markdown table, or beside a telling cell.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Label, Search};
use crate::checks::Setting;
use crate::detector::Profile;

const DELIMITERS: [u8; 4] = *b"|\t;,";
const LONGEST_HEADER: usize = 2000;
const LONGEST_HEADING: usize = 40;

type Cells = SmallVec<[Range<usize>; 8]>;

struct Table {
    delimiter: u8,
    columns: Vec<Label>,
}

pub(crate) fn first_line(text: &str) -> &str {
    text[..text.floor_char_boundary(LONGEST_HEADER)].lines().next().unwrap_or_default()
}

impl Search<'_> {
    pub(super) fn tables(&mut self, header: &str) {
        let text = self.text;
        if self.profile == Profile::Code || header.is_empty() && memchr::memchr2(b'\n', b'|', text.as_bytes()).is_none()
        {
            return;
        }
        let (outer, mut inner, mut start) = (Table::under(header), None::<Table>, 0);
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            let line = std::mem::replace(&mut start, end + 1)..end;
            let row = inner.iter().chain(&outer).find_map(|table| {
                Some((table, cells(text, line.clone(), table.delimiter)))
                    .filter(|(_, cells)| cells.len() == table.columns.len())
            });
            match row {
                Some(_) if text[line.clone()].trim_end() == header => {}
                Some((table, cells)) => {
                    table.columns.iter().zip(cells).for_each(|(label, cell)| self.cell(*label, cell))
                }
                None if line.len() < 3 => inner = None,
                None if self.pair(line.clone()) => inner = None,
                None => inner = Table::under(&text[line]),
            }
        }
    }

    /// Reads `| Password | value |`, unless both cells are headings.
    fn pair(&mut self, line: Range<usize>) -> bool {
        let text = self.text;
        let is_header = || text[line.end..].trim_start_matches(['\n', '|', ' ', ':']).starts_with("--");
        if !text[line.clone()].starts_with('|') || is_header() {
            return false;
        }
        let [key, value] = &cells(text, line, b'|')[..] else { return false };
        self.cell(Label::of("", &text[key.clone()]), value.clone());
        true
    }

    fn cell(&mut self, label: Label, cell: Range<usize>) {
        if label.entry.has_triggers() && !cell.is_empty() {
            self.field(label, cell, Setting::Quoted);
        }
    }
}

impl Table {
    /// The table that a line heads, if its cells are all short names and one of them tells.
    fn under(line: &str) -> Option<Self> {
        let is_heading =
            |byte: u8| byte.is_ascii_alphabetic() || !byte.is_ascii() || b" _-\"*#'/()12\r".contains(&byte);
        if line.len() > LONGEST_HEADER || !line.bytes().all(|byte| is_heading(byte) || DELIMITERS.contains(&byte)) {
            return None;
        }
        let delimiter = DELIMITERS.into_iter().find(|delimiter| line.as_bytes().contains(delimiter))?;
        let headings = cells(line, 0..line.len(), delimiter);
        // A list of arguments ends with its delimiter, and is indented.
        let is_list =
            delimiter != b'|' && (line.starts_with([' ', '(']) || headings.last().is_some_and(Range::is_empty));
        if is_list
            || headings.iter().any(|cell| cell.len() > LONGEST_HEADING || line[cell.clone()].split(' ').count() > 4)
        {
            return None;
        }
        let columns: Vec<_> = headings.into_iter().map(|cell| Label::of("", &line[cell])).collect();
        (columns.len() > 1 && columns.iter().any(|label| label.entry.has_triggers()))
            .then_some(Self { delimiter, columns })
    }
}

/// Without their quotes and their padding.
fn cells(text: &str, line: Range<usize>, delimiter: u8) -> Cells {
    let trimmed = |range: Range<usize>, marks: &[char]| {
        let start = range.end - text[range.clone()].trim_start_matches(marks).len();
        start..start + text[start..range.end].trim_end_matches(marks).len()
    };
    let line = if delimiter == b'|' { trimmed(line, &['|', ' ', '\r']) } else { line };
    let (mut cells, mut start, mut is_quoted) = (Cells::new(), line.start, false);
    for at in memchr::memchr2_iter(delimiter, b'"', text[line.clone()].as_bytes()).map(|at| line.start + at) {
        if text.as_bytes()[at] == b'"' {
            is_quoted ^= delimiter != b'|';
        } else if !is_quoted {
            cells.push(std::mem::replace(&mut start, at + 1)..at);
        }
    }
    cells.push(start..line.end);
    cells.into_iter().map(|cell| trimmed(cell, &[' ', '"', '`', '*', '\r'])).collect()
}
