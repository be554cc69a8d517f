//! Disguises that change one character at a time.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

use crate::detector::Profile;
use crate::follow::lookalike;
use crate::hit::Disguises;
use crate::json::escape_at;
use crate::lanes::{self, Lanes};
use crate::rewritten::Rewritten;

/// How much text around a change is searched again.
const CONTEXT: usize = 96;

type Change = (Range<usize>, Option<char>, Disguises);

/// Each part of the text that has escapes, with those undone.
pub(crate) fn escapes(text: &str, profile: Profile) -> Vec<Rewritten> {
    let mut changes = Vec::new();
    find_escapes(text, profile, &mut changes);
    if changes.is_empty() {
        find_spaced_letters(text, &mut changes);
    }
    let rewrite = |group: &[Change]| {
        let start = text.floor_char_boundary(group[0].0.start.saturating_sub(CONTEXT));
        let end = text.floor_char_boundary(group[group.len() - 1].0.end + CONTEXT);
        // A value that is cut would be another value.
        let end = text[end..].find(char::is_whitespace).map_or(text.len(), |rest| end + rest);
        let mut layer = Rewritten::new(start, end - start);
        group.iter().for_each(|(old, new, disguise)| layer.replace(text, old.clone(), *new, *disguise));
        layer.copy_to(text, end);
        layer
    };
    let is_near = |a: &Change, b: &Change| {
        b.0.start - a.0.end < 2 * CONTEXT
            || !text[a.0.end + text[a.0.end..].ceil_char_boundary(CONTEXT)..b.0.start].contains(char::is_whitespace)
    };
    changes.chunk_by(is_near).map(rewrite).collect()
}

fn find_escapes(text: &str, profile: Profile, changes: &mut Vec<Change>) {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let is_special = |lanes: Lanes| lanes.among(b"%&\\") | lanes.beyond_ascii();
    while let Some(next) = lanes::find(bytes, at, is_special, |bits| bits) {
        at = next;
        let rest = &text[at..];
        let change = match bytes[at] {
            b'%' => escaped_bytes(rest, "%").map(|(length, new)| (length, Some(new), Disguises::PERCENT)),
            b'&' => entity(rest).map(|(length, new)| (length, Some(new), Disguises::HTML_ENTITIES)),
            b'\\' => backslash(rest, profile),
            _ => unusual_character(text, at),
        };
        match change {
            Some((length, new, disguise)) => {
                changes.push((at..at + length, new, disguise));
                at += length;
            }
            None => at = text.ceil_char_boundary(at + 1),
        }
    }
}

fn hex_value(digits: &str) -> Option<u32> {
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| u32::from_str_radix(digits, 16).ok())?
}

/// One character of UTF-8, each byte written as `mark` and two hex digits.
fn escaped_bytes(text: &str, mark: &str) -> Option<(usize, char)> {
    let (width, mut bytes) = (mark.len() + 2, [0; 4]);
    for count in 0..4 {
        bytes[count] = hex_value(text.get(count * width..(count + 1) * width)?.strip_prefix(mark)?)? as u8;
        if let Ok(decoded) = str::from_utf8(&bytes[..=count]) {
            return decoded
                .chars()
                .next()
                .filter(|new| !new.is_control() || new.is_whitespace())
                .map(|new| ((count + 1) * width, new));
        }
    }
    None
}

fn entity(text: &str) -> Option<(usize, char)> {
    let length = text.bytes().take(12).position(|byte| byte == b';')? + 1;
    let decoded = html_escape::decode_html_entities(&text[..length]);
    let mut characters = decoded.chars();
    characters.next().filter(|_| characters.next().is_none()).map(|new| (length, new))
}

fn backslash(text: &str, profile: Profile) -> Option<(usize, Option<char>, Disguises)> {
    let wide = |length: usize, digits: &str| Some((length, char::from_u32(hex_value(digits)?)?));
    let (length, new) = match text.as_bytes().get(1)? {
        b'x' => escaped_bytes(text, "\\x")?,
        b'U' => wide(10, text.get(2..10)?)?,
        b'u' if text[2..].starts_with('{') => {
            let end = text.bytes().take(10).position(|byte| byte == b'}')?;
            wide(end + 1, &text[3..end])?
        }
        b'u' => escape_at(text)?,
        // Left by printing a string inside a string. They hide nothing, yet glue an `n` to the next word.
        b'n' | b'"' if profile == Profile::Prose => {
            return escape_at(text).map(|(length, new)| (length, Some(new), Disguises::NONE));
        }
        _ => return None,
    };
    (profile == Profile::Prose || new.is_ascii_graphic()).then_some((length, Some(new), Disguises::UNICODE_ESCAPES))
}

pub(crate) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{AD}' | '\u{34F}' | '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{2069}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{E0000}'..='\u{E01EF}')
}

fn unusual_character(text: &str, at: usize) -> Option<(usize, Option<char>, Disguises)> {
    let character = text[at..].chars().next()?;
    let length = character.len_utf8();
    let touches_ascii = || {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'@';
        text.as_bytes()[..at].last().is_some_and(is_part) || text.as_bytes().get(at + length).is_some_and(is_part)
    };
    let (new, disguise) = match character {
        '\u{E0020}'..='\u{E007E}' => (char::from_u32(character as u32 - 0xE0000), Disguises::TAG_CHARACTERS),
        '\u{FE0F}' if !touches_ascii() => return None,
        _ if is_invisible(character) => (None, Disguises::ZERO_WIDTH),
        '\u{A0}' | '\u{2007}' | '\u{2009}' | '\u{202F}' | '\u{3000}' => (Some(' '), Disguises::SPACING),
        '\u{2010}'..='\u{2013}' | '\u{2212}' if touches_ascii() => (Some('-'), Disguises::SPACING),
        '\u{FF01}'..='\u{FF5E}' | '\u{1D400}'..='\u{1D7FF}' | '\u{24B6}'..='\u{24E9}' => {
            let mut plain = None;
            decompose_compatible(character, |part| plain = Some(part));
            (Some(plain.filter(char::is_ascii)?), Disguises::FULL_WIDTH)
        }
        // Only within a Latin word, since the same letters are ordinary in Greek and Russian.
        '\u{370}'..='\u{58F}' if touches_ascii() => {
            let plain = char::from(lookalike(character)?);
            (Some(if character.is_uppercase() { plain.to_ascii_uppercase() } else { plain }), Disguises::HOMOGLYPHS)
        }
        _ => return None,
    };
    Some((length, new, disguise))
}

/// `s e c r e t`
fn find_spaced_letters(text: &str, changes: &mut Vec<Change>) {
    let six_apart =
        |spaces: u32| [2, 4, 2].iter().fold(spaces & !spaces >> 1, |bits, more| bits & bits >> more) & spaces >> 10;
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(first) = lanes::find(bytes, at, |lanes| lanes.among(b" "), six_apart) {
        let stands_alone = |at: usize| {
            !bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric) && bytes.get(at).is_some_and(u8::is_ascii_graphic)
        };
        // The first space belongs to the run only if a single letter is before it.
        let follows_a_letter = matches!(bytes[..first], [.., b' ' | b'\n' | b'"' | b'(', _] | [_]);
        at = first + if follows_a_letter { 0 } else { 2 };
        while bytes.get(at) == Some(&b' ') && stands_alone(at + 1) {
            changes.push((at..at + 1, None, Disguises::SPACING));
            at += 2;
        }
        at = at.max(first + 1);
    }
}
