use std::path::Path;

use arena_model::BadInput;

use crate::files::read_text;

/// The lines of a baseline, each a rule and what it is about.
pub fn read<T: FromIterator<String>>(path: Option<&Path>) -> Result<T, BadInput> {
    let text = path.map(read_text).transpose()?.unwrap_or_default();
    let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#'));
    let entries = lines.filter_map(|line| line.split_once(char::is_whitespace));
    Ok(entries.map(|(rule, subject)| format!("{} {}", rule.to_lowercase(), subject.trim())).collect())
}
