//! Base64, base32 and hex, wherever they start, and what is compressed inside them.

use std::io::Read;
use std::ops::Range;
use std::sync::LazyLock;

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use super::blobs::{is_blob, is_media};
use crate::hit::Disguises;
use crate::lanes::{self, SHORTEST_RUN};
use crate::rules::Pattern;

/// Fewer readable bytes in a row are chance.
const SHORTEST_TEXT: usize = 8;
/// In a long file, chance makes longer ones.
const SHORTEST_TEXT_IN_A_FILE: usize = 11;
const SHORTEST_WRAPPED_LINE: usize = 16;
const SAMPLE: usize = 200;
const MOST_INFLATED: usize = 16 << 20;
/// Text shrinks about tenfold. The limit keeps the work in proportion to the input.
const MOST_GROWTH: usize = 200;

static BYTE_LIST: LazyLock<Pattern> =
    LazyLock::new(|| String::from(r"(?i)\b(?:(?:0x)?[0-9a-f]{2}(?:, ?|[ :-])){6,}(?:0x)?[0-9a-f]{2}\b").into());

pub(crate) struct Run<'a> {
    pub range: Range<usize>,
    pub text: &'a str,
    pub disguises: Disguises,
    /// It was read from a picture or the like, where only known values mean anything.
    pub is_media: bool,
}

#[derive(Clone, Copy)]
struct Code {
    bits: usize,
    disguise: Disguises,
    /// Of each byte, or `NO_VALUE`.
    values: &'static [u8; 256],
}

const NO_VALUE: u8 = u8::MAX;
const BASE64: Code = Code {
    bits: 6,
    disguise: Disguises::BASE64,
    values: &values_of(&[
        (b'A', b'Z', 0),
        (b'a', b'z', 26),
        (b'0', b'9', 52),
        (b'+', b'+', 62),
        (b'-', b'-', 62),
        (b'/', b'/', 63),
        (b'_', b'_', 63),
    ]),
};
const BASE32: Code = Code {
    bits: 5,
    disguise: Disguises::BASE32,
    values: &values_of(&[(b'A', b'Z', 0), (b'a', b'z', 0), (b'2', b'7', 26)]),
};
const HEX: Code = Code {
    bits: 4,
    disguise: Disguises::HEX,
    values: &values_of(&[(b'0', b'9', 0), (b'a', b'f', 10), (b'A', b'F', 10)]),
};

/// From the first and last byte of each range, and the value of its first.
const fn values_of(ranges: &[(u8, u8, u8)]) -> [u8; 256] {
    let (mut values, mut index) = ([NO_VALUE; 256], 0);
    while index < ranges.len() {
        let (first, last, value) = ranges[index];
        let mut byte = first;
        while byte <= last {
            values[byte as usize] = value + (byte - first);
            byte += 1;
        }
        index += 1;
    }
    values
}

impl Code {
    fn value(self, byte: u8) -> Option<u8> {
        Some(self.values[usize::from(byte)]).filter(|value| *value != NO_VALUE)
    }
}

struct Decoder<'a, 'e> {
    text: &'a str,
    emit: &'e mut dyn FnMut(Run),
    gap: Option<&'static str>,
}

/// Hands over each readable text that a run decodes to. Returns why one could not be read whole.
pub(crate) fn runs(text: &str, emit: &mut dyn FnMut(Run)) -> Option<&'static str> {
    let (bytes, mut decoder, mut at) = (text.as_bytes(), Decoder { text, emit, gap: None }, 0);
    while let Some(run) = next_run(bytes, at) {
        at = run.end;
        decoder.try_codes(run);
    }
    at = 0;
    while let Some(start) = next_byte_list(bytes, at) {
        let list = BYTE_LIST.at(text, start..text.len());
        at = list.as_ref().map_or(start + 1, |list| list.end);
        if let Some(list) = list {
            decoder.read(HEX, text[list.clone()].replace("0x", "").as_bytes(), list);
        }
    }
    decoder.gap
}

/// Where `73 65 63 72` or `0x73, 0x65, 0x63` may start.
fn next_byte_list(bytes: &[u8], from: usize) -> Option<usize> {
    let digits = |lanes: lanes::Lanes| {
        lanes.within(b'0', b'9') | lanes.within(b'a', b'f') | lanes.within(b'A', b'F') | lanes.among(b"x")
    };
    let groups = |digits: u32| {
        let (two, end) = (digits & digits >> 1, !digits);
        let (pair, prefixed) = (two & end >> 2, two & two >> 2 & end >> 4);
        pair & pair >> 3 & pair >> 6 & pair >> 9 & pair >> 12
            | pair & pair >> 4 & pair >> 8 & pair >> 12
            | prefixed & (prefixed >> 5 & prefixed >> 10 | prefixed >> 6 & prefixed >> 12)
    };
    let mut starts = std::iter::successors(lanes::find(bytes, from, digits, groups), |start| {
        lanes::find(bytes, start + 1, digits, groups)
    });
    starts.find(|start| {
        bytes[start + 1] == b'x' || !bytes[start + 2].is_ascii_alphanumeric() && bytes.get(start + 20).is_some()
    })
}

/// The next run of base64's characters, which goes on over line ends if it is wrapped.
fn next_run(bytes: &[u8], from: usize) -> Option<Range<usize>> {
    let Range { start, mut end } = lanes::next_run(bytes, from)?;
    let mut line = start;
    while end - line >= SHORTEST_WRAPPED_LINE && matches!(bytes.get(end), Some(b'\n' | b'\r')) {
        let next = end + bytes[end..].iter().take(10).take_while(|byte| byte.is_ascii_whitespace()).count();
        if lanes::run_end(bytes, next) == next || bytes[end..next].iter().filter(|byte| **byte == b'\n').count() > 1 {
            break;
        }
        (line, end) = (next, lanes::run_end(bytes, next));
    }
    Some(start..end)
}

impl Decoder<'_, '_> {
    fn try_codes(&mut self, run: Range<usize>) {
        let bytes = &self.text.as_bytes()[run.clone()];
        if is_media(bytes) || is_blob(bytes) {
            return self.read_blob(run);
        }
        let [upper, lower, digits] = lanes::census(bytes);
        if upper > 1
            && lower > 0
            && (bytes.len() > 40 || (upper + digits) * 4 > bytes.len())
            && upper + digits > 3
            && !self.read(BASE64, bytes, run.clone())
        {
            // After a path or a prefix, a run may start anywhere.
            let is_apart = |byte: &u8| b"/_-\r\n".contains(byte);
            let parts = self.stretches(&run, SHORTEST_RUN, |byte| !is_apart(&byte));
            parts.into_iter().filter(|part| *part != run).for_each(|part| self.read_if_whole(BASE64, part));
            (1..4).for_each(|skipped| _ = self.read(BASE64, &bytes[skipped..], run.start + skipped..run.end));
        }
        for (code, shortest) in
            [(HEX, 2 * SHORTEST_TEXT), (BASE32, 13)].into_iter().filter(|_| digits > 0 || lower == 0)
        {
            for part in self.stretches(&run, shortest, |byte| code.value(byte).is_some() || byte.is_ascii_whitespace())
            {
                let bytes = &self.text.as_bytes()[part.clone()];
                if !self.read(code, bytes, part.clone()) && code.bits == 4 {
                    self.read(code, &bytes[1..], part.start + 1..part.end);
                }
            }
        }
    }

    /// After a prefix it may be out of step, which a sample shows at less cost than all of it.
    fn read_blob(&mut self, run: Range<usize>) {
        let bytes = &self.text.as_bytes()[run.clone()];
        let is_text = |skipped: &usize| {
            let sample = decode(BASE64, &bytes[*skipped..SAMPLE]);
            sample.iter().rev().take(SAMPLE / 4).all(|byte| *byte >= b' ' || byte.is_ascii_whitespace())
        };
        if !self.read(BASE64, bytes, run.clone()) {
            for skipped in (1..4).filter(is_text) {
                self.read(BASE64, &bytes[skipped..], run.start + skipped..run.end);
            }
        }
    }

    fn stretches(&self, run: &Range<usize>, shortest: usize, holds: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
        let mut start = run.start;
        let place = |part: &[u8]| {
            start += part.len() + 1;
            (part.len() >= shortest).then(|| start - 1 - part.len()..start - 1)
        };
        self.text.as_bytes()[run.clone()].split(|byte| !holds(*byte)).filter_map(place).collect()
    }

    fn read_if_whole(&mut self, code: Code, range: Range<usize>) {
        let encoded = &self.text.as_bytes()[range.clone()];
        let decoded = decode(code, encoded);
        if is_compressed(&decoded) || str::from_utf8(&decoded).is_ok_and(|text| !text.contains(is_unreadable)) {
            self.read(code, encoded, range);
        }
    }

    /// Returns whether all of it was text.
    fn read(&mut self, code: Code, encoded: &[u8], range: Range<usize>) -> bool {
        let (mut decoded, mut disguises) = (decode(code, encoded), code.disguise);
        let inflated = self.inflate(&decoded);
        let is_in_step = inflated.is_none() && decoded.len() == range.len() * code.bits / 8;
        if let Some(inflated) = inflated {
            (decoded, disguises) = (inflated, disguises | Disguises::GZIP);
        }
        // UTF-16, as PowerShell encodes.
        if decoded.len() > 3 && decoded.iter().skip(1).step_by(2).all(|byte| *byte == 0) {
            decoded.retain(|byte| *byte != 0);
        }
        let padded = |end: usize| end + self.text[end..].bytes().take(6).take_while(|byte| *byte == b'=').count();
        let (is_media, mut is_whole) = (is_media(encoded), false);
        let is_a_file = is_media || is_blob(encoded);
        for text in readable(&decoded, if is_a_file { SHORTEST_TEXT_IN_A_FILE } else { SHORTEST_TEXT }) {
            is_whole = text.len() == decoded.len();
            if is_a_file && !text.is_ascii() && text.len() < 3 * SHORTEST_TEXT_IN_A_FILE {
                continue;
            }
            let first = text.as_ptr().addr() - decoded.as_ptr().addr();
            let own = range.start + first * 8 / code.bits
                ..range.end.min(range.start + ((first + text.len()) * 8).div_ceil(code.bits));
            let range = if is_in_step && !is_whole { own } else { range.clone() };
            (self.emit)(Run { range: range.start..padded(range.end), text, disguises, is_media });
        }
        is_whole
    }

    fn inflate(&mut self, bytes: &[u8]) -> Option<Vec<u8>> {
        let reader: Box<dyn Read> = match bytes.first()? {
            _ if !is_compressed(bytes) => return None,
            0x78 => Box::new(ZlibDecoder::new(bytes)),
            _ => Box::new(MultiGzDecoder::new(bytes)),
        };
        let (limit, mut inflated) = (MOST_INFLATED.min((64 << 10) + MOST_GROWTH * bytes.len()), Vec::new());
        // What was read before a fault is still worth searching.
        reader.take(limit as u64 + 1).read_to_end(&mut inflated).ok();
        if inflated.len() > limit {
            self.gap = Some("it holds compressed data that expands 200-fold or past 16 MiB");
        }
        (!inflated.is_empty()).then_some(inflated)
    }
}

/// The stretches of text among bytes.
fn readable(bytes: &[u8], shortest: usize) -> impl Iterator<Item = &str> {
    let parts = bytes.split(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    let chunks = parts.filter(move |part| part.len() >= shortest).flat_map(<[u8]>::utf8_chunks);
    let texts = chunks.map(|chunk| chunk.valid()).filter(move |text| text.len() >= shortest);
    texts.flat_map(|text| text.split(is_unreadable)).filter(move |text| text.len() >= shortest)
}

fn is_compressed(bytes: &[u8]) -> bool {
    matches!(bytes, [0x1f, 0x8b, 8, ..] | [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..])
}

fn is_unreadable(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\r' | '\t')
}

/// Unlike a strict decoder, it takes a run that was cut at either end.
#[inline]
fn decode(code: Code, encoded: &[u8]) -> Vec<u8> {
    let (mut decoded, mut pending, mut count) = (Vec::with_capacity(encoded.len() * code.bits / 8), 0u32, 0);
    for value in encoded.iter().filter_map(|byte| code.value(*byte)) {
        (pending, count) = (pending << code.bits | u32::from(value), count + code.bits);
        if count >= 8 {
            count -= 8;
            decoded.push((pending >> count) as u8);
        }
    }
    decoded
}
