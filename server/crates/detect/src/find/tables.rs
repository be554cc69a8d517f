//! Values under a telling column of a CSV or Markdown table, or beside a telling cell.

use std::cell::RefCell;
use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use smallvec::SmallVec;

use super::{Label, Search};
use crate::checks::Setting;
use crate::detector::Profile;

const DELIMITERS: [u8; 4] = *b"|\t;,";
const LONGEST_HEADER: usize = 2000;
const LONGEST_HEADING: usize = 40;
const LONGEST_RECORD: usize = 64 * 1024;

type Cells = SmallVec<[Range<usize>; 8]>;

struct Table {
    delimiter: u8,
    columns: Vec<Label>,
}

pub(crate) fn first_line(text: &str) -> &str {
    text[..text.floor_char_boundary(LONGEST_HEADER)].split(['\n', '\r']).next().unwrap_or_default()
}

impl Search<'_> {
    pub(super) fn tables(&mut self, header: &str) {
        let text = self.text;
        if self.profile == Profile::Code
            || header.is_empty() && memchr::memchr3(b'\n', b'\r', b'|', text.as_bytes()).is_none()
        {
            return;
        }
        let (outer, mut inner, mut start) = (Table::under(header), None::<Table>, 0);
        while start < text.len() {
            let bytes = text.as_bytes();
            start += usize::from(bytes[..=start].ends_with(b"\r\n"));
            let line = start..memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(text.len(), |end| start + end);
            start = line.end + 1;
            let is_blank = text[line.clone()].trim().is_empty();
            let row = inner.iter().chain(&outer).filter(|_| !is_blank).find_map(|table| {
                Some((table, record(text, line.clone(), table.delimiter)))
                    .filter(|(_, (cells, _))| cells.len() == table.columns.len())
            });
            match row {
                Some(_) if text[line.clone()].trim_end() == header => {}
                Some((table, (cells, end))) => {
                    table.columns.iter().zip(cells).for_each(|(label, cell)| self.cell(*label, cell));
                    start = start.max(end);
                }
                None if self.pair(line.clone()) => inner = None,
                None => inner = Table::under(&text[line.clone()]).or(inner.filter(|own| own.outlasts(&text[line]))),
            }
        }
    }

    /// Reads `| Password | value |`, unless both cells are headings.
    fn pair(&mut self, line: Range<usize>) -> bool {
        let text = self.text;
        let is_header = || text[line.end..].trim_start_matches(['\n', '\r', '|', ' ', ':']).starts_with("--");
        if !text[line.clone()].starts_with('|') || is_header() {
            return false;
        }
        let [key, value] = &record(text, line, b'|').0[..] else { return false };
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
    /// The table that a line heads, if most of its cells are short names and one of those tells.
    fn under(line: &str) -> Option<Self> {
        let delimiter = DELIMITERS.into_iter().find(|own| memchr::memchr(*own, line.as_bytes()).is_some())?;
        if line.len() > LONGEST_HEADER || memchr::memchr2(b'=', b'{', line.as_bytes()).is_some() {
            return None;
        }
        let label_of = |heading: &str| if is_a_name(heading) { Label::of("", heading) } else { Label::default() };
        // Most lines are prose, and this turns them away before they are read as a record.
        if !line.split(char::from(delimiter)).any(|heading| label_of(heading).entry.has_triggers()) {
            return None;
        }
        let headings: Vec<&str> = record(line, 0..line.len(), delimiter).0.into_iter().map(|own| &line[own]).collect();
        // A list of arguments ends with its delimiter, and is indented. A sentence has a space after each comma.
        let is_list =
            delimiter != b'|' && (line.starts_with([' ', '(']) || line.contains(", ") && headings.last() == Some(&""));
        let is_prose = delimiter != b'|' && line.contains(", ") && !headings.iter().all(|own| is_a_name(own));
        let columns: Vec<_> = headings.iter().map(|heading| label_of(heading)).collect();
        (!is_list && !is_prose && columns.len() > 1 && columns.iter().any(|label| label.entry.has_triggers()))
            .then_some(Self { delimiter, columns })
    }

    /// Whether a CSV goes on after a line that is no row of it: an empty one, or one with too few or too many cells.
    fn outlasts(&self, line: &str) -> bool {
        let is_ragged = line.contains(char::from(self.delimiter)) && !line.contains(", ");
        self.delimiter != b'|' && self.columns.len() > 2 && (is_ragged || line.trim().is_empty())
    }
}

fn is_a_name(heading: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphabetic() || !byte.is_ascii() || b" _-\"*#'/()$?12\r".contains(&byte);
    heading.len() <= LONGEST_HEADING && heading.bytes().all(is_allowed) && heading.trim().split(' ').count() <= 4
}

/// The cells of the record that starts on a line, without their quotes and their padding, and where it ends.
fn record(text: &str, line: Range<usize>, delimiter: u8) -> (Cells, usize) {
    let trimmed = |range: Range<usize>, marks: &[char]| {
        let start = range.end - text[range.clone()].trim_start_matches(marks).len();
        start..start + text[start..range.end].trim_end_matches(marks).len()
    };
    let (cells, end) = match delimiter {
        b'|' => (markdown_cells(text, trimmed(line.clone(), &['|', ' ', '\r'])), line.end),
        _ => csv_cells(text, line.start, delimiter),
    };
    (cells.into_iter().map(|cell| trimmed(cell, &[' ', '"', '`', '*', '\r', '\u{FEFF}'])).collect(), end)
}

fn markdown_cells(text: &str, row: Range<usize>) -> Cells {
    let ends = memchr::memchr_iter(b'|', text[row.clone()].as_bytes()).map(|at| row.start + at).chain([row.end]);
    ends.scan(row.start, |start, end| Some(std::mem::replace(start, end + 1)..end)).collect()
}

fn csv_cells(text: &str, start: usize, delimiter: u8) -> (Cells, usize) {
    thread_local! {
        static READERS: [RefCell<Reader>; 4] = DELIMITERS.map(|own| ReaderBuilder::new().delimiter(own).build().into());
    }
    let bytes = &text.as_bytes()[..text.floor_char_boundary(start + LONGEST_RECORD)];
    READERS.with(|readers| {
        let mut reader = readers[DELIMITERS.iter().position(|own| *own == delimiter).unwrap_or(0)].borrow_mut();
        reader.reset();
        let (mut cells, mut cell, mut at, mut unquoted) = (Cells::new(), start, start, [0; 256]);
        loop {
            // People type a space before a cell's quote.
            at += bytes[at..].iter().take_while(|byte| at == cell && **byte == b' ').count();
            let (result, read, _) = reader.read_field(&bytes[at..], &mut unquoted);
            at += read;
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => {
                    cells.push(std::mem::replace(&mut cell, at)..at - read.min(1));
                    if record_end {
                        return (cells, at);
                    }
                }
                ReadFieldResult::End => return (cells, at),
            }
        }
    })
}
