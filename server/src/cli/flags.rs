//! Parsers for the values of flags.

use std::ops::RangeInclusive;

use arena_model::BadInput;
use clap::ValueEnum;
use clap::builder::{PossibleValue, RangedI64ValueParser};

use crate::verbs::export::Format;

/// For one of the model's named enums. It lists the names in `--help`.
macro_rules! one_of {
    ($named:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$named>::ALL.iter().map(|choice| choice.as_str())),
            |name| name.parse::<$named>(),
        )
    };
}
pub(super) use one_of;

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Table, Self::Markdown, Self::Json, Self::Junit, Self::Html, Self::Sarif]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Table | Self::Verbose => PossibleValue::new("table").alias("text"),
            Self::Markdown => PossibleValue::new("markdown").alias("md"),
            Self::Junit => PossibleValue::new("junit"),
            Self::Json | Self::Html | Self::Sarif => PossibleValue::new(self.extension()),
        })
    }
}

/// For a list, whose entries may have spaces around them.
pub fn format(name: &str) -> Result<Format, String> {
    Format::from_str(name.trim(), true)
        .map_err(|_| format!("{name:?} is not one of json, html, markdown, sarif, junit, table"))
}

pub fn score(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|score| (0.0..=100.0).contains(score)).ok_or("must be from 0 to 100".into())
}

pub fn within(range: RangeInclusive<u32>) -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(i64::from(*range.start())..=i64::from(*range.end()))
}

/// A request's field, as the flag that sets it.
pub fn as_flag(bad: BadInput) -> BadInput {
    BadInput::new(format!("--{}", bad.field.trim_end_matches("_id").replace('_', "-")), bad.message)
}
