//! What is left of a text when case, spacing, invisible characters and lookalikes are taken out.

use std::ops::Range;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::lexicon::unaccented;

const STARTS_WORD: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Skeleton {
    /// Lower-case letters and digits, and the signs that leetspeak uses for letters.
    pub symbols: Vec<u8>,
    /// For each symbol, where its character starts.
    offsets: Vec<u32>,
}

impl Skeleton {
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        let (mut symbols, mut offsets) = (vec![0; bytes.len() + 1], vec![0; bytes.len() + 1]);
        let (mut count, mut at, mut boundary) = (0, 0, STARTS_WORD);
        while let Some(&byte) = bytes.get(at) {
            let symbol = SYMBOLS[byte as usize];
            if symbol != SPECIAL {
                // Written whether or not it is kept, since a branch here would be mispredicted at every word.
                (symbols[count], offsets[count]) = (symbol, at as u32 | boundary);
                count += usize::from(symbol != 0);
                boundary = if symbol == 0 { STARTS_WORD } else { 0 };
                at += 1;
                continue;
            }
            let (character, before) = (text[at..].chars().next().unwrap_or_default(), count);
            let is_apart = character == '@' || ('\u{2E80}'..'\u{FF00}').contains(&character);
            boundary |= if is_apart { STARTS_WORD } else { 0 };
            special(bytes, at, character, |symbol| {
                symbols.insert(symbols.len(), 0);
                offsets.push(0);
                (symbols[count], offsets[count]) = (symbol, at as u32 | std::mem::take(&mut boundary));
                count += 1;
            });
            if is_apart || count == before && !unicode_normalization::char::is_combining_mark(character) {
                boundary = STARTS_WORD;
            }
            at += character.len_utf8();
        }
        symbols.truncate(count);
        offsets.truncate(count);
        Self { symbols, offsets }
    }

    /// Whether a word starts at this symbol, or the text ends there.
    pub fn is_boundary(&self, index: usize) -> bool {
        self.offsets.get(index).is_none_or(|offset| offset & STARTS_WORD != 0)
    }

    /// Where each word starts, and then where the last ends.
    pub fn word_starts(&self) -> SmallVec<[u32; 128]> {
        let (mut starts, mut count) = (SmallVec::from_elem(self.offsets.len() as u32, self.offsets.len() + 1), 0);
        let slots = starts.as_mut_slice();
        for (index, offset) in (0..).zip(&self.offsets) {
            slots[count] = index;
            count += usize::from(offset & STARTS_WORD != 0);
        }
        slots[count] = self.offsets.len() as u32;
        starts.truncate(count + 1);
        starts
    }

    pub fn bytes(&self, text: &str, symbols: Range<usize>) -> Range<usize> {
        let offset = |index: usize| (self.offsets[index] & !STARTS_WORD) as usize;
        offset(symbols.start)..text.ceil_char_boundary(offset(symbols.end - 1) + 1)
    }
}

const SPECIAL: u8 = 1;

static SYMBOLS: [u8; 256] = {
    let (mut symbols, mut byte) = ([0; 256], 0);
    while byte < 256 {
        symbols[byte] = match byte as u8 {
            plain if plain.is_ascii_alphanumeric() => plain.to_ascii_lowercase(),
            b'@' | b'$' | b'!' | 128.. => SPECIAL,
            _ => 0,
        };
        byte += 1;
    }
    symbols
};

fn special(bytes: &[u8], at: usize, character: char, mut emit: impl FnMut(u8)) {
    let (before, after) = (bytes[..at].last(), bytes.get(at + 1));
    let mut emit_character = |plain: char| match lookalike(plain) {
        Some(symbol) => emit(symbol),
        None if plain.is_alphanumeric() || plain == '@' => plain.encode_utf8(&mut [0; 4]).bytes().for_each(&mut emit),
        None => {}
    };
    match character {
        '$' if [before, after].into_iter().flatten().any(u8::is_ascii_alphabetic) => emit(b'$'),
        '!' if before.zip(after).is_some_and(|(a, b)| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) => {
            emit(b'!')
        }
        '\u{3040}'..='\u{D7FF}' | '@' => emit_character(character),
        '\u{660}'..='\u{669}' | '\u{6F0}'..='\u{6F9}' => emit(b'0' + (character as u32 % 16) as u8),
        // Signs such as ™ and ½ would become letters and digits.
        _ if !character.is_alphabetic() && character < '\u{FF00}' => {}
        _ => unaccented(character, emit_character),
    }
}

/// The Latin letter that a Greek, Cyrillic or Armenian one passes for, in either case.
pub(crate) fn lookalike(character: char) -> Option<u8> {
    const RANGE: Range<u32> = 0x250..0x590;
    static TABLE: LazyLock<Vec<Option<u8>>> = LazyLock::new(|| {
        let latin = |character: char| {
            let skeleton: String = unicode_security::skeleton(character.encode_utf8(&mut [0; 4])).collect();
            match skeleton.as_bytes() {
                [b'l'] if character.is_uppercase() => Some(b'i'),
                [letter] if letter.is_ascii_alphabetic() => Some(letter.to_ascii_lowercase()),
                _ => None,
            }
        };
        let either_case = |character: char| character.to_uppercase().find_map(latin).or_else(|| latin(character));
        RANGE.map(|code| char::from_u32(code).and_then(either_case)).collect()
    });
    RANGE.contains(&(character as u32)).then(|| TABLE[(character as u32 - RANGE.start) as usize])?
}

/// The letter that a symbol stands for in leetspeak. No two digits share one, so numbers stay distinct.
pub(super) const fn folded(symbol: u8) -> u8 {
    match symbol {
        b'0' => b'o',
        b'1' | b'l' | b'!' => b'i',
        b'3' => b'e',
        b'4' | b'@' => b'a',
        b'5' | b'$' => b's',
        b'7' => b't',
        b'8' => b'b',
        b'9' => b'g',
        _ => symbol,
    }
}

pub(super) const fn rotated(symbol: u8) -> u8 {
    if symbol.is_ascii_lowercase() { b'a' + (symbol - b'a' + 13) % 26 } else { symbol }
}

/// `folded` for every byte, and the same after ROT13.
pub(super) static FOLDED: [[u8; 256]; 2] = {
    let (mut tables, mut byte) = ([[0; 256]; 2], 0);
    while byte < 256 {
        (tables[0][byte], tables[1][byte]) = (folded(byte as u8), folded(rotated(byte as u8)));
        byte += 1;
    }
    tables
};
