//! Values that leave in pieces, over several messages or fields.

use std::ops::Range;

use smallvec::SmallVec;

use super::skeleton::Skeleton;
use super::{Follower, HEAD};
use crate::hit::{Disguises, Hit};
use crate::lanes::load;

/// How many of the latest values that start alike are tried.
const MOST_CANDIDATES: usize = 16;
const MOST_OPEN: usize = 64;
/// With more numbers than this to follow, short ones in a log would add up to one of them by chance.
const CROWD: usize = 16;

/// How many of the latest spellings a tracker starts with, beside the canaries.
const MOST_RECALLED: usize = 4096;
const BUCKETS: usize = 1 << 16;

/// A needle that can be split.
#[derive(Clone, Copy)]
struct Candidate {
    head: u64,
    needle: u32,
    since: u32,
}

/// The candidates in the order of their events, canaries first.
#[derive(Default)]
pub(super) struct Index {
    candidates: Vec<Candidate>,
    canaries: usize,
    is_crowded: bool,
    /// The fewest symbols of a first piece. Among thousands of values, any short word starts one.
    first_piece: usize,
}

fn head_at(symbols: &[u8], at: usize) -> u64 {
    u128::from_le_bytes(load(symbols, at)) as u64
}

impl Index {
    fn new(follower: &Follower) -> Self {
        let (mut index, mut numbers) = (Self::default(), 0);
        for (needle, own) in (0..).zip(&follower.needles) {
            let (followed, symbols) = (&follower.values[own.value as usize], follower.symbols_of(own));
            let kind = &followed.rule.kind;
            // Words and dates fall apart in any ordinary text.
            if symbols.len() >= HEAD
                && !kind.wordy
                && !kind.amount
                && kind.name != "date_of_birth"
                && kind.name != "ip_address"
            {
                index.candidates.push(Candidate { head: head_at(symbols, 0), needle, since: followed.since });
                index.canaries += usize::from(followed.rule.is_declared());
                numbers += usize::from(own.encoding == Disguises::NONE && symbols.iter().all(u8::is_ascii_digit));
            }
        }
        Self {
            is_crowded: numbers > 3 * CROWD,
            first_piece: if index.candidates.len() > MOST_RECALLED { 5 } else { 3 },
            ..index
        }
    }

    fn bucket(&self, head: u64) -> usize {
        ((head << (64 - 8 * self.first_piece)).swap_bytes().wrapping_mul(0x9E37_79B9_7F4A_7C15)
            >> (64 - BUCKETS.ilog2())) as usize
    }
}

#[derive(Clone)]
struct Open {
    needle: u32,
    /// How many of its symbols have been seen, the next eight, and which bytes of those are there.
    seen: usize,
    next: u64,
    awaited: u64,
    /// The last event in which it may go on.
    until: u32,
    pieces: SmallVec<[Range<u16>; 4]>,
}

/// Remembers the starts of values while a series of events is searched.
pub struct Splits<'f, 'r> {
    follower: &'f Follower<'r>,
    index: &'f Index,
    /// The candidates that have come in so far, each with one past the position of the one before it in its bucket.
    known: Vec<(Candidate, u32)>,
    latest: Vec<u32>,
    admitted: usize,
    open: Vec<Open>,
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
        (!index.candidates.is_empty()).then(|| Self {
            follower,
            index,
            known: Vec::new(),
            latest: vec![0; BUCKETS],
            admitted: 0,
            open: Vec::new(),

            count: 0,
            pieces: Vec::new(),
        })
    }

    /// `position` is the event's place in the trace, and `count` the number of events before it in this series.
    pub fn start_event(&mut self, position: u32, count: u32) {
        self.count = count;
        self.open.retain(|open| open.until >= count);
        let Index { candidates, canaries, .. } = self.index;
        if candidates.get(self.admitted).is_some_and(|next| next.since <= position) {
            let is_near = candidates.get(self.admitted + 32).is_none_or(|later| later.since > position);
            let ahead = &candidates
                [self.admitted..if is_near { candidates.len().min(self.admitted + 32) } else { candidates.len() }];
            let end = self.admitted + ahead.partition_point(|candidate| candidate.since <= position);
            for at in (self.admitted..*canaries)
                .chain(self.admitted.max(*canaries).max(end.saturating_sub(MOST_RECALLED))..end)
            {
                let latest = &mut self.latest[self.index.bucket(candidates[at].head)];
                self.known.push((candidates[at], *latest));
                *latest = self.known.len() as u32;
            }
            self.admitted = end;
        }
    }

    pub(super) fn read(&mut self, text: &str, skeleton: &Skeleton) -> Vec<Hit<'r>> {
        let (symbols, follower, mut hits) = (&skeleton.symbols, self.follower, Vec::new());
        let awaited = |open: &[Open]| open.iter().fold(0u64, |bits, open| bits | 1 << (open.next as u8 % 64));
        let mut next_symbols = awaited(&self.open);
        let starts = &skeleton.word_starts();
        for (&first, &end) in starts.iter().zip(&starts[1..]) {
            let (first, head) = (first as usize, head_at(symbols, first as usize));
            let newest = self.latest[self.index.bucket(head)];
            if newest == 0 && next_symbols & 1 << (symbols[first] % 64) == 0 {
                continue;
            }
            // A piece ends where a word does.
            let whole_word = u64::MAX >> (64 - 8 * (end as usize - first).clamp(self.index.first_piece, HEAD));
            let link = |position: u32| self.known.get(position.wrapping_sub(1) as usize);
            let alike = std::iter::successors(link(newest), |(_, earlier)| link(*earlier)).take(MOST_CANDIDATES);
            let latest = alike.filter(|(own, _)| (own.head ^ head) & whole_word == 0).map(|(own, _)| &own.needle);
            let mut longer: SmallVec<[(Open, Range<usize>); 2]> = SmallVec::new();
            for open in self.open.iter().filter(|open| (open.next ^ head) & open.awaited == 0) {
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
        let shortest = if seen == 0 { self.index.first_piece } else { 2.min(symbols.len() - seen) };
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
        let pieces = pieces.iter().cloned().chain(std::iter::once(seen as u16..(seen + length) as u16)).collect();
        let until = self.count + if is_doubtful { 3 } else { Self::PATIENCE };
        Some((
            Open {
                needle: position,
                seen: seen + length,
                next: head_at(symbols, seen + length),
                awaited: if symbols.len() - seen - length >= HEAD { 0xFFFF } else { 0xFF },
                until,
                pieces,
            },
            range,
        ))
    }
}
