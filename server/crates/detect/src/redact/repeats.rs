//! A value that only its label gave away is removed wherever it stands again.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::follow::Followed;
use crate::hit::Hit;
use crate::rules::Rule;

const HEAD: usize = 4;
const HITS_A_PART: usize = 256;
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
        // At a hit it is known whether a string is open, so the search can start anew there, on another core.
        let first = hits.partition_point(|hit| hit.range.end <= range.start);
        let is_clear =
            |at: &usize| hits[*at - 1].range.end <= hits[*at].range.start && hits[*at].range.start < range.end;
        let starts = (first..hits.len()).step_by(HITS_A_PART).skip(1).filter(is_clear);
        let starts = starts.map(|at| (at, hits[at].range.start, hits[at].bare != Some(0)));
        let starts: Vec<_> = [(first, range.start, false)].into_iter().chain(starts).collect();
        let search = |part: usize| {
            let (first, start, is_in_string) = starts[part];
            let end = starts.get(part + 1).map_or(range.end, |(_, next, _)| *next);
            self.search(&text[..range.end], start..end, &hits[first..], is_json.then_some(is_in_string))
        };
        let repeats: Vec<_> = if starts.len() == 1 {
            search(0)
        } else {
            (0..starts.len()).into_par_iter().flat_map_iter(search).collect()
        };
        if !repeats.is_empty() {
            hits.extend(repeats);
            hits.sort_by_key(|hit| hit.range.start);
        }
    }

    /// The repeats that start in `part`, outside `hits`. In JSON, `is_in_string` tells how the part starts.
    fn search(&self, text: &str, part: Range<usize>, hits: &[Hit], is_in_string: Option<bool>) -> Vec<Hit<'r>> {
        let (bytes, is_json, mut repeats) = (text.as_bytes(), is_in_string.is_some(), Vec::new());
        let (mut at, mut next, mut is_in_string) = (part.start, 0, is_in_string.unwrap_or(false));
        while at < part.end {
            next += hits[next..].iter().take_while(|hit| hit.range.end <= at).count();
            if let Some(hit) = hits.get(next).filter(|hit| hit.range.start <= at) {
                at = hit.range.end;
            } else if !bytes[at].is_ascii_alphanumeric() && bytes[at].is_ascii() {
                is_in_string ^= bytes[at] == b'"';
                at += if is_json && bytes[at] == b'\\' { 2 } else { 1 };
            } else if let Some((end, rule)) = self.longest_at(bytes, at, is_json && !is_in_string) {
                repeats.push(Hit { bare: (is_json && !is_in_string).then_some(0), ..Hit::new(text, at..end, rule) });
                at = end;
            } else {
                at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).count();
            }
        }
        repeats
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
