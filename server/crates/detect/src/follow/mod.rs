//! Finds known values again, however they are written.
//!
//! Values are indexed by the first eight symbols of their skeleton and by their length, so the time to search a text
//! does not grow with their number.

mod skeleton;
mod splits;

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashMap;
use smallvec::SmallVec;

pub(crate) use skeleton::lookalike;
pub use splits::Splits;

use crate::decode::is_invisible;
use crate::detector::{Findings, Pass, Profile};
use crate::find::Label;
use crate::hit::{Disguises, Hit};
use crate::lexicon::LEXICON;
use crate::rules::{DECLARED, Rule};
use crate::spelling::{encodings, hash_of, respellings};
use skeleton::{FOLDED, Skeleton, rotated};

const HEAD: usize = 8;
/// A longer value is known by its start.
const LONGEST: usize = 4096;
/// From this length on, a value counts even inside a word.
const UNMISTAKABLE: usize = 16;
/// The first so many values are also known in other spellings, and the first few inside words and in broken encodings.
const MOST_RESPELLED: usize = 20_000;
const MOST_ENCODED: usize = 500;
const NO_NEEDLE: u32 = u32::MAX;

pub struct Followed<'r> {
    pub value: Box<str>,
    pub rule: &'r Rule,
    /// The position of the event that brought it.
    pub since: u32,
}

impl<'r> Followed<'r> {
    /// A value that someone planted, or that must be found whatever it looks like.
    pub fn canary(value: &str) -> Self {
        Self { value: value.into(), rule: &DECLARED, since: 0 }
    }

    /// Whether it would not turn up by chance, as "May" or "720" would.
    pub fn is_distinctive(value: &str) -> bool {
        let count = value.chars().filter(|character| character.is_alphanumeric()).map(char::len_utf8).sum::<usize>();
        let is_one_word = value.chars().all(char::is_alphabetic);
        if is_one_word { count > 11 || count >= 4 && !LEXICON.is_common(value) } else { count >= 5 }
    }
}

/// One spelling of a value.
struct Needle {
    symbols: Range<u32>,
    value: u32,
    /// Another needle that differs only by leetspeak.
    next: u32,
    encoding: Disguises,
}

#[derive(Default)]
pub struct Follower<'r> {
    pub values: Vec<Followed<'r>>,
    needles: Vec<Needle>,
    symbols: Vec<u8>,
    /// The heads of all needles, and of those that are also looked for in the middle of a word.
    filter: Filter,
    inside_words: Filter,
    most_inside_words: usize,
    /// The lengths of the needles that start so, the longest first.
    lengths: HashMap<u64, SmallVec<[u16; 4]>>,
    by_hash: HashMap<u64, u32>,
    shortest: usize,
    /// Canaries too short to know by their skeleton, which count wherever they stand as they are.
    verbatim: Option<(AhoCorasick, Vec<u32>)>,
    has_canaries: bool,
    split_index: std::sync::OnceLock<splits::Index>,
}

/// A Bloom filter of heads, which answers most questions without a map.
#[derive(Default)]
struct Filter(Vec<u64>);

impl Filter {
    fn new(values: usize) -> Self {
        Self(vec![0; (values / 4).next_power_of_two().clamp(1 << 10, 1 << 18)])
    }

    #[inline]
    fn place(&self, head: u64) -> (usize, u64) {
        let mixed = (head ^ head >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        (
            (mixed >> 28) as usize & self.0.len().wrapping_sub(1),
            1 << (mixed >> 58) | 1 << (mixed >> 52 & 63) | 1 << (mixed >> 46 & 63),
        )
    }

    fn add(&mut self, head: u64) {
        let (word, bits) = self.place(head);
        self.0[word] |= bits;
    }

    #[inline]
    fn may_have(&self, head: u64) -> bool {
        let (word, bits) = self.place(head);
        self.0.get(word).is_some_and(|word| word & bits == bits)
    }
}

/// How a text is read.
#[derive(Clone, Copy)]
struct Reading {
    is_rotated: bool,
    is_reversed: bool,
}

impl<'r> Follower<'r> {
    pub fn new(values: Vec<Followed<'r>>) -> Self {
        Self::build(values, true)
    }

    /// One that knows no other spelling of a value, and is quicker to make.
    pub fn plain(values: Vec<Followed<'r>>) -> Self {
        Self::build(values, false)
    }

    fn build(values: Vec<Followed<'r>>, respells: bool) -> Self {
        let most_inside_words = values.iter().take_while(|value| value.rule.is_declared()).count() + MOST_ENCODED;
        let (filter, inside_words) = (Filter::new(values.len()), Filter::new(most_inside_words));
        let mut follower = Self { filter, inside_words, most_inside_words, shortest: usize::MAX, ..Self::default() };
        follower.by_hash.reserve(values.len());
        let mut short = Vec::new();
        for (position, Followed { value, rule, .. }) in values.iter().enumerate() {
            let length = follower.add(value, position, Disguises::NONE);
            follower.has_canaries |= rule.kind.is_canary();
            short.extend((length < HEAD && rule.kind.is_canary() && !value.is_empty()).then_some(position as u32));
            if respells && position < MOST_RESPELLED {
                let spellings =
                    respellings(value, &rule.kind).into_iter().filter(|spelling| Followed::is_distinctive(spelling));
                spellings.for_each(|spelling| _ = follower.add(&spelling, position, Disguises::NONE));
            }
            if respells && position < MOST_ENCODED && value.len() >= 6 {
                encodings(value)
                    .iter()
                    .for_each(|(spelling, encoding)| _ = follower.add(spelling, position, *encoding));
            }
        }
        if !short.is_empty() {
            let mut builder = AhoCorasick::builder();
            builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
            follower.verbatim =
                builder.build(short.iter().map(|at| &*values[*at as usize].value)).ok().map(|matcher| (matcher, short));
        }
        Self { values, ..follower }
    }

    /// Searches for these values alone, also in JSON and under encodings.
    pub fn find(&self, text: &str) -> Findings<'r> {
        Pass { detector: None, follower: Some(self), profile: Profile::Prose, header: "", depth: 0 }.search(
            text,
            Label::default(),
            &mut None,
        )
    }

    /// The position of each value that stands in a JSON text, also within another value.
    pub fn every_value_in(&self, json: &str) -> Vec<u32> {
        let (plain, mut hits) = (crate::json::unescape(json), Vec::new());
        search(plain.as_ref().map_or(json, |plain| &plain.text), Some(self), None, &mut hits);
        let spelled_alike = |hit: &Hit| self.twins(hit.followed.unwrap_or_default());
        hits.iter().filter(|hit| !hit.disguises.hides()).flat_map(spelled_alike).collect()
    }

    /// A value, and the others that have its skeleton.
    fn twins(&self, position: u32) -> Vec<u32> {
        let symbols = Skeleton::of(&self.values[position as usize].value).symbols;
        let twins = self.alike(&symbols).filter(|needle| self.symbols_of(needle) == symbols);
        twins.map(|needle| needle.value).chain([position]).collect()
    }

    /// The needles that these symbols are, or are in leetspeak.
    fn alike(&self, symbols: &[u8]) -> impl Iterator<Item = &Needle> + Clone + use<'_> {
        let key: SmallVec<[u8; 64]> = symbols.iter().map(|symbol| FOLDED[0][*symbol as usize]).collect();
        let first = self.by_hash.get(&hash_of(&key)).map(|first| &self.needles[*first as usize]);
        std::iter::successors(first, |needle| self.needles.get(needle.next as usize))
    }

    pub(crate) fn has_canaries(&self) -> bool {
        self.has_canaries
    }

    /// Returns the length of its skeleton.
    fn add(&mut self, spelling: &str, value: usize, encoding: Disguises) -> usize {
        let mut symbols = Skeleton::of(spelling).symbols;
        symbols.truncate(LONGEST);
        let (start, length) = (self.symbols.len() as u32, symbols.len());
        if length < 2 {
            return length;
        }
        self.symbols.extend(&symbols);
        symbols.iter_mut().for_each(|symbol| *symbol = FOLDED[0][*symbol as usize]);
        let head = head_of(&symbols);
        self.filter.add(head);
        if value < self.most_inside_words {
            self.inside_words.add(head);
        }
        if length >= HEAD {
            let lengths = self.lengths.entry(head).or_default();
            if let Err(at) = lengths.binary_search_by(|known| (length as u16).cmp(known)) {
                lengths.insert(at, length as u16);
            }
        }
        let next = self.by_hash.insert(hash_of(&symbols), self.needles.len() as u32).unwrap_or(NO_NEEDLE);
        self.needles.push(Needle { symbols: start..start + length as u32, value: value as u32, next, encoding });
        self.shortest = self.shortest.min(length);
        length
    }

    fn symbols_of(&self, needle: &Needle) -> &[u8] {
        &self.symbols[needle.symbols.start as usize..needle.symbols.end as usize]
    }

    fn search(&self, text: &str, skeleton: &Skeleton, hits: &mut Vec<Hit<'r>>) {
        let symbols = &skeleton.symbols;
        let starts = skeleton.word_starts();
        for (is_rotated, table) in [false, true].into_iter().zip(&FOLDED).filter(|_| symbols.len() >= HEAD) {
            let folded: Vec<u8> = symbols.iter().map(|symbol| table[*symbol as usize]).collect();
            let head = |first: usize| folded.get(first..)?.first_chunk().copied();
            for boundary in starts.iter().map(|start| *start as usize) {
                if head(boundary).is_some_and(|head| self.filter.may_have(u64::from_be_bytes(head))) {
                    self.try_lengths(
                        text,
                        skeleton,
                        &folded,
                        boundary,
                        Reading { is_rotated, is_reversed: false },
                        hits,
                    );
                }
                if head(boundary.wrapping_sub(HEAD)).is_some_and(|head| self.filter.may_have(u64::from_le_bytes(head)))
                {
                    self.try_lengths(
                        text,
                        skeleton,
                        &folded,
                        boundary - HEAD,
                        Reading { is_rotated, is_reversed: true },
                        hits,
                    );
                }
            }
            for (first, head) in folded.array_windows().enumerate().filter(|_| !is_rotated) {
                if self.inside_words.may_have(u64::from_be_bytes(*head)) && !skeleton.is_boundary(first) {
                    self.try_lengths(text, skeleton, &folded, first, Reading { is_rotated, is_reversed: false }, hits);
                }
            }
        }
        // A short value counts only as whole words.
        for (word, first) in starts.iter().map(|first| *first as usize).enumerate().filter(|_| self.shortest < HEAD) {
            for end in starts[word + 1..].iter().map(|end| *end as usize).take_while(|end| end - first < HEAD) {
                let head = symbols[first..end]
                    .iter()
                    .fold(0, |head, symbol| head << 8 | u64::from(FOLDED[0][*symbol as usize]));
                if end - first >= self.shortest && self.filter.may_have(head) {
                    hits.extend(self.confirm(
                        text,
                        skeleton,
                        first..end,
                        Reading { is_rotated: false, is_reversed: false },
                    ));
                }
            }
        }
    }

    /// Tries each needle that starts as the head at `first` does. Read backwards, it starts at the head's end.
    #[cold]
    fn try_lengths(
        &self,
        text: &str,
        skeleton: &Skeleton,
        folded: &[u8],
        first: usize,
        reading: Reading,
        hits: &mut Vec<Hit<'r>>,
    ) {
        let head = head_of(&folded[first..]);
        let lengths = self.lengths.get(&if reading.is_reversed { head.swap_bytes() } else { head });
        for length in lengths.into_iter().flatten().map(|length| usize::from(*length)) {
            let span = if reading.is_reversed {
                (first + HEAD).wrapping_sub(length)..first + HEAD
            } else {
                first..first + length
            };
            let may_count = || {
                length >= UNMISTAKABLE
                    || self.has_canaries
                    || is_whole_digits(&skeleton.symbols, &span)
                    || skeleton.is_boundary(span.start) && skeleton.is_boundary(span.end)
            };
            if folded
                .get(span.clone())
                .is_some_and(|own| may_count() && (reading.is_reversed || self.by_hash.contains_key(&hash_of(own))))
            {
                hits.extend(self.confirm(text, skeleton, span, reading));
            }
        }
    }

    fn confirm(&self, text: &str, skeleton: &Skeleton, span: Range<usize>, reading: Reading) -> Option<Hit<'r>> {
        let turn = |symbol: &u8| if reading.is_rotated { rotated(*symbol) } else { *symbol };
        let mut seen: SmallVec<[u8; 64]> = skeleton.symbols[span.clone()].iter().map(turn).collect();
        if reading.is_reversed {
            seen.reverse();
        }
        let mut chain = self.alike(&seen);
        // Leetspeak puts digits for letters. The other way round is another value.
        let is_leet = |needle: &&Needle| {
            let needle = self.symbols_of(needle);
            let stands_for = |(own, seen): (&u8, &u8)| {
                own == seen || own.is_ascii_lowercase() || matches!((own, seen), (b'0', b'o') | (b'1', b'l' | b'i'))
            };
            let letters = seen.iter().filter(|symbol| symbol.is_ascii_lowercase()).count();
            needle.iter().zip(&seen).all(stands_for)
                && if needle.iter().all(u8::is_ascii_digit) { letters * 3 <= seen.len() } else { letters > 0 }
        };
        let exact =
            chain.clone().filter(|needle| self.symbols_of(needle) == &seen[..]).min_by_key(|needle| needle.value);
        let needle = exact.or_else(|| chain.find(is_leet))?;
        let Followed { value, rule, .. } = &self.values[needle.value as usize];

        let mut range = skeleton.bytes(text, span.clone());
        let is_number = !rule.kind.is_canary() && self.symbols_of(needle).iter().all(u8::is_ascii_digit);
        let is_apart = skeleton.is_boundary(span.start) && skeleton.is_boundary(span.end);
        let core = value.trim_matches(|character: char| !character.is_alphanumeric());
        let is_verbatim = text[range.clone()].eq_ignore_ascii_case(core);
        let counts = match is_number {
            true => {
                (is_apart || (is_verbatim || range.len() == span.len()) && is_whole_digits(&skeleton.symbols, &span))
                    && !reading.is_rotated
                    && (span.len() > HEAD || !reading.is_reversed && is_whole_number(text, &range, is_verbatim))
            }
            false if rule.kind.is_canary() => is_apart || is_verbatim || span.len() >= 12,
            false => {
                is_apart
                    || span.len() >= UNMISTAKABLE
                        && (!value.ends_with(|last: char| last.is_ascii_digit()) || skeleton.is_boundary(span.end))
            }
        };
        if !counts {
            return None;
        }
        let disguises = match needle.encoding {
            Disguises::NONE => {
                respelling(&text[range.clone()], core, reading.is_rotated || reading.is_reversed)
                    | Disguises::LEETSPEAK.when(exact.is_none())
                    | Disguises::ROT13.when(reading.is_rotated)
                    | Disguises::REVERSED.when(reading.is_reversed)
            }
            encoding => encoding,
        };
        let (opening, closing) = value.split_once(core).unwrap_or_default();
        range.start -= if text[..range.start].ends_with(opening) { opening.len() } else { 0 };
        range.end += if text[range.end..].starts_with(closing) { closing.len() } else { 0 };
        Some(Hit { disguises, ..self.hit(needle.value, range) })
    }

    fn hit(&self, position: u32, range: Range<usize>) -> Hit<'r> {
        let Followed { value, rule, .. } = &self.values[position as usize];
        Hit { range, followed: Some(position), ..Hit::new(value, 0..value.len(), rule) }
    }
}

pub(crate) fn search<'r>(
    text: &str,
    follower: Option<&Follower<'r>>,
    splits: Option<&mut Splits<'_, 'r>>,
    hits: &mut Vec<Hit<'r>>,
) {
    if let Some(follower @ Follower { verbatim: Some((matcher, positions)), .. }) = follower {
        hits.extend(matcher.find_iter(text).map(|found| {
            let hit = follower.hit(positions[found.pattern()], found.range());
            Hit { disguises: Disguises::CASE.when(*hit.value != text[found.range()]), ..hit }
        }));
    }
    let follower = follower.filter(|follower| text.len() >= follower.shortest);
    if follower.is_some() || splits.is_some() {
        let skeleton = Skeleton::of(text);
        follower.inspect(|follower| follower.search(text, &skeleton, hits));
        hits.extend(splits.into_iter().flat_map(|splits| splits.read(text, &skeleton)));
    }
}

fn head_of(symbols: &[u8]) -> u64 {
    symbols.iter().take(HEAD).fold(0, |head, symbol| head << 8 | u64::from(*symbol))
}

/// Whether it is a long number with no more digits beside it, as in `id412683057`.
fn is_whole_digits(symbols: &[u8], span: &Range<usize>) -> bool {
    let is_digit = |at: usize| symbols.get(at).is_some_and(u8::is_ascii_digit);
    span.len() > HEAD && span.clone().all(is_digit) && !is_digit(span.start.wrapping_sub(1)) && !is_digit(span.end)
}

/// A short number is the same only if its separators mean the same: 85,000 is not 850.00, 8:50:00 or 85,000,000.
fn is_whole_number(text: &str, range: &Range<usize>, is_verbatim: bool) -> bool {
    let (found, bytes) = (&text[range.clone()], text.as_bytes());
    let is_grouped =
        found.split([',', '.', ' ']).skip(1).all(|group| group.len() == 3) && !found.contains([':', '-', '/']);
    let is_date = found.len() == 10 && found.contains(['-', '/']);
    let goes_on = matches!(bytes[..range.start], [.., b'0'..=b'9', b',' | b'.' | b'-'])
        || matches!(bytes[range.end..], [b',' | b'-', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..]);
    (is_verbatim || is_grouped || is_date || found.split(' ').all(|part| part.len() == 1)) && !goes_on
}

/// How `found` differs from `value`, which has the same skeleton.
fn respelling(found: &str, value: &str, is_scrambled: bool) -> Disguises {
    if found == value {
        return Disguises::NONE;
    }
    let mut disguises = Disguises::NONE;
    for character in found.chars().filter(|character| !character.is_ascii() && !value.contains(*character)) {
        disguises |= match character {
            _ if is_invisible(character) => Disguises::ZERO_WIDTH,
            '\u{FF00}'.. | '\u{24B6}'..='\u{24E9}' => Disguises::FULL_WIDTH,
            _ => Disguises::HOMOGLYPHS.when(character.is_alphabetic() && !value.to_uppercase().contains(character)),
        };
    }
    let count = |text: &str, test: fn(&char) -> bool| text.chars().filter(test).count();
    let differs = |test: fn(&char) -> bool| count(found, test) != count(value, test);
    let is_plain = disguises == Disguises::NONE && !is_scrambled;
    let is_respaced = differs(|character| character.is_whitespace()) || differs(char::is_ascii_punctuation);
    disguises
        | Disguises::CASE.when(is_plain && differs(|character| character.is_uppercase()))
        | Disguises::SPACING.when(is_plain && is_respaced)
}
