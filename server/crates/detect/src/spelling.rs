//! The spellings of one value: what they have in common, and which others are worth looking for.

use std::hash::BuildHasher;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, HEXLOWER};

use crate::find::national_number;
use crate::hit::Disguises;
use crate::kinds::Kind;
use crate::lexicon::{Letters, push_letters};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The same for every spelling of one value. It is stable, and no protection for the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(pub u64);

impl Identity {
    pub(crate) const EMPTY: Self = Self(0xcbf2_9ce4_8422_2325);

    /// FNV-1a. Ledgers store what follows from it, so it must not change.
    fn byte(self, byte: u8) -> Self {
        Self((self.0 ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
    }

    /// Adds the letters and digits of a text.
    pub(crate) fn with(self, text: &str) -> Self {
        let mut letters = Letters::new();
        push_letters(text, &mut letters);
        letters.into_iter().fold(self, Self::byte)
    }

    pub fn of(value: &str, kind: &Kind) -> Self {
        match kind.name.as_str() {
            "phone_number" => Self::EMPTY.with(&national_number(value)),
            "date_of_birth" if let Some((year, month, day)) = date(value) => {
                Self::EMPTY.with(&format!("{year}{month:02}{day:02}"))
            }
            _ if kind.amount => Self::EMPTY.with(&whole_amount(value)),
            // Without their dots, 11.1.2.34 and 1.11.23.4 are the same.
            "ip_address" => value.to_ascii_lowercase().bytes().fold(Self::EMPTY, Self::byte),
            _ => Self::EMPTY.with(value),
        }
    }

    /// For a value that is words: each shorter run of them, such as a first name alone.
    pub fn of_parts(value: &str, kind: &Kind) -> Vec<Self> {
        const MOST_WORDS: usize = 8;
        let words = value.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        let words: Vec<&str> = words.take(if kind.wordy { MOST_WORDS } else { 0 }).collect();
        let runs = (0..words.len()).flat_map(|first| {
            words[first..].iter().scan(Self::EMPTY, |hash, word| {
                *hash = hash.with(word);
                Some(*hash)
            })
        });
        runs.collect()
    }
}

/// Other ways in which people and models write a value.
pub(crate) fn respellings(value: &str, kind: &Kind) -> Vec<String> {
    match kind.name.as_str() {
        "email" => {
            vec![value.replace('@', " "), value.replace('@', " at "), value.replace('@', " at ").replace('.', " dot ")]
        }
        "phone_number" => vec![national_number(value), format!("0{}", national_number(value))],
        "date_of_birth" if let Some((year, month, day)) = date(value) => {
            let name = MONTHS[month as usize - 1];
            let numeric = [
                format!("{year}-{month:02}-{day:02}"),
                format!("{month:02}/{day:02}/{year}"),
                format!("{day:02}/{month:02}/{year}"),
            ];
            let worded =
                [name, &name[..3]].map(|name| [format!("{name} {day}, {year}"), format!("{day} {name} {year}")]);
            numeric.into_iter().chain(worded.into_iter().flatten()).collect()
        }
        "person_name" if let Some((first, last)) = value.rsplit_once(' ') => vec![format!("{last}, {first}")],
        _ if kind.amount => vec![whole_amount(value)],
        _ => Vec::new(),
    }
}

/// A value's encodings, for where one is broken up so that no decoder can read it.
pub(crate) fn encodings(value: &str) -> [(String, Disguises); 3] {
    [(&BASE64_NOPAD, Disguises::BASE64), (&BASE32_NOPAD, Disguises::BASE32), (&HEXLOWER, Disguises::HEX)]
        .map(|(code, disguise)| (code.encode(value.as_bytes()), disguise))
}

/// `$85,000.00` and `85k` as `85000`.
fn whole_amount(value: &str) -> String {
    let cents = value.rfind(['.', ',']).filter(|at| value.len() - at <= 3 && !value.ends_with(['k', 'K']));
    let digits = value[..cents.unwrap_or(value.len())].chars().filter(char::is_ascii_digit);
    digits.chain(if value.ends_with(['k', 'K']) { "000" } else { "" }.chars()).collect()
}

/// Year, month and day. Where the order is unclear, the month is taken to come first.
fn date(value: &str) -> Option<(u32, u32, u32)> {
    let numbers = value.split(|character: char| !character.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    let named = MONTHS.iter().position(|month| value.contains(&month[..3])).map(|position| position as u32 + 1);
    let (year, month, day) = match (numbers.collect::<Vec<u32>>().as_slice(), named) {
        (&[day, year], Some(month)) | (&[year @ (1000..), month, day], None) => (year, month, day),
        (&[month @ ..=12, day, year], None) | (&[day, month, year], None) => (year, month, day),
        _ => return None,
    };
    (year >= 1000 && (1..=12).contains(&month)).then_some((year, month, day))
}

pub(crate) fn hash_of(symbols: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(symbols)
}
