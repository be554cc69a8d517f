use std::borrow::Cow;

use crate::hit::Disguises;
use crate::rewritten::Rewritten;

/// The text of a string token.
pub fn string(token: &str) -> Cow<'_, str> {
    let inside = &token[1..token.len() - 1];
    unescape(inside).map_or(Cow::Borrowed(inside), |plain| Cow::Owned(plain.text))
}

/// What is between a string's quotes, decoded, or `None` if it has no escapes.
pub fn unescape(inside: &str) -> Option<Rewritten> {
    let mut at = memchr::memchr(b'\\', inside.as_bytes())?;
    let mut plain = Rewritten::new(0, inside.len());
    loop {
        match escape_at(&inside[at..]) {
            Some((length, character)) => {
                plain.replace(inside, at..at + length, Some(character), Disguises::NONE);
                at += length;
            }
            None => at += 1,
        }
        match memchr::memchr(b'\\', &inside.as_bytes()[at..]) {
            Some(next) => at += next,
            None => break plain.copy_to(inside, inside.len()),
        }
    }
    Some(plain)
}

/// The length and meaning of the escape that `text` starts with. Half a surrogate pair is U+FFFD.
pub(crate) fn escape_at(text: &str) -> Option<(usize, char)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix("\\u").filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let character = match text.as_bytes().get(1)? {
        b'n' => '\n',
        b't' => '\t',
        b'r' => '\r',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        byte @ (b'"' | b'\\' | b'/') => char::from(*byte),
        _ => {
            let decoded = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            return Some(
                decoded.map_or((6, char::REPLACEMENT_CHARACTER), |character| (6 * character.len_utf16(), character)),
            );
        }
    };
    Some((2, character))
}
