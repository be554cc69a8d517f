//! Undoes encodings, so that rules and known values can be looked for underneath.

mod escapes;
mod runs;

pub(crate) use escapes::{escapes, is_invisible};
pub(crate) use runs::runs;

use crate::hit::Hit;

/// The shortest run of base64 that is decoded.
const SHORTEST_RUN: u32 = 11;

/// What one quick pass saw in a text, so that most texts meet no decoder.
#[derive(Clone, Copy, Default)]
pub(crate) struct Survey {
    has_escapes: bool,
    has_run: bool,
    /// `s e c r e t`
    has_spaced_letters: bool,
    /// `73 65 63`, or `0x73 0x65`
    has_byte_list: bool,
}

const IN_RUN: u8 = 1;
const SPACE: u8 = 2;
const SEPARATOR: u8 = 4;
const ESCAPE: u8 = 8;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'+' | b'/' | b'_' => IN_RUN,
            b'-' => IN_RUN | SEPARATOR,
            b' ' => SPACE | SEPARATOR,
            b':' | b',' => SEPARATOR,
            b'%' | b'&' | b'\\' | 128.. => ESCAPE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

impl Survey {
    pub fn of(text: &str) -> Self {
        const fn repeated(class: u8, every: u32, times: u32) -> u64 {
            if times == 0 { 0 } else { repeated(class, every, times - 1) << (4 * every) | class as u64 }
        }
        const RUN: u64 = repeated(IN_RUN, 1, SHORTEST_RUN);
        const SPACED: u64 = repeated(SPACE, 2, 6);
        const PAIRS: u64 = repeated(SEPARATOR, 3, 6);
        // The classes of the last 16 bytes, four bits each.
        let (mut recent, mut all, mut survey) = (0u64, 0, Self::default());
        for byte in text.bytes() {
            let class = CLASSES[byte as usize];
            (recent, all) = (recent << 4 | u64::from(class), all | class);
            survey.has_run |= recent & RUN == RUN;
            survey.has_spaced_letters |= recent & const { repeated(SPACE, 1, 11) } == SPACED;
            survey.has_byte_list |=
                (recent & const { repeated(SEPARATOR, 1, 16) } == PAIRS) | (byte == b'x') & (recent & 0xF00 != 0x100);
        }
        Self { has_escapes: all & ESCAPE != 0, ..survey }
    }
}

/// Merges what was found under an encoding, from `decoded` on, with what was found in the clear.
pub(crate) fn settle(hits: &mut Vec<Hit>, decoded: usize) {
    let mut all: Vec<(Hit, bool)> =
        hits.drain(..).enumerate().map(|(position, hit)| (hit, position >= decoded)).collect();
    all.sort_by_key(|(hit, _)| hit.range.start);
    let mut were_decoded: Vec<bool> = Vec::new();
    for (hit, is_decoded) in all {
        // Many values may share one run, so only the last few are compared.
        let is_same = |at: &usize| {
            let (earlier, is_one_layer) = (&hits[*at], were_decoded[*at] == is_decoded);
            let is_blob = [earlier, &hit].iter().any(|hit| hit.rule.kind.name == "high_entropy_string");
            hit.range.start < earlier.range.end
                && (earlier.value == hit.value
                    || !is_one_layer && (is_blob || earlier.rule.kind.name == hit.rule.kind.name))
        };
        let Some(at) = (hits.len().saturating_sub(4)..hits.len()).find(is_same) else {
            hits.push(hit);
            were_decoded.push(is_decoded);
            continue;
        };
        let worth =
            |hit: &Hit, is_decoded: bool| (hit.followed.is_some(), is_decoded == hit.disguises.hides(), is_decoded);
        let (start, end) = (hits[at].range.start, hits[at].range.end.max(hit.range.end));
        if worth(&hit, is_decoded) > worth(&hits[at], were_decoded[at]) {
            (hits[at], were_decoded[at]) = (hit, is_decoded);
        }
        hits[at].range = start..end;
    }
}
