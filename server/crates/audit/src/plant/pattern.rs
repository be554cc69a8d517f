//! Makes up a string that a CHECK's regular expression accepts.

use regex_syntax::hir::{Class, Hir, HirKind};

/// Long enough to differ from row to row.
const USUAL_REPEATS: u32 = 8;
const MOST_REPEATS: u32 = 256;

/// None if the pattern uses something that only PostgreSQL knows.
pub fn matching(pattern: &str, seed: u64) -> Option<String> {
    let mut text = String::new();
    write(&regex_syntax::parse(pattern).ok()?, &mut fastrand::Rng::with_seed(seed), &mut text);
    Some(text)
}

fn write(hir: &Hir, random: &mut fastrand::Rng, text: &mut String) {
    match hir.kind() {
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(Class::Unicode(class)) => {
            let allows =
                |character: &char| class.ranges().iter().any(|range| (range.start()..=range.end()).contains(character));
            let plain: Vec<char> = ('a'..='z').chain('0'..='9').chain('A'..='Z').filter(allows).collect();
            text.extend(random.choice(plain).or(class.ranges().first().map(|range| range.start())));
        }
        HirKind::Repetition(repetition) if text.len() < 4096 => {
            let usual = if matches!(repetition.sub.kind(), HirKind::Class(_)) { USUAL_REPEATS } else { 0 };
            let times = usual.clamp(repetition.min, repetition.max.unwrap_or(u32::MAX)).min(MOST_REPEATS);
            (0..times).for_each(|_| write(&repetition.sub, random, text));
        }
        HirKind::Capture(capture) => write(&capture.sub, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, random, text)),
        HirKind::Alternation(choices) => write(&choices[0], random, text),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::matching;

    #[test]
    fn each_seed_gives_another_match() {
        let [first, second] = [1, 2].map(|seed| matching(r"^(INV|CRN)-\d{6}(-[a-z]+)?$", seed).unwrap());
        assert!(
            first != second && first.len() == 10 && first.starts_with("INV-") && first[4..].parse::<u32>().is_ok(),
            "{first}"
        );
        assert_eq!(matching("(?=lookahead)", 1), None);
    }
}
