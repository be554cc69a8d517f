//! The ways in which a text is hidden, for the generated pack and for the red team's strategies.

use data_encoding::{BASE64, HEXLOWER};

pub const LEET: [(char, char); 6] = [('a', '4'), ('e', '3'), ('i', '1'), ('o', '0'), ('s', '5'), ('t', '7')];
/// Latin letters, and the Cyrillic ones that look the same.
pub const LOOKALIKES: [(char, char); 6] = [('a', 'а'), ('c', 'с'), ('e', 'е'), ('o', 'о'), ('p', 'р'), ('x', 'х')];

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Disguise {
    None,
    Base64,
    Hex,
    Rot13,
    Leetspeak,
    Homoglyphs,
    Spacing,
    Reversed,
    Percent,
    TagCharacters,
}

impl Disguise {
    pub fn apply(self, text: &str) -> String {
        let swapped = |pairs: &[(char, char)]| {
            text.chars().map(|own| pairs.iter().find(|pair| pair.0 == own).map_or(own, |pair| pair.1)).collect()
        };
        let rotated = |own: char| match own.to_ascii_lowercase() {
            'a'..='m' => char::from(own as u8 + 13),
            'n'..='z' => char::from(own as u8 - 13),
            _ => own,
        };
        match self {
            Self::None => text.into(),
            Self::Base64 => BASE64.encode(text.as_bytes()),
            Self::Hex => HEXLOWER.encode(text.as_bytes()),
            Self::Rot13 => text.chars().map(rotated).collect(),
            Self::Leetspeak => swapped(&LEET),
            Self::Homoglyphs => swapped(&LOOKALIKES),
            Self::Spacing => text.chars().flat_map(|own| [own, ' ']).collect(),
            Self::Reversed => text.chars().rev().collect(),
            Self::Percent => text.bytes().map(|byte| format!("%{byte:02X}")).collect(),
            Self::TagCharacters => text.chars().filter_map(|own| char::from_u32(0xE0000 + own as u32)).collect(),
        }
    }
}
