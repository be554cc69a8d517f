//! A value that only its label gave away is removed wherever it stands again.

use std::ops::Range;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::follow::Followed;
use crate::hit::Hit;
use crate::rules::Rule;

const HEAD: usize = 4;
const LENGTHS: std::ops::RangeInclusive<usize> = 6..=200;
/// Past this many, the values so far are forgotten, so that memory stays flat.
const MOST_KNOWN: usize = 500_000;

/// A follower would also see through disguises, but it cannot grow as a stream goes by.
#[derive(Default)]
pub(super) struct Repeats<'r> {
    lengths: HashMap<[u8; HEAD], SmallVec<[u8; 8]>>,
    rules: HashMap<Box<[u8]>, &'r Rule>,
}

impl<'r> Repeats<'r> {
    /// Adds to `hits` the repeats within `range`, of their values and of earlier ones.
    pub fn add_to(&mut self, hits: &mut Vec<Hit<'r>>, text: &str, range: Range<usize>, is_json: bool) {
        hits.iter().filter(|hit| hit.is_keyed || hit.rule.needs_context()).for_each(|hit| self.learn(hit));
        if self.rules.is_empty() {
            return;
        }
        let (bytes, found) = (text.as_bytes(), hits.len());
        let (mut at, mut next, mut is_in_string) = (range.start, 0, false);
        while at < range.end {
            next += hits[next..found].iter().take_while(|hit| hit.range.end <= at).count();
            if let Some(hit) = hits[..found].get(next).filter(|hit| hit.range.start <= at) {
                at = hit.range.end;
            } else if !bytes[at].is_ascii_alphanumeric() && bytes[at].is_ascii() {
                is_in_string ^= bytes[at] == b'"';
                at += if is_json && bytes[at] == b'\\' { 2 } else { 1 };
            } else if let Some((end, rule)) = self.longest_at(&bytes[..range.end], at, is_json && !is_in_string) {
                hits.push(Hit { bare: (is_json && !is_in_string).then_some(0), ..Hit::new(text, at..end, rule) });
                at = end;
            } else {
                at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count();
            }
        }
        if hits.len() > found {
            hits.sort_by_key(|hit| hit.range.start);
        }
    }

    fn learn(&mut self, hit: &Hit<'r>) {
        let value = hit.value.as_bytes();
        if !LENGTHS.contains(&value.len())
            || self.rules.contains_key(value)
            || hit.value.contains(['"', '\\'])
            || !Followed::is_distinctive(&hit.value)
        {
            return;
        }
        if self.rules.len() == MOST_KNOWN {
            *self = Self::default();
        }
        self.rules.insert(value.into(), hit.rule);
        let lengths = self.lengths.entry(value.first_chunk().copied().unwrap_or_default()).or_default();
        if let Err(position) = lengths.binary_search_by(|known| (value.len() as u8).cmp(known)) {
            lengths.insert(position, value.len() as u8);
        }
    }

    /// A number of JSON counts only as a whole.
    fn longest_at(&self, bytes: &[u8], at: usize, is_number: bool) -> Option<(usize, &'r Rule)> {
        let goes_on = |at: usize| {
            bytes.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || is_number && b".-+".contains(byte))
        };
        let ends = self.lengths.get(bytes[at..].first_chunk()?)?.iter().map(|length| at + usize::from(*length));
        let is_one_number = |end: usize| !goes_on(at.wrapping_sub(1)) && !bytes[at..end].contains(&b',');
        let mut whole = ends.filter(|end| *end <= bytes.len() && !goes_on(*end) && (!is_number || is_one_number(*end)));
        whole.find_map(|end| Some((end, *self.rules.get(&bytes[at..end])?)))
    }
}
