//! One table of every word, phrase and number shape that means something, looked up once for each word of a text.
//!
//! A phrase's hash runs on through its words and ignores what is between them, so `date of birth`, `date_of_birth` and
//! `dateOfBirth` are one entry.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::rules::{RULES, Rule};

/// What a word can be, as bits.
pub(crate) mod is {
    macro_rules! roles {
        ($($name:ident)+) => {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Bit { $($name),+ }
            $(pub const $name: u32 = 1 << Bit::$name as u32;)+
            pub const NAMES: &[(&str, u32)] = &[$((stringify!($name), $name)),+];
        };
    }
    roles!(
        GIVEN FAMILY COMMON PLACE BRAND PHRASE_START TITLE INTRODUCTION ADDRESSEE PARTICLE INSTITUTION LANDMARK STREET
        STREET_OR_NOT STREET_FIRST STREET_LAST STREET_ENDING DWELLING ADDRESS_CUE PERSON CLINICAL GENERAL THING FILLER
        SECRECY KEY_NOISE BLANK TERM
    );
    /// The roles that a phrase hands to its last word.
    pub const CUE: u32 = INTRODUCTION | ADDRESSEE | ADDRESS_CUE | CLINICAL | GENERAL | THING;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Hash(pub u64);

impl Hash {
    pub const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    #[inline]
    pub fn byte(self, byte: u8) -> Self {
        Self((self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
    }

    /// Adds the letters and digits of `text`, in lower case and without accents.
    pub fn word(mut self, text: &str) -> Self {
        for character in text.chars() {
            if character.is_ascii_alphanumeric() {
                self = self.byte(character.to_ascii_lowercase() as u8);
            } else if !character.is_ascii() && character.is_alphanumeric() {
                unaccented(character, |plain| self = plain.encode_utf8(&mut [0; 4]).bytes().fold(self, Self::byte));
            }
        }
        self
    }
}

/// A letter in lower case, without its accents.
pub(crate) fn unaccented(character: char, mut emit: impl FnMut(char)) {
    decompose_compatible(character, |part| {
        for lower in part.to_lowercase().filter(|lower| !is_combining_mark(*lower)) {
            match lower {
                'ß' => "ss".chars().for_each(&mut emit),
                'æ' => "ae".chars().for_each(&mut emit),
                'œ' => "oe".chars().for_each(&mut emit),
                'þ' => "th".chars().for_each(&mut emit),
                'ð' | 'đ' => emit('d'),
                'ø' => emit('o'),
                'ł' => emit('l'),
                'ı' => emit('i'),
                _ => emit(lower),
            }
        }
    });
}

/// How an entry brings a rule into play.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trigger {
    Key,
    Cue,
    Term,
    Shape,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Entry {
    pub roles: u32,
    /// One past the position of its last trigger, or 0.
    triggers: u32,
}

impl Entry {
    pub fn has_triggers(self) -> bool {
        self.triggers != 0
    }

    pub fn rules(self, wanted: Trigger) -> impl Iterator<Item = &'static Rule> {
        let link = |position: u32| Some(&LEXICON.triggers[position.checked_sub(1)? as usize]);
        std::iter::successors(link(self.triggers), move |(.., earlier)| link(*earlier))
            .filter(move |(trigger, ..)| *trigger == wanted)
            .map(|(_, rule, _)| *rule)
    }
}

pub(crate) struct Lexicon {
    entries: HashMap<Hash, Entry>,
    triggers: Vec<(Trigger, &'static Rule, u32)>,
}

macro_rules! words {
    ($name:literal) => {
        include_str!(concat!("../words/", $name, ".txt"))
    };
}

const WORDS: [(&str, u32); 5] = [
    (words!("given-names"), is::GIVEN),
    (words!("family-names"), is::FAMILY),
    (words!("common"), is::COMMON),
    (words!("places"), is::PLACE),
    (words!("brands"), is::BRAND),
];

const TERMS: [(&str, &str); 4] = [
    ("conditions", words!("conditions")),
    ("conditions-ambiguous", words!("conditions-ambiguous")),
    ("medications", words!("medications")),
    ("medications-ambiguous", words!("medications-ambiguous")),
];

pub(crate) static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon { entries: HashMap::with_capacity(28_000), triggers: Vec::new() };
    let lines = |file: &'static str| file.lines().filter(|line| !line.starts_with('#'));
    for (file, role) in WORDS {
        for word in lines(file).flat_map(str::split_ascii_whitespace) {
            lexicon.entries.entry(word.bytes().fold(Hash::EMPTY, Hash::byte)).or_default().roles |= role;
        }
    }
    let context = serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/context.json")));
    let context: BTreeMap<String, String> = context.expect("rules/context.yaml is valid");
    for (name, list) in &context {
        let role = is::NAMES.iter().find(|(role, _)| role.eq_ignore_ascii_case(name)).expect("a known role").1;
        lexicon.add_phrases(list, role, None);
    }
    for rule in RULES.iter() {
        lexicon.add_phrases(&rule.cues, 0, Some((Trigger::Cue, rule)));
        lexicon.add_phrases(&rule.cues, 0, Some((Trigger::Key, rule)));
        lexicon.add_phrases(&rule.keys, 0, Some((Trigger::Key, rule)));
        let listed =
            TERMS.iter().filter(|(name, _)| rule.list.as_deref() == Some(name)).flat_map(|(_, file)| lines(file));
        listed
            .chain([rule.terms.as_str()])
            .for_each(|list| lexicon.add_phrases(list, is::TERM, Some((Trigger::Term, rule))));
        for shape in &rule.shapes {
            lexicon.add(shape.bytes().fold(Hash::EMPTY, Hash::byte), 0, Some((Trigger::Shape, rule)));
        }
    }
    lexicon
});

impl Lexicon {
    #[inline]
    pub fn get(&self, hash: Hash) -> Entry {
        self.entries.get(&hash).copied().unwrap_or_default()
    }

    pub fn roles(&self, word: &str) -> u32 {
        self.get(Hash::EMPTY.word(word)).roles
    }

    /// Whether it is an ordinary word, in any regular inflection.
    pub fn is_common(&self, word: &str) -> bool {
        const ENDINGS: [(&str, &str); 13] = [
            ("", ""),
            ("s", ""),
            ("es", ""),
            ("ies", "y"),
            ("ed", ""),
            ("ed", "e"),
            ("ied", "y"),
            ("ing", ""),
            ("ing", "e"),
            ("ly", ""),
            ("ment", ""),
            ("ion", "e"),
            ("ion", ""),
        ];
        let roles = self.roles(word);
        if roles & (is::COMMON | is::GIVEN | is::FAMILY) != 0 {
            return roles & is::COMMON != 0;
        }
        ENDINGS.iter().any(|(ending, restored)| {
            let split = word.split_at_checked(word.len().saturating_sub(ending.len()));
            split.is_some_and(|(stem, end)| {
                let is_common = |stem: &str| self.get(Hash::EMPTY.word(stem).word(restored)).roles & is::COMMON != 0;
                let undoubled = || {
                    matches!(stem.as_bytes(), [.., a, b] if a == b && a.is_ascii())
                        && is_common(&stem[..stem.len() - 1])
                };
                stem.len() > 2 && end.eq_ignore_ascii_case(ending) && (is_common(stem) || undoubled())
            })
        })
    }

    fn add_phrases(&mut self, list: &str, roles: u32, trigger: Option<(Trigger, &'static Rule)>) {
        for phrase in list.split(',').map(str::trim).filter(|phrase| !phrase.is_empty()) {
            let mut hash = Hash::EMPTY;
            for (position, word) in phrase.split(|character: char| !character.is_alphanumeric()).enumerate() {
                // A key is looked up whole, and needs no way in.
                if position > 0 && !matches!(trigger, Some((Trigger::Key, _))) {
                    self.add(hash, is::PHRASE_START, None);
                }
                hash = hash.word(word);
            }
            self.add(hash, roles, trigger);
        }
    }

    fn add(&mut self, hash: Hash, roles: u32, trigger: Option<(Trigger, &'static Rule)>) {
        let entry = self.entries.entry(hash).or_default();
        entry.roles |= roles;
        if let Some((trigger, rule)) = trigger {
            self.triggers.push((trigger, rule, entry.triggers));
            entry.triggers = self.triggers.len() as u32;
        }
    }
}
