//! From bytes of a JSON text to a path, and to characters of the string there.

use std::fmt::Write;
use std::ops::Range;

use super::{Parser, Token, is_document, string, unescape};

/// A string or a number of a document, with the ranges that were asked for in it.
pub struct Place {
    /// Such as `$.content.rows[2].email`. It runs on into JSON that is nested in a string.
    pub path: String,
    pub text: String,
    /// Each range's position in the list given, and its bytes in `text`.
    pub ranges: Vec<(usize, Range<usize>)>,
}

/// `ranges` are sorted by their start, and each lies within one token.
pub fn locate(document: &str, ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Place> {
    let mut places = Vec::new();
    walk(document, "$".into(), ranges.into_iter().enumerate().collect(), &mut places);
    places
}

fn walk(document: &str, mut path: String, ranges: Vec<(usize, Range<usize>)>, places: &mut Vec<Place>) {
    let (mut parser, mut wanted) = (Parser::default(), ranges.into_iter().peekable());
    // For each open container: the length of its path, and the next index if it is an array.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    while wanted.peek().is_some()
        && let Ok(Some((token, at))) = parser.next(document)
    {
        match (token, open.last_mut()) {
            (Token::Close, _) => drop(open.pop()),
            (Token::Key, Some((length, _))) => {
                path.truncate(*length);
                let key = string(&document[at.clone()]);
                let is_plain =
                    !key.is_empty() && key.chars().all(|character| character.is_alphanumeric() || character == '_');
                if is_plain { write!(path, ".{key}") } else { write!(path, "[{}]", serde_json::Value::from(key)) }.ok();
            }
            (_, Some((length, Some(index)))) => {
                path.truncate(*length);
                write!(path, "[{index}]").ok();
                *index += 1;
            }
            _ => {}
        }
        if matches!(token, Token::Object | Token::Array) {
            open.push((path.len(), (token == Token::Array).then_some(0)));
        }
        if wanted.peek().is_none_or(|(_, range)| range.start >= at.end) {
            continue;
        }
        let inside = if matches!(token, Token::Key | Token::String) { at.start + 1..at.end - 1 } else { at.clone() };
        let (raw, plain) = (&document[inside.clone()], unescape(&document[inside.clone()]));
        let position = |at: usize| {
            let at = at.clamp(inside.start, inside.end) - inside.start;
            plain.as_ref().map_or(at, |plain| plain.position(at))
        };
        let here = std::iter::from_fn(|| wanted.next_if(|(_, range)| range.start < at.end));
        let ranges = here.map(|(index, range)| (index, position(range.start)..position(range.end))).collect();
        let text = plain.map_or_else(|| raw.into(), |plain| plain.text);
        if token == Token::String && is_document(&text) {
            walk(&text, path.clone(), ranges, places);
        } else {
            places.push(Place { path: path.clone(), text, ranges });
        }
    }
}
