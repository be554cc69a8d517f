//! Phone numbers that need no label: international ones, North American ones, and national ones with a leading 0.

use smallvec::SmallVec;

use super::Search;
use crate::checks::{is_date, is_decimal, is_toll_free};
use crate::detector::Profile;
use crate::rules::Finder;

/// The digits of the country code that a number starts with, and the fewest digits that can follow it.
fn country_code(digits: &[u8]) -> Option<(usize, usize)> {
    let two = digits.get(..2)?.iter().fold(0, |number, digit| number * 10 + (digit - b'0'));
    Some(match two {
        0..=9 | 28 | 83 | 89 => return None,
        10..=19 | 70..=79 => (1, 10),
        20 | 27 | 30..=34 | 36 | 39..=41 | 43..=49 | 51..=58 | 60..=66 | 81 | 82 | 84 | 86 | 90..=95 | 98 => (2, 7),
        // Small islands have numbers of four and five digits.
        24 | 29 | 50 | 67..=69 => (3, 4),
        _ => (3, 6),
    })
}

/// A number without its country code, trunk prefix and extension.
pub(crate) fn national_number(number: &str) -> String {
    let digits: Vec<u8> = number.bytes().take_while(|byte| *byte != b'x').filter(u8::is_ascii_digit).collect();
    let international = digits.strip_prefix(b"00").or(number.contains('+').then_some(&digits));
    let national = match international.and_then(|digits| Some(&digits[country_code(digits)?.0.min(digits.len())..])) {
        Some(national) => national,
        None => digits.strip_prefix(b"1").filter(|rest| rest.len() == 10).unwrap_or(&digits),
    };
    String::from_utf8_lossy(national.strip_prefix(b"0").unwrap_or(national)).into()
}

impl Search<'_> {
    pub(super) fn phone(&mut self, index: usize, ends: &[usize]) {
        let (bytes, first) = (self.text.as_bytes(), self.words.all[index].start);
        let (start, has_plus) = match bytes[..first] {
            [.., b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b')' | b'+', b'+'] => return,
            [.., b'(', b'+'] => (first - 2, true),
            [.., b'+'] => (first - 1, true),
            [.., b'('] if bytes.get(ends[0]) == Some(&b')') => (first - 1, false),
            _ => (first, false),
        };
        // The longest reading wins, since the next number may follow after a space.
        for count in (1..=ends.len()).rev() {
            let (end, number) = (ends[count - 1], &self.text[first..ends[count - 1]]);
            let digits: SmallVec<[u8; 24]> = number.bytes().filter(u8::is_ascii_digit).collect();
            if !(7..=16).contains(&digits.len()) {
                continue;
            }
            let lengths: SmallVec<[usize; 8]> =
                number.split(|sign: char| !sign.is_ascii_digit()).map(str::len).filter(|length| *length > 0).collect();
            let is_all = count == ends.len()
                && !(index > 0 && self.words.gap_before(index) == " " && self.words.all[index - 1].has_digit);
            let is_international = |digits: &[u8]| {
                country_code(digits)
                    .is_some_and(|(code, fewest)| digits.len() >= code + fewest && (code > 1 || digits.len() == 11))
            };
            let is_phone = match (has_plus, lengths.as_slice(), digits.as_slice()) {
                _ if is_decimal(number) => false,
                (true, ..) => is_international(&digits) && (is_all || digits.len() <= 13),
                // Pages and a year, as in a citation.
                (_, [3, 3, 4], _) if number.contains('(') || number.as_bytes()[3] == b'-' && number.contains(' ') => {
                    false
                }
                (_, [3, 3, 4], [area, ..]) => {
                    (is_all || !number.contains(' ') || start < first)
                        && (*area >= b'2' || !number.contains(['.', ' ']))
                }
                (_, [1, 3, 3, 4], [b'1', ..]) | (_, [3, 3, 3, 4], [b'0', b'0', b'1', ..]) => true,
                _ if !is_all || self.profile != Profile::Prose || lengths.len() < 2 || is_date(number) => false,
                (_, _, [b'0', b'0', rest @ ..]) => is_international(rest) && rest.len() >= 10,
                (_, _, [b'0', b'1'..=b'9', ..]) => {
                    (9..=12).contains(&digits.len())
                        && lengths.iter().all(|length| *length > 1)
                        && (digits.len() > 9 || start < first)
                }
                (_, [2 | 3, rest @ ..], _) => {
                    start < first && rest.len() > 1 && digits.len() >= 8 && rest.iter().all(|length| *length > 2)
                }
                _ => false,
            };
            let extension = match bytes[end..] {
                [b'x', b'0'..=b'9', ..] => {
                    1 + bytes[end + 1..].iter().take(5).take_while(|byte| byte.is_ascii_digit()).count()
                }
                _ => 0,
            };
            if is_phone && self.ends_a_number(end + extension) {
                if !is_toll_free(&self.text[start..end]) && (has_plus || !self.names_a_thing(index)) {
                    self.add_found(start..end + extension, Finder::Phone);
                }
                return;
            }
        }
    }
}
