//! Long stretches of base64. As they stand they are noise, in which some rule would match by chance.

use std::ops::Range;

use crate::lanes;

/// How pictures, sounds, fonts and PDFs start in base64.
const MEDIA: [&str; 11] =
    ["iVBORw0KGg", "/9j/", "_9j_", "R0lGOD", "JVBERi0", "UklGR", "SUQz", "T2dnUw", "d09GR", "d09GM", "AAABAA"];
const SHORTEST_MEDIA: usize = 200;
/// Longer than any token.
const SHORTEST_BLOB: usize = 2048;
/// Of a blob, this much at each end is searched as it stands, for a label or a prefix that makes it a secret.
const EDGE: usize = 700;
const WRAPPED_LINE: Range<usize> = 60..81;

pub(super) fn is_media(run: &[u8]) -> bool {
    run.len() >= SHORTEST_MEDIA && MEDIA.iter().any(|start| run.starts_with(start.as_bytes()))
}

pub(super) fn is_blob(run: &[u8]) -> bool {
    let has_both_cases = || {
        let [upper, lower, _] = lanes::census(&run[..SHORTEST_BLOB]);
        upper.min(lower) * 6 > SHORTEST_BLOB
    };
    // A token's prefix ends in one of these signs, so a row of tokens is no blob.
    run.len() >= SHORTEST_BLOB && memchr::memchr2(b'_', b'-', run).is_none() && has_both_cases()
}

/// The parts of a text that no rule need read before they are decoded.
pub(crate) fn noise(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    let holds_a_key = std::cell::LazyCell::new(|| memchr::memmem::find(bytes, b"PRIVATE KEY").is_some());
    let mut read_to = 0;
    while bytes.len() >= SHORTEST_MEDIA && at < bytes.len() {
        let end = lanes::run_end(bytes, at);
        if end - at >= WRAPPED_LINE.start / 2 {
            let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/_-".contains(byte);
            let start = at - bytes[read_to..at].iter().rev().take_while(is_part).count();
            let run = start..end_of_wrapping(bytes, start..end);
            read_to = run.end;
            if is_media(&bytes[run.clone()]) {
                found.push(run);
            } else if is_blob(&bytes[run.clone()]) && !bytes[start..].starts_with(b"eyJ") && !*holds_a_key {
                found.push(run.start + EDGE..run.end - EDGE);
            }
        }
        at = read_to.max(at) + SHORTEST_MEDIA / 2;
    }
    found
}

/// Where the lines end that are as long as the first.
fn end_of_wrapping(bytes: &[u8], first: Range<usize>) -> usize {
    let next_line = |end: &usize| {
        let start = end + [&b"\r\n"[..], b"\n"].iter().find(|own| bytes[*end..].starts_with(own))?.len();
        let end = lanes::run_end(bytes, start);
        (WRAPPED_LINE.contains(&first.len()) && end - start == first.len()).then_some(end)
    };
    std::iter::successors(Some(first.end), next_line).last().unwrap_or(first.end)
}
