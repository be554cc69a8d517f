//! An index over JSON text, which remembers what has been read so that nothing is left unsearched.

use std::borrow::Cow;
use std::cell::Cell;

use arena_detect::json::{self, DEEPEST, Fault, Parser, Token};

struct Node {
    start: u32,
    end: u32,
    /// The node after this one and all that it holds.
    next: u32,
}

pub(crate) struct Document<'t> {
    text: Cow<'t, str>,
    nodes: Vec<Node>,
    taken: Vec<Cell<bool>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Json<'d> {
    document: &'d Document<'d>,
    index: u32,
}

impl<'t> Document<'t> {
    /// Reads any number of documents. The error names the line and the column.
    pub fn parse(text: Cow<'t, str>) -> Result<Self, String> {
        let (mut parser, mut nodes, mut open) = (Parser::default(), Vec::<Node>::new(), Vec::new());
        let fault = loop {
            match parser.next(&text) {
                Ok(Some((Token::Close, at))) => {
                    let (closed, next): (usize, _) = (open.pop().unwrap_or_default(), nodes.len() as u32);
                    (nodes[closed].end, nodes[closed].next) = (at.end as u32, next);
                }
                Ok(Some((token, at))) => {
                    open.extend(matches!(token, Token::Object | Token::Array).then_some(nodes.len()));
                    nodes.push(Node { start: at.start as u32, end: at.end as u32, next: nodes.len() as u32 + 1 });
                }
                Ok(None) if open.is_empty() => {
                    return Ok(Self { taken: vec![Cell::new(false); nodes.len()], text, nodes });
                }
                Ok(None) => break Fault::Cut,
                Err(fault) => break fault,
            }
        };
        let before = &text[..parser.at];
        let place = format!(
            "line {}, column {}",
            before.split('\n').count(),
            before.rsplit('\n').next().unwrap_or_default().chars().count() + 1
        );
        Err(match fault {
            Fault::Cut => format!("is not whole JSON: it ends too early, at {place}"),
            Fault::Syntax => format!("is not valid JSON at {place}"),
            Fault::TooDeep => format!("nests JSON more than {DEEPEST} deep at {place}"),
        })
    }

    /// Whether a text is JSON as far as it goes, and ends too early.
    pub fn is_cut(text: &str) -> bool {
        Document::parse(text.into()).is_err_and(|cause| cause.starts_with("is not whole"))
    }

    pub fn roots(&self) -> impl Iterator<Item = Json<'_>> {
        siblings(self, 0, self.nodes.len() as u32)
    }

    pub fn root(&self) -> Json<'_> {
        Json { document: self, index: 0 }
    }
}

fn siblings<'d>(document: &'d Document<'d>, first: u32, end: u32) -> impl Iterator<Item = Json<'d>> + Clone {
    let within = move |index: u32| (index < end).then_some(index);
    std::iter::successors(within(first), move |index| within(document.nodes[*index as usize].next))
        .map(|index| Json { document, index })
}

/// A key such as an address or a number, which tells something whatever its value.
fn may_be_data(key: &str) -> bool {
    key.contains(['@', ' ']) || key.bytes().filter(u8::is_ascii_digit).count() >= 4
}

impl<'d> Json<'d> {
    pub fn range(self) -> std::ops::Range<usize> {
        let node = &self.document.nodes[self.index as usize];
        node.start as usize..node.end as usize
    }

    pub fn raw(self) -> &'d str {
        &self.document.text[self.range()]
    }

    /// The key of a field's value, with its quotes.
    pub fn key(self) -> &'d str {
        Self { index: self.index - 1, ..self }.raw()
    }

    pub fn line(self) -> usize {
        self.document.text[..self.document.nodes[self.index as usize].start as usize].split('\n').count()
    }

    pub fn is_object(self) -> bool {
        self.raw().starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.raw().starts_with('[')
    }

    /// Null, or a string, array or object with nothing in it.
    pub fn is_empty(self) -> bool {
        let Node { start, end, next } = self.document.nodes[self.index as usize];
        match &self.document.text.as_bytes()[start as usize..end as usize] {
            [b'{' | b'[', ..] => next == self.index + 1,
            raw => matches!(raw, b"null" | b"\"\"" | b"\"{}\"" | b"\"[]\"" | b"\"null\""),
        }
    }

    pub fn string(self) -> Option<Cow<'d, str>> {
        self.raw().starts_with('"').then(|| json::string(self.raw()))
    }

    /// A string, or a number as it is written.
    pub fn text(self) -> Option<Cow<'d, str>> {
        self.string().or_else(|| self.raw().ends_with(|last: char| last.is_ascii_digit()).then(|| self.raw().into()))
    }

    /// The JSON that a string holds.
    pub fn nested(self) -> Option<Document<'d>> {
        let text = self.raw().get(1..)?.trim_start().starts_with(['{', '[', '\\']).then(|| self.string())??;
        Document::parse(text).ok().filter(|nested| nested.roots().count() == 1)
    }

    fn children(self) -> impl Iterator<Item = Self> + Clone {
        siblings(self.document, self.index + 1, self.document.nodes[self.index as usize].next)
    }

    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.children().take(if self.is_array() { usize::MAX } else { 0 })
    }

    /// Each key as it is written, without its quotes, and its value.
    pub fn fields(self) -> impl Iterator<Item = (&'d str, Self)> {
        let mut children = self.children().take(if self.is_object() { usize::MAX } else { 0 });
        std::iter::from_fn(move || children.next().map(|key| &key.raw()[1..key.raw().len() - 1]).zip(children.next()))
    }

    pub fn has(self, key: &str) -> bool {
        self.fields().any(|(own, _)| own == key)
    }

    /// The first of these keys whose value is not null.
    pub fn get(self, keys: &[&str]) -> Option<Self> {
        self.fields().find(|(own, value)| keys.contains(own) && value.raw() != "null").map(|(_, value)| value)
    }

    /// The same as text, which is then no longer left over. It is empty if there is none.
    pub fn take_text(self, keys: &[&str]) -> Cow<'d, str> {
        self.get(keys).and_then(|value| value.text().inspect(|_| _ = value.take())).unwrap_or_default()
    }

    pub fn take(self) -> Self {
        self.document.taken[self.index as usize].set(true);
        self
    }

    pub fn is_taken(self) -> bool {
        self.document.taken[self.index as usize].get()
    }

    /// Appends what was not taken, as JSON, leaving out what `keep` turns down. Returns whether there was any.
    pub fn leftover(self, key: &'d str, keep: &mut dyn FnMut(&str, Self) -> bool, out: &mut String) -> bool {
        let start = out.len();
        if self.is_taken() || self.is_empty() || !keep(key, self) {
            return false;
        }
        let (open, close) = match self.raw().as_bytes()[0] {
            b'{' => ('{', '}'),
            b'[' => ('[', ']'),
            b't' | b'f' => return false,
            _ => {
                out.push_str(self.raw());
                return true;
            }
        };
        out.push(open);
        for (own, value) in self.fields().chain(self.items().map(|item| (key, item))) {
            let before = out.len();
            out.extend((before > start + 1).then_some(","));
            out.extend(self.is_object().then_some(["\"", own, "\":"]).into_iter().flatten());
            match value.leftover(own, keep, out) {
                true => {}
                false if self.is_object() && !value.is_taken() && may_be_data(own) => out.push_str("null"),
                false => out.truncate(before),
            }
        }
        out.push(close);
        out.truncate(if out.len() == start + 2 { start } else { out.len() });
        out.len() > start
    }
}
