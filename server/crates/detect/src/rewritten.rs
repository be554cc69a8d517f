//! A decoded text that can say where each part of it came from.

use std::ops::Range;

use crate::hit::Disguises;

struct Edit {
    new: Range<u32>,
    old: Range<u32>,
    disguise: Disguises,
}

pub struct Rewritten {
    pub text: String,
    edits: Vec<Edit>,
    /// Where the text starts in its source, and how far the source has been copied.
    start: usize,
    copied: usize,
}

impl Rewritten {
    pub(crate) fn new(start: usize, capacity: usize) -> Self {
        Self { text: String::with_capacity(capacity), edits: Vec::new(), start, copied: start }
    }

    pub(crate) fn copy_to(&mut self, source: &str, end: usize) {
        self.text.push_str(&source[self.copied..end]);
        self.copied = end;
    }

    pub(crate) fn replace(&mut self, source: &str, old: Range<usize>, new: Option<char>, disguise: Disguises) {
        self.copy_to(source, old.start);
        let start = self.text.len() as u32;
        self.text.extend(new);
        self.edits.push(Edit { new: start..self.text.len() as u32, old: old.start as u32..old.end as u32, disguise });
        self.copied = old.end;
    }

    /// The part of the source that became `range`.
    pub fn origin(&self, range: &Range<usize>) -> Range<usize> {
        let source_of = |at: usize, passed: usize| match passed.checked_sub(1).map(|last| &self.edits[last]) {
            Some(edit) => edit.old.end as usize + at.saturating_sub(edit.new.end as usize),
            None => self.start + at,
        };
        let before_start = self.edits.partition_point(|edit| edit.new.end as usize <= range.start);
        let before_end = self.edits.partition_point(|edit| (edit.new.start as usize) < range.end);
        source_of(range.start, before_start)..source_of(range.end, before_end)
    }

    /// Where a position of the source is in the text.
    pub fn position(&self, at: usize) -> usize {
        match self.edits[..self.edits.partition_point(|edit| edit.old.end as usize <= at)].last() {
            Some(edit) => edit.new.end as usize + at - edit.old.end as usize,
            None => at.saturating_sub(self.start),
        }
        .min(self.text.len())
    }

    /// The disguises that were undone within `range`, or `None` if nothing changed in or near it.
    pub(crate) fn undone(&self, range: &Range<usize>) -> Option<Disguises> {
        const NEAR: usize = 4;
        let first = self.edits.partition_point(|edit| edit.new.end as usize + NEAR < range.start);
        let near = self.edits[first..].iter().take_while(|edit| edit.new.start as usize <= range.end + NEAR);
        let is_inside = |edit: &Edit| edit.new.end as usize > range.start && (edit.new.start as usize) < range.end;
        near.map(|edit| edit.disguise.when(is_inside(edit))).reduce(|all, one| all | one)
    }
}
