//! Replaces what the detector finds, and leaves every other byte as it was.

mod repeats;
mod stream;

use std::ops::Range;
use std::str::FromStr;

use foldhash::HashMap;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

pub use stream::Redaction;

use crate::detector::{Detector, Findings};
use crate::follow::Follower;
use crate::hit::Hit;
use crate::spelling::Identity;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Style {
    /// `[REDACTED_SSN]`
    #[default]
    Placeholder,
    /// One `*` for each character.
    Asterisk,
    /// `XXXXXXX1847`
    Masked,
    /// 16 hex digits, the same for the same value and key.
    Hash,
    /// `[PII: SSN]`
    Category,
    Remove,
    /// `[[SSN:1f0c9a77b2]]`, the same for the same value and key.
    Token,
}

impl Style {
    pub const NAMES: [(&str, Self); 8] = [
        ("placeholder", Self::Placeholder),
        ("asterisk", Self::Asterisk),
        ("masked", Self::Masked),
        ("mask", Self::Masked),
        ("hash", Self::Hash),
        ("category", Self::Category),
        ("remove", Self::Remove),
        ("token", Self::Token),
    ];
}

impl FromStr for Style {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        known
            .map(|(_, style)| *style)
            .ok_or_else(|| format!("{name:?} is not one of {}", Self::NAMES.map(|(name, _)| name).join(", ")))
    }
}

/// Removes sensitive values from text. JSON stays valid.
///
/// ```
/// use arena_detect::{Detector, Sanitizer, Style};
///
/// let detector = Detector::default();
/// let sanitizer = Sanitizer::new(&detector, Style::Placeholder, b"a key for the hash and token styles");
/// assert_eq!(sanitizer.sanitize(r#"{"ssn": 412683057, "ok": true}"#), r#"{"ssn": "[REDACTED_SSN]", "ok": true}"#);
/// ```
pub struct Sanitizer<'r> {
    detector: &'r Detector,
    follower: Option<Follower<'r>>,
    style: Style,
    key: Hmac<Sha256>,
}

impl<'r> Sanitizer<'r> {
    pub fn new(detector: &'r Detector, style: Style, key: &[u8]) -> Self {
        Self {
            detector,
            follower: None,
            style,
            key: Hmac::new_from_slice(key).expect("HMAC takes a key of any length"),
        }
    }

    /// Also removes these values, which no rule needs to know.
    pub fn following(self, follower: Follower<'r>) -> Self {
        Self { follower: Some(follower).filter(|follower| !follower.values.is_empty()), ..self }
    }

    /// A text that cannot be searched whole is withheld whole.
    pub fn sanitize(&self, text: &str) -> String {
        let mut redaction = Redaction::new(self);
        let mut output = redaction.push(text.as_bytes());
        output.extend(redaction.finish());
        if redaction.gap.is_some() {
            r#""[REDACTED_UNSEARCHED]""#.into()
        } else {
            String::from_utf8_lossy(&output).into()
        }
    }

    pub(crate) fn find(&self, text: &str) -> Findings<'r> {
        self.detector.find(text, self.follower.as_ref())
    }

    /// Appends a part of `original` with its hits replaced. `original` and `text` differ only in bytes that are not
    /// UTF-8. For JSON, `keys` numbers the values that were keys, since equal keys would hide each other.
    pub(crate) fn replace(
        &self,
        (original, text): (&[u8], &str),
        hits: &[Hit],
        part: Range<usize>,
        mut keys: Option<&mut HashMap<Identity, usize>>,
        output: &mut Vec<u8>,
    ) {
        let Range { start: from, end: to } = part;
        let (mut copied, mut hits) =
            (from, hits.iter().filter(|hit| hit.range.end > from && hit.range.start < to).peekable());
        while let Some(hit) = hits.next() {
            let (start, mut end) = (hit.range.start.max(copied), hit.range.end);
            while let Some(overlapping) = hits.next_if(|next| next.range.start < end) {
                end = end.max(overlapping.range.end);
            }
            let quote = hit.bare.map_or(String::new(), |depth| "\\".repeat((1 << depth) - 1) + "\"");
            output.extend(&original[copied..start]);
            output.extend(
                [quote.as_str(), &self.replacement(hit, &text[start..end]), &quote].into_iter().flat_map(str::bytes),
            );
            if let Some(keys) =
                keys.as_mut().filter(|_| !matches!(self.style, Style::Hash | Style::Token) && is_in_a_key(&text[end..]))
            {
                let next = keys.len() + 1;
                let number = *keys.entry(Identity::EMPTY.with(&hit.value)).or_insert(next);
                output.extend((number > 1).then(|| format!(" ({number})").into_bytes()).into_iter().flatten());
            }
            copied = end;
        }
        output.extend(&original[copied.min(to)..to]);
    }

    fn replacement(&self, hit: &Hit, written: &str) -> String {
        let name = hit.rule.kind.name.to_ascii_uppercase().replace(|sign: char| !sign.is_ascii_alphanumeric(), "_");
        let length = if hit.disguises.hides() { written } else { &hit.value }.chars().count();
        let keyed = |parts: &[&str]| {
            let mac = parts.iter().fold(self.key.clone(), |mac, part| mac.chain_update(part));
            hex::encode(mac.finalize().into_bytes())
        };
        match self.style {
            Style::Placeholder => format!("[REDACTED_{name}]"),
            Style::Asterisk => "*".repeat(length),
            Style::Masked => {
                let shown = if length >= 8 && !hit.disguises.hides() { 4 } else { 0 };
                let safe = |character: char| {
                    if character.is_ascii_alphanumeric() || ".-@".contains(character) { character } else { 'X' }
                };
                "X".repeat((length - shown).max(3))
                    .chars()
                    .chain(hit.value.chars().skip(length - shown).take(shown).map(safe))
                    .collect()
            }
            Style::Hash => sealed(&keyed(&[&hit.value])[..12]),
            Style::Category => format!("[PII: {name}]"),
            Style::Remove => String::new(),
            Style::Token => format!("[[{name}:{}]]", &keyed(&[&name, "\0", &hit.value])[..10]),
        }
    }
}

fn is_in_a_key(rest: &str) -> bool {
    let end = rest.bytes().take(200).position(|byte| byte == b'"');
    end.is_some_and(|end| {
        rest[end + 1..].trim_ascii_start().starts_with(':') && rest.starts_with(|next: char| next != ',')
    })
}

/// A digest ends in four digits that follow from the rest, so a later scan can tell it from a secret of 16 hex digits.
fn sealed(digest: &str) -> String {
    format!("{digest}{:04x}", Identity::EMPTY.with(digest).0 >> 24 & 0x3FFF | 0xC000)
}

pub(crate) fn is_digest(value: &str) -> bool {
    value.len() == 16 && value.bytes().all(|byte| byte.is_ascii_hexdigit()) && sealed(&value[..12]) == value
}
