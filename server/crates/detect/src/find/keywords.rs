//! Patterns that are tried only near their keyword.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use smallvec::SmallVec;

use super::Search;
use crate::rules::{RULES, Rule};

const BEFORE: usize = 100;
const AFTER: usize = 200;
/// A window grows to the next space, so that it holds all of a long token.
const LONGEST_TOKEN: usize = 8192;

static KEYWORDS: LazyLock<(AhoCorasick, Vec<&Rule>)> = LazyLock::new(|| {
    let (keywords, rules): (Vec<_>, Vec<_>) =
        RULES.iter().flat_map(|rule| rule.keywords.iter().map(move |word| (word, rule))).unzip();
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).prefilter(false);
    (builder.build(keywords).expect("the keywords are few"), rules)
});

impl Search<'_> {
    pub(super) fn keywords(&mut self) {
        let (text, (matcher, rules)) = (self.text, &*KEYWORDS);
        // For each rule that was tried: where its last match ended, and up to where a keyword needs no new try.
        let mut tried: SmallVec<[(&Rule, usize, usize); 8]> = SmallVec::new();
        for keyword in matcher.find_overlapping_iter(text).filter(|_| text.len() >= 8) {
            let rule = rules[keyword.pattern()];
            let Some(pattern) =
                rule.pattern.as_ref().filter(|_| is_promising(text, keyword.start(), keyword.end(), rule))
            else {
                continue;
            };
            let position = tried.iter().position(|(own, ..)| std::ptr::eq(*own, rule)).unwrap_or_else(|| {
                tried.push((rule, 0, 0));
                tried.len() - 1
            });
            let (_, matched_to, covered_to) = &mut tried[position];
            if keyword.start() < *covered_to {
                continue;
            }
            let near = text.len().min(keyword.end() + AFTER);
            let space = text.as_bytes()[near..].iter().take(LONGEST_TOKEN).position(u8::is_ascii_whitespace);
            let end = text.len().min(near + space.unwrap_or(LONGEST_TOKEN));
            let mut from = keyword.start().saturating_sub(BEFORE).max(*matched_to);
            while from < end
                && let Some(found) = pattern.find(text, from..end)
            {
                let may_go_on = end < text.len() && found.0.end + AFTER / 2 > end;
                let (whole, value) =
                    may_go_on.then(|| pattern.find(text, found.0.start..text.len())).flatten().unwrap_or(found);
                let is_kept = starts_a_word(text, value.start) && self.add_checked(value, rule);
                (from, *matched_to) = (whole.end.max(from + 1), if is_kept { whole.end } else { *matched_to });
            }
            let margin = if end == text.len() {
                0
            } else if space.is_some() {
                AFTER
            } else {
                LONGEST_TOKEN / 2
            };
            *covered_to = (end - margin).max(*matched_to);
        }
    }
}

fn starts_a_word(text: &str, at: usize) -> bool {
    match &text.as_bytes()[..at] {
        [.., b'\\', b'n' | b't' | b'r'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

/// Short keywords turn up inside ordinary words. A credential has a long run with no space, at or soon after them.
fn is_promising(text: &str, start: usize, end: usize, rule: &Rule) -> bool {
    const RUN: usize = 12;
    if rule.kind.name == "secret_assignment" || rule.kind.name == "private_key" || !rule.kind.is_credential() {
        return true;
    }
    let bytes = text.as_bytes();
    if &bytes[start..end] == b"://" {
        return bytes[end..]
            .iter()
            .take(AFTER)
            .take_while(|byte| !byte.is_ascii_whitespace())
            .any(|byte| *byte == b'@');
    }
    let is_opaque = |run: &[u8]| {
        run.len() >= RUN
            && (run.iter().any(u8::is_ascii_digit)
                || run.iter().filter(|byte| byte.is_ascii_uppercase()).count() > 2
                || run.len() > 2 * RUN)
    };
    let around =
        &bytes[start.saturating_sub(RUN * 3)..bytes.len().min(end + if end - start > 4 { BEFORE } else { RUN * 4 })];
    around.split(|byte| !byte.is_ascii_alphanumeric() && !b"_-+/".contains(byte)).any(is_opaque)
}
