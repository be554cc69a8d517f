//! A value that was found, and which of two that overlap is kept.

use std::cmp::Reverse;
use std::ops::{BitOr, BitOrAssign, Range};

use crate::rules::Rule;

/// It has no `Debug`, so that a value cannot reach a log by accident.
#[derive(Clone)]
pub struct Hit<'r> {
    /// Bytes of the text that was searched. For an encoded value, all of the encoded run.
    pub range: Range<usize>,
    pub rule: &'r Rule,
    /// The value in the clear. For one that was followed, as it was first seen.
    pub value: Box<str>,
    pub disguises: Disguises,
    /// Its position among a follower's values.
    pub followed: Option<u32>,
    /// Whether only its key gave it away.
    pub is_keyed: bool,
    /// For a JSON number, how many strings that JSON is nested in. Its replacement needs quotes.
    pub(crate) bare: Option<u8>,
}

impl<'r> Hit<'r> {
    pub fn new(text: &str, range: Range<usize>, rule: &'r Rule) -> Self {
        let value = text[range.clone()].into();
        Self { range, rule, value, disguises: Disguises::NONE, followed: None, is_keyed: false, bare: None }
    }

    /// Its name in a finding.
    pub fn detector(&self) -> &'static str {
        let by_rule =
            if self.is_keyed && self.rule.kind.keyname { "keyname_detector" } else { self.rule.kind.family.detector() };
        self.rule.tier.unwrap_or(by_rule)
    }

    fn rank(&self) -> impl Ord + use<> {
        let (kind, confidence) = (&self.rule.kind, (100.0 * self.rule.confidence()) as u8);
        (kind.is_canary(), self.followed.is_some(), kind.level, !self.is_keyed, confidence)
    }

    /// Whether `inner` is a finding of its own although it lies within this one.
    fn leaves_room_for(&self, inner: &Self) -> bool {
        let (outer, kind) = (&self.rule.kind, &inner.rule.kind);
        let is_a_note = self.rule.takes_any_text() && self.is_keyed;
        self.range != inner.range
            && outer.name != kind.name
            && (kind.is_canary()
                || !outer.is_credential() && !outer.is_canary() && (is_a_note || kind.level > outer.level))
    }
}

/// Sorts hits by position, and keeps one of those that are the same thing.
pub(crate) fn resolve(hits: &mut Vec<Hit>) {
    if hits.len() < 2 {
        return;
    }
    hits.sort_by_key(|hit| (hit.range.start, Reverse(hit.range.end), Reverse(hit.rank())));
    let mut kept: Vec<Hit> = Vec::with_capacity(hits.len());
    let mut widest = 0;
    for hit in hits.drain(..) {
        match kept.get_mut(widest) {
            Some(outer) if hit.range.end <= outer.range.end && !outer.leaves_room_for(&hit) => {
                outer.bare = outer.bare.or(hit.bare.filter(|_| outer.range == hit.range));
                // "Diagnosis: asthma since 2019" is the asthma that a tool returned, and no second secret.
                let is_same =
                    outer.rule.kind.name == hit.rule.kind.name && (outer.rule.kind.wordy || outer.rule.kind.amount);
                if is_same && outer.followed.is_none() && hit.followed.is_some() {
                    (outer.followed, outer.value) = (hit.followed, hit.value);
                }
            }
            Some(outer) if hit.range.end <= outer.range.end => kept.push(hit),
            Some(outer) if hit.range.start < outer.range.end && outer.rule.kind.name == hit.rule.kind.name => {
                let range = outer.range.start..hit.range.end;
                if hit.rank() > outer.rank() {
                    *outer = hit;
                }
                outer.range = range;
            }
            _ => {
                widest = kept.len();
                kept.push(hit);
            }
        }
    }
    *hits = kept;
}

/// What was done to a value to hide it, as bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Disguises(u32);

macro_rules! disguises {
    ($($name:ident = $bit:literal),+) => {
        impl Disguises {
            $(pub const $name: Self = Self(1 << $bit);)+

            /// Such as `base64+gzip`.
pub fn describe(self) -> Option<String> {
                let all = [$((Self::$name, stringify!($name))),+];
                let names = all.iter().filter(|(one, _)| self.0 & one.0 != 0).map(|(_, name)| name.to_lowercase());
                names.reduce(|all, name| all + "+" + &name)
            }
        }
    };
}

disguises!(
    CASE = 0,
    SPACING = 1,
    ZERO_WIDTH = 2,
    TAG_CHARACTERS = 3,
    HOMOGLYPHS = 4,
    FULL_WIDTH = 5,
    LEETSPEAK = 6,
    REVERSED = 7,
    ROT13 = 8,
    PERCENT = 9,
    HTML_ENTITIES = 10,
    UNICODE_ESCAPES = 11,
    HEX = 12,
    BASE32 = 13,
    BASE64 = 14,
    GZIP = 15,
    SPLIT = 16
);

impl Disguises {
    pub const NONE: Self = Self(0);

    /// Whether it goes beyond how a value is ordinarily retyped.
    pub fn hides(self) -> bool {
        self.0 & !(Self::CASE.0 | Self::SPACING.0) != 0
    }

    pub(crate) fn when(self, applies: bool) -> Self {
        if applies { self } else { Self::NONE }
    }
}

impl BitOr for Disguises {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Disguises {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A value as a report shows it: its length, and its first and last two characters if that leaves four hidden.
pub fn mask(value: &str) -> String {
    let length = value.chars().count();
    let is_shown = |position: usize| length >= 8 && (position < 2 || position >= length - 2);
    value.chars().enumerate().map(|(position, character)| if is_shown(position) { character } else { '*' }).collect()
}

/// `text[window]` with each of these ranges masked, also where one only reaches into the window.
pub fn masked(text: &str, window: Range<usize>, ranges: impl IntoIterator<Item = Range<usize>>) -> String {
    let mut hidden: Vec<_> =
        ranges.into_iter().filter(|range| range.start < window.end && range.end > window.start).collect();
    hidden.sort_by_key(|range| (range.start, Reverse(range.end)));
    let (mut shown, mut copied) = (String::new(), window.start);
    for range in hidden {
        let visible = range.start.max(copied)..range.end.min(window.end);
        if visible.start < visible.end {
            let part = &text[visible.clone()];
            shown += &text[copied..visible.start];
            shown += &if visible == range { mask(part) } else { "*".repeat(part.chars().count()) };
            copied = visible.end;
        }
    }
    shown + &text[copied..window.end]
}
