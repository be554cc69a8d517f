//! Text as overlapping runs of words, each with a digest, so that a passage can be known again without being kept.

use std::ops::Range;

use arena_detect::is_a_common_word;

/// The words in one run.
pub(super) const RUN: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Word {
    pub start: u32,
    pub end: u32,
    hash: u64,
}

/// Letter case and punctuation do not count. A date, an amount or an address is one word, and so is each sign of a
/// script without spaces.
pub(super) fn words(text: &str) -> Vec<Word> {
    let (mut words, mut open) = (Vec::with_capacity(text.len() / 6), None::<Word>);
    let mut at = 0;
    while let Some(character) = text[at..].chars().next() {
        // Most of a text is plain words, which are taken whole.
        let plain = text.as_bytes()[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
        let (start, end) = (at, at + plain.max(character.len_utf8()));
        at = end;
        let is_in_a_number = || text[end..].starts_with(|next: char| next.is_ascii_digit());
        if plain > 0 || !character.is_ascii() && character.is_alphanumeric() {
            let is_alone = plain == 0 && is_unspaced(character);
            words.extend(open.take_if(|_| is_alone));
            let word = open.get_or_insert(Word { start: start as u32, end: 0, hash: 0xCBF2_9CE4_8422_2325 });
            // FNV-1a. Ledgers store what follows from it, so it must not change.
            let mix = |hash: u64, letter: u64| (hash ^ letter).wrapping_mul(0x100_0000_01B3);
            let letters = text[start..end].bytes().map(|byte| byte.to_ascii_lowercase().into());
            word.hash =
                if plain > 0 { letters.fold(word.hash, mix) } else { mix(word.hash, lowercase(character).into()) };
            word.end = end as u32;
            words.extend(open.take_if(|_| is_alone));
        } else if character.is_whitespace()
            || matches!(character, '|' | ';' | '—')
            || character == ',' && !is_in_a_number()
        {
            words.extend(open.take());
        }
    }
    words.extend(open);
    words
}

fn lowercase(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{9FFF}')
}

/// A hash for each run, in order. None is keyed yet.
pub(super) fn runs(words: &[Word]) -> impl Iterator<Item = u64> {
    let mix = |all: u64, word: &Word| (all.rotate_left(23) ^ word.hash).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    words.windows(RUN).map(move |run| run.iter().fold(0, mix))
}

/// How likely it is that two writers came to a passage by themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distinction {
    Ordinary,
    Doubtful,
    Distinctive,
}

/// `is_named` is whether a record named the owner of the text that these words are from.
pub(super) fn distinction(text: &str, words: &[Word], is_named: bool) -> Distinction {
    let written = |word: &Word| &text[word.start as usize..word.end as usize];
    let is_marked = |word: &str| {
        let stands_out = word.starts_with(char::is_uppercase) || word.len() >= 8;
        word.contains(|own: char| own.is_ascii_digit()) || stands_out && !is_a_common_word(word)
    };
    let marked = words.iter().map(written).filter(|word| is_marked(word)).take(3).count();
    let length = words.len() - words.iter().filter(|word| written(word).starts_with(is_unspaced)).count() / 2;
    // Programs share long passages that nobody copied.
    let is_code = text[extent(words)].bytes().filter(|byte| b"{}();=<>".contains(byte)).count() * 2 > words.len();
    match (length, marked) {
        (8.., _) if is_named => Distinction::Distinctive,
        (20.., _) if is_code => Distinction::Doubtful,
        _ if is_code => Distinction::Ordinary,
        (20.., _) | (10.., 1..) | (7.., 2..) | (5.., 3..) => Distinction::Distinctive,
        (10.., _) => Distinction::Doubtful,
        _ => Distinction::Ordinary,
    }
}

/// The bytes from the first word to the last.
pub(super) fn extent(words: &[Word]) -> Range<usize> {
    words.first().zip(words.last()).map_or(0..0, |(first, last)| first.start as usize..last.end as usize)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn hashes(text: &str) -> Vec<u64> {
        runs(&words(text)).collect()
    }

    #[test]
    fn names_and_figures_make_a_short_passage_distinctive() {
        for (text, expected) in [
            ("we acquire Zentrova for $42M", Distinction::Ordinary),
            ("we will acquire Zentrova in May for $42M", Distinction::Distinctive),
            ("please let us know if you have any other questions about it", Distinction::Doubtful),
            (
                "const { useState, useEffect } = require(\"react\"); export default function App() {",
                Distinction::Ordinary,
            ),
        ] {
            assert_eq!(distinction(text, &words(text), false), expected, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_passage_is_known_again_in_any_case_spacing_and_surroundings(
            passage in prop::collection::vec("[a-zé0-9]{1,9}", RUN..20),
            gap in "( |\n|, |\\.  |\\*\\* \\*\\*| \\| )",
            around in "\\PC{0,30}",
        ) {
            let rewritten = format!("{around} {} {around}", passage.join(&gap).to_uppercase());
            let found = hashes(&rewritten);
            prop_assert!(hashes(&passage.join(" ")).iter().all(|hash| found.contains(hash)));
        }
    }
}
