//! Values that leave in pieces, over several messages or fields.

use std::ops::Range;

use smallvec::SmallVec;

use super::skeleton::Skeleton;
use super::{Follower, HEAD};
use crate::hit::{Disguises, Hit};

const FIRST_PIECE: usize = 3;
/// How many of the latest values that start alike are tried.
const MOST_CANDIDATES: usize = 16;
const MOST_OPEN: usize = 64;
/// With more numbers than this to follow, short ones in a log would add up to one of them by chance.
const CROWD: usize = 16;

/// The needles that can be split, by their first three symbols, in the order of their events.
#[derive(Default)]
pub(super) struct Index {
    starts: Vec<u32>,
    needles: Vec<u32>,
    is_crowded: bool,
}

fn bucket(symbols: &[u8]) -> usize {
    symbols.iter().take(FIRST_PIECE).fold(0, |bucket, symbol| bucket * 37 + usize::from(*symbol)) % 8192
}

impl Index {
    fn new(follower: &Follower) -> Self {
        let (mut entries, mut numbers) = (Vec::new(), 0);
        for (position, needle) in follower.needles.iter().enumerate() {
            let (kind, symbols) = (&follower.values[needle.value as usize].rule.kind, follower.symbols_of(needle));
            // Words and dates fall apart in any ordinary text.
            if symbols.len() >= HEAD
                && !kind.wordy
                && !kind.amount
                && kind.name != "date_of_birth"
                && kind.name != "ip_address"
            {
                entries.push((bucket(symbols) as u32, position as u32));
                numbers += usize::from(needle.encoding == Disguises::NONE && symbols.iter().all(u8::is_ascii_digit));
            }
        }
        entries.sort_unstable();
        let starts = (0..=8192).map(|bucket| entries.partition_point(|(own, _)| *own < bucket) as u32).collect();
        Self {
            starts,
            needles: entries.into_iter().map(|(_, needle)| needle).collect(),
            is_crowded: numbers > 3 * CROWD,
        }
    }
}

#[derive(Clone)]
struct Open {
    needle: u32,
    /// How many of its symbols have been seen, and the next one.
    seen: usize,
    next: u8,
    /// The last event in which it may go on.
    until: u32,
    pieces: SmallVec<[Range<u16>; 4]>,
}

/// Remembers the starts of values while a series of events is searched.
pub struct Splits<'f, 'r> {
    follower: &'f Follower<'r>,
    index: &'f Index,
    open: Vec<Open>,
    event: u32,
    count: u32,
    /// The pieces of each value that was put together. A report must mask these too.
    pub pieces: Vec<String>,
}

impl<'f, 'r> Splits<'f, 'r> {
    /// The most events from one piece to the next.
    pub const PATIENCE: u32 = 32;

    /// `None` if no value can be split.
    pub fn new(follower: &'f Follower<'r>) -> Option<Self> {
        let index = follower.split_index.get_or_init(|| Index::new(follower));
        (!index.needles.is_empty()).then_some(Self {
            follower,
            index,
            open: Vec::new(),
            event: 0,
            count: 0,
            pieces: Vec::new(),
        })
    }

    /// `position` is the event's place in the trace, and `count` the number of events before it in this series.
    pub fn start_event(&mut self, position: u32, count: u32) {
        (self.event, self.count) = (position, count);
        self.open.retain(|open| open.until >= count);
    }

    pub(super) fn read(&mut self, text: &str, skeleton: &Skeleton) -> Vec<Hit<'r>> {
        let (symbols, follower, mut hits) = (&skeleton.symbols, self.follower, Vec::new());
        let awaited = |open: &[Open]| open.iter().fold(0u64, |bits, open| bits | 1 << (open.next % 64));
        let mut next_symbols = awaited(&self.open);
        for first in (0..symbols.len()).filter(|first| skeleton.is_boundary(*first)) {
            let at = bucket(&symbols[first..]);
            let candidates = &self.index.needles[self.index.starts[at] as usize..self.index.starts[at + 1] as usize];
            if candidates.is_empty() && next_symbols & 1 << (symbols[first] % 64) == 0 {
                continue;
            }
            let has_entered =
                |needle: &u32| follower.values[follower.needles[*needle as usize].value as usize].since <= self.event;
            let latest = candidates[..candidates.partition_point(has_entered)].iter().rev().take(MOST_CANDIDATES);
            let mut longer: SmallVec<[(Open, Range<usize>); 2]> = SmallVec::new();
            for open in self.open.iter().filter(|open| open.next == symbols[first]) {
                longer.extend(self.extend(open.needle, open.seen, &open.pieces, text, skeleton, first));
            }
            for needle in latest {
                longer.extend(self.extend(*needle, 0, &[], text, skeleton, first));
            }
            for (open, range) in longer {
                let needle = &follower.needles[open.needle as usize];
                if open.seen < needle.symbols.len() {
                    self.open.retain(|earlier| (earlier.needle, earlier.seen) != (open.needle, open.seen));
                    self.open.drain(..usize::from(self.open.len() == MOST_OPEN));
                    self.open.push(open);
                    next_symbols = awaited(&self.open);
                    continue;
                }
                self.open.retain(|earlier| follower.needles[earlier.needle as usize].value != needle.value);
                let piece = |at: &Range<u16>| {
                    String::from_utf8_lossy(&follower.symbols_of(needle)[at.start.into()..at.end.into()]).into_owned()
                };
                self.pieces.extend(open.pieces.iter().map(piece));
                hits.push(Hit { disguises: Disguises::SPLIT | needle.encoding, ..follower.hit(needle.value, range) });
            }
        }
        hits
    }

    /// Takes the piece that starts at `first` as the next of a needle, if it is one.
    fn extend(
        &self,
        position: u32,
        seen: usize,
        pieces: &[Range<u16>],
        text: &str,
        skeleton: &Skeleton,
        first: usize,
    ) -> Option<(Open, Range<usize>)> {
        let needle = &self.follower.needles[position as usize];
        let symbols = self.follower.symbols_of(needle);
        let shared =
            symbols[seen..].iter().zip(&skeleton.symbols[first..]).take_while(|(own, found)| own == found).count();
        let shortest = if seen == 0 { FIRST_PIECE } else { 2.min(symbols.len() - seen) };
        let length = (shortest..=shared)
            .rev()
            .find(|length| skeleton.is_boundary(first + length))
            .filter(|length| *length < symbols.len())?;

        let followed = &self.follower.values[needle.value as usize];
        let is_number = symbols.iter().all(u8::is_ascii_digit);
        let is_doubtful = is_number && self.index.is_crowded;
        let range = skeleton.bytes(text, first..first + length);
        let is_as_written = is_number
            || followed.rule.kind.is_canary()
            || needle.encoding != Disguises::NONE
            || followed.value.contains(&text[range.clone()]);
        let joiners: &[u8] = if followed.rule.kind.is_canary() {
            b"_-"
        } else if is_number {
            b"-.:,"
        } else {
            b"-.@_"
        };
        let is_joined = |sign: &u8, beyond: &u8| {
            joiners.contains(sign) && if is_number { beyond.is_ascii_digit() } else { beyond.is_ascii_alphanumeric() }
        };
        let is_inside_a_word = matches!(&text.as_bytes()[..range.start], [.., beyond, sign] if is_joined(sign, beyond))
            || matches!(&text.as_bytes()[range.end..], [sign, beyond, ..] if is_joined(sign, beyond))
            || text[range.clone()].ends_with('@') && text[range.end..].starts_with(char::is_alphanumeric)
            || text[range.clone()].starts_with('@') && text[..range.start].ends_with(char::is_alphanumeric);
        if !is_as_written
            || is_inside_a_word
            || is_doubtful && seen == 0 && length < 5
            || (pieces.len() + 1) * 5 > symbols.len() * 2
        {
            return None;
        }
        let pieces = pieces.iter().cloned().chain([seen as u16..(seen + length) as u16]).collect();
        let until = self.count + if is_doubtful { 3 } else { Self::PATIENCE };
        Some((
            Open {
                needle: position,
                seen: seen + length,
                next: symbols.get(seen + length).copied().unwrap_or(0),
                until,
                pieces,
            },
            range,
        ))
    }
}
