//! Evidence of an erasure, and the signed statement that can be made from it.

use std::fmt;

use serde::{Deserialize, Serialize};

pub const SCHEMA: &str = "leak-arena/deletion-certificate/1";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Erasure {
    pub subject: String,
    /// The system, and what was done to it.
    pub system: String,
    /// The SHA-256 of each thing that was to go.
    pub items: Vec<String>,
    pub places: Vec<Witness>,
}

#[derive(Debug, PartialEq)]
pub enum Refusal {
    NothingDeleted,
    /// The place where something was still found.
    Survived(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NothingDeleted => formatter.write_str("nothing was shown to be there and then deleted"),
            Self::Survived(place) => write!(formatter, "something survived the erasure: {place}"),
        }
    }
}

impl Erasure {
    /// Why it cannot be certified.
    pub fn refusal(&self) -> Option<Refusal> {
        let survived =
            self.places.iter().find(|place| place.after > 0).map(|place| Refusal::Survived(place.place.clone()));
        let is_empty = self.items.is_empty() || self.places.iter().all(|place| place.before == 0);
        survived.or(is_empty.then_some(Refusal::NothingDeleted))
    }
}

/// How many of the items one way of reading found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Witness {
    pub place: String,
    pub before: u32,
    pub after: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Certificate {
    pub schema: String,
    pub issuer: String,
    /// RFC 3339, in UTC.
    pub issued_at: String,
    pub subject_sha256: String,
    pub system: String,
    pub items_sha256: Vec<String>,
    pub places: Vec<Witness>,
    pub not_covered: Vec<String>,
    /// Ed25519, in hex. The signature covers every other field, as compact JSON with sorted keys.
    pub public_key: String,
    pub signature: String,
}
