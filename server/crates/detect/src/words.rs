//! A text as words, each with its roles.

use std::ops::Range;

use crate::lexicon::{Entry, Hash, LEXICON, is};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Case {
    Lower,
    /// `Maria`, `McKay`.
    Title,
    Upper,
    Digits,
    /// Letters with digits, or camel case.
    Mixed,
    /// What a redaction left.
    Placeholder,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub start: usize,
    pub end: usize,
    pub case: Case,
    pub has_digit: bool,
    pub roles: u32,
}

impl Word {
    pub fn is(&self, roles: u32) -> bool {
        self.roles & roles != 0
    }

    pub fn len(&self) -> usize {
        self.end - self.start
    }
}

/// Words that bring a rule into play.
pub(crate) struct Mention {
    pub first: usize,
    pub last: usize,
    pub entry: Entry,
}

pub(crate) struct Words<'t> {
    pub text: &'t str,
    pub all: Vec<Word>,
    pub mentions: Vec<Mention>,
}

const LOWER: u8 = 1;
const UPPER: u8 = 2;
const DIGIT: u8 = 4;
const WIDE: u8 = 8;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            128.. => WIDE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// Scripts without spaces end a word, so that a number or an address inside them stands alone.
fn is_letter(character: char) -> bool {
    character < '\u{0E00}' && (character.is_alphabetic() || ('\u{300}'..'\u{370}').contains(&character))
        || ('\u{1E00}'..'\u{2000}').contains(&character)
}

impl<'t> Words<'t> {
    /// Without `with_roles` no word is looked up, which is all that source code needs.
    pub fn new(text: &'t str, with_roles: bool) -> Self {
        let (bytes, lexicon) = (text.as_bytes(), &*LEXICON);
        let mut words = Self { text, all: Vec::with_capacity(text.len() / 5 + 1), mentions: Vec::new() };
        let mut open_phrases: Vec<(usize, Hash)> = Vec::new();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            let (start, first) = (at, CLASSES[byte as usize]);
            if first == 0 {
                at += 1;
                if byte == b'['
                    && let Some(length) = placeholder_length(&text[start..])
                {
                    at = start + length;
                    words.all.push(Word { start, end: at, case: Case::Placeholder, has_digit: true, roles: 0 });
                    open_phrases.clear();
                }
                continue;
            }
            let (mut hash, mut rest) = (Hash::EMPTY.byte(byte | 0x20), 0);
            at += 1;
            while let Some(&byte) = bytes.get(at).filter(|byte| CLASSES[**byte as usize] != 0) {
                (hash, rest, at) = (hash.byte(byte | 0x20), rest | CLASSES[byte as usize], at + 1);
                if rest & WIDE != 0 {
                    break;
                }
            }
            let mut first = first;
            if (first | rest) & WIDE != 0 {
                let is_part = |character: &char| character.is_ascii_alphanumeric() || is_letter(*character);
                let mut characters =
                    text[start..].chars().take_while(is_part).map(|character| (character, class_of(character)));
                let Some((opening, class)) = characters.next() else {
                    at = text.ceil_char_boundary(start + 1);
                    continue;
                };
                (first, rest, at) = (class, 0, start + opening.len_utf8());
                characters.for_each(|(character, class)| (rest, at) = (rest | class, at + character.len_utf8()));
                hash = Hash::EMPTY.word(&text[start..at]);
            }
            let case = case_of(first, rest, &text[start..at]);
            let mut word = Word { start, end: at, case, has_digit: (first | rest) & DIGIT != 0, roles: 0 };
            if with_roles {
                let entry = lexicon.get(hash);
                word.roles = entry.roles;
                if !open_phrases.is_empty() || entry.has_triggers() || entry.roles & is::PHRASE_START != 0 {
                    words.follow_phrases(&mut word, hash, entry, &mut open_phrases);
                }
            }
            words.all.push(word);
        }
        words
    }

    fn follow_phrases(&mut self, word: &mut Word, hash: Hash, own: Entry, open: &mut Vec<(usize, Hash)>) {
        let (last, text) = (self.all.len(), &self.text[word.start..word.end]);
        let is_joined = self.all.last().is_some_and(|before| {
            matches!(&self.text[before.end..word.start], " " | "_" | "-" | "'" | "’" | "." | "/")
        });
        open.retain_mut(|(first, hash)| {
            if !is_joined {
                return false;
            }
            *hash = hash.word(text);
            let entry = LEXICON.get(*hash);
            word.roles |= entry.roles & is::CUE;
            self.mentions.extend(entry.has_triggers().then_some(Mention { first: *first, last, entry }));
            entry.roles & is::PHRASE_START != 0
        });
        self.mentions.extend(own.has_triggers().then_some(Mention { first: last, last, entry: own }));
        open.extend((own.roles & is::PHRASE_START != 0).then_some((last, hash)));
    }

    pub fn text_of(&self, index: usize) -> &'t str {
        &self.text[self.all[index].start..self.all[index].end]
    }

    pub fn span(&self, first: usize, last: usize) -> Range<usize> {
        self.all[first].start..self.all[last].end
    }

    /// What stands between a word and the one before it.
    pub fn gap_before(&self, index: usize) -> &'t str {
        let start = index.checked_sub(1).map_or(0, |before| self.all[before].end);
        &self.text[start..self.all.get(index).map_or(self.text.len(), |word| word.start)]
    }

    pub fn before(&self, index: usize) -> Option<&Word> {
        self.all.get(index.checked_sub(1)?)
    }

    pub fn starts_sentence(&self, index: usize) -> bool {
        let gap = self.gap_before(index);
        let is_abbreviation = |word: &Word| word.len() <= 2 || word.is(is::TITLE | is::FILLER);
        self.before(index).is_none_or(|before| {
            gap.len() > 1 && (gap.contains(['!', '?', ';', '\n']) || gap.contains(". ") && !is_abbreviation(before))
                || gap == "\n"
        })
    }

    /// The words of the sentence around one, up to a dozen each way.
    pub fn sentence(&self, index: usize) -> Range<usize> {
        let first = (index.saturating_sub(12)..=index).rev().find(|at| self.starts_sentence(*at));
        let limit = self.all.len().min(index + 13);
        first.unwrap_or(index.saturating_sub(12))
            ..(index + 1..limit).find(|at| self.starts_sentence(*at)).unwrap_or(limit)
    }

    /// Whether the words before this one call it an order number, a hash or the like.
    pub fn names_a_thing(&self, index: usize) -> bool {
        let mut labels = (index.saturating_sub(3)..index).rev().map(|at| (at, self.roles_of(at)));
        let label = labels.find(|(_, roles)| roles & is::FILLER == 0);
        label.is_some_and(|(at, roles)| {
            let gap = self.gap_before(at + 1);
            roles & is::THING != 0 && gap.len() <= 4 && !gap.contains([',', '\n', ';', '|']) && gap != ". "
        })
    }

    /// A word's roles, also where they were not looked up.
    pub fn roles_of(&self, index: usize) -> u32 {
        match self.all[index].roles {
            0 => LEXICON.roles(self.text_of(index)),
            roles => roles,
        }
    }
}

fn class_of(character: char) -> u8 {
    match character {
        '0'..='9' => DIGIT,
        _ if character.is_uppercase() => UPPER,
        _ => LOWER,
    }
}

#[inline]
fn case_of(first: u8, rest: u8, word: &str) -> Case {
    match (first, rest) {
        (LOWER, 0 | LOWER) => Case::Lower,
        (UPPER, LOWER) => Case::Title,
        (UPPER, 0 | UPPER) => Case::Upper,
        (DIGIT, 0 | DIGIT) => Case::Digits,
        (UPPER, 3) if ["Mc", "Mac", "De", "Di", "La", "Le"].iter().any(|start| word.starts_with(start)) => {
            if word.chars().filter(|letter| letter.is_uppercase()).count() == 2 { Case::Title } else { Case::Mixed }
        }
        _ => Case::Mixed,
    }
}

/// The length of the `[REDACTED_SSN]`, `[PII: SSN]` or `[[SSN:1a2b]]` that `text` starts with.
pub(crate) fn placeholder_length(text: &str) -> Option<usize> {
    let is_token = text.starts_with("[[");
    if !is_token && !text.starts_with("[REDACTED") && !text.starts_with("[PII:") {
        return None;
    }
    let end = text.bytes().take(64).position(|byte| byte == b']')?;
    let is_label =
        |label: &str| label.bytes().all(|byte| byte.is_ascii_uppercase() || b"_: 0123456789".contains(&byte));
    if !is_token {
        return is_label(&text[1..end]).then_some(end + 1);
    }
    let (label, digest) = text[2..end].split_once(':')?;
    let is_ours = label.starts_with(|first: char| first.is_ascii_uppercase()) && is_label(label) && digest.len() == 10;
    (is_ours && text[end..].starts_with("]]")).then_some(end + 2)
}
