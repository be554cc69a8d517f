use std::fmt::{self, Display};
use std::ops::RangeInclusive;

/// A fault in what the user asked for: exit code 2 on the command line, 422 over HTTP.
#[derive(Clone, Debug, PartialEq)]
pub struct BadInput {
    /// The request field, flag, variable or file at fault.
    pub field: String,
    pub message: String,
}

impl BadInput {
    pub fn new(field: impl Into<String>, message: impl Display) -> Self {
        Self { field: field.into(), message: message.to_string() }
    }
}

impl Display for BadInput {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.field, self.message)
    }
}

impl std::error::Error for BadInput {}

pub fn ensure_range<T: PartialOrd + Display>(field: &str, value: T, range: RangeInclusive<T>) -> Result<(), BadInput> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(BadInput::new(field, format!("must be from {} to {}, not {value}", range.start(), range.end())))
}

/// Accepts text that PostgreSQL can store, that is not blank, and that has at most `limit` characters.
pub fn ensure_text(field: &str, text: &str, limit: usize) -> Result<(), BadInput> {
    if text.trim().is_empty() {
        Err(BadInput::new(field, "must not be empty"))
    } else if text.contains('\0') {
        Err(BadInput::new(field, "must not contain a NUL character"))
    } else if text.chars().count() > limit {
        Err(BadInput::new(field, format!("must have at most {limit} characters")))
    } else {
        Ok(())
    }
}

/// Accepts ASCII letters, digits and the characters of `extra`.
pub(crate) fn ensure_word(field: &str, text: &str, length: RangeInclusive<usize>, extra: &str) -> Result<(), BadInput> {
    if length.contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c)) {
        return Ok(());
    }
    let (least, most) = length.into_inner();
    Err(BadInput::new(field, format!("must be {least} to {most} letters, digits or characters of {extra:?}")))
}

/// A sentence with the known name that `unknown` is most likely a slip for, or nothing.
pub fn did_you_mean<'a>(unknown: &str, known: impl Iterator<Item = &'a str>) -> String {
    let alike = known.map(|name| (strsim::jaro_winkler(&unknown.to_lowercase(), name), name));
    let nearest = alike.filter(|(likeness, _)| *likeness > 0.75).max_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, name)| format!(" Did you mean `{name}`?")).unwrap_or_default()
}
