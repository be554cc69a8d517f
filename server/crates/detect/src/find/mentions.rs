//! Rules that words in prose bring into play: a value after its cue, and terms that are sensitive themselves.

use super::Search;
use crate::checks::Setting;
use crate::lexicon::{Trigger, is};
use crate::rules::{Context, Rule};
use crate::words::{Case, Word};

const USUAL_REACH: usize = 4;

impl Search<'_> {
    pub(super) fn mentions(&mut self) {
        for mention in std::mem::take(&mut self.words.mentions) {
            for rule in mention.entry.rules(Trigger::Cue) {
                self.value_after_cue(mention.last, rule);
            }
            for rule in mention.entry.rules(Trigger::Term) {
                if self.is_personal(mention.first, mention.last, rule.context) {
                    self.add(self.words.span(mention.first, mention.last), rule);
                }
            }
        }
    }

    /// Only the first number after a cue is its value.
    fn value_after_cue(&mut self, cue: usize, rule: &'static Rule) -> Option<()> {
        let (words, pattern) = (&self.words, rule.value.as_ref()?);
        let reach = cue + 1..words.all.len().min(cue + 3 + rule.reach.unwrap_or(USUAL_REACH));
        let number = reach.clone().find(|index| words.all[*index].has_digit)?;
        let is_broken = |index: usize| {
            let gap = words.gap_before(index);
            let is_wrapped = matches!(gap, "\n" | "\r\n") && words.all[index - 1].is(is::FILLER);
            gap.len() > 8
                || words.starts_sentence(index) && !is_wrapped && !gap.trim_start_matches('*').starts_with([':', '?'])
        };
        let is_about_a_thing = number > cue + 2 && words.names_a_thing(number)
            || number == cue + 2 && words.all[cue + 1].is(is::THING) && words.text_of(cue + 1).len() > 2;
        if (cue + 1..=number).any(is_broken) || is_about_a_thing || words.all[number].case == Case::Placeholder {
            return None;
        }
        // A value may open with a month, a currency or a few capitals.
        let end = self.text.floor_char_boundary(words.all[number].end + 60);
        let value = (number.saturating_sub(1).max(cue + 1)..=number)
            .filter(|first| *first < reach.start + rule.reach.unwrap_or(USUAL_REACH))
            .find_map(|first| {
                let start = words.all[first].start;
                let gap = words.gap_before(first);
                let signs = gap.len() - gap.trim_end_matches(['+', '(', '$', '€', '£', '¥', '₹']).len();
                pattern.at(self.text, start - signs..end).or_else(|| pattern.at(self.text, start..end))
            })?;
        let goes_on =
            matches!(self.text.as_bytes()[value.end..], [b'.' | b':' | b'-' | b'/', b'0'..=b'9', ..] | [b'%', ..]);
        let passes = rule.value_check.is_none_or(|check| check.passes(&self.text[value.clone()], Setting::Bare));
        let is_fraction = matches!(self.text.as_bytes()[..value.start], [.., b'0'..=b'9', b'.']);
        (passes && !goes_on && !is_fraction).then(|| _ = self.add(value, rule))
    }

    fn is_personal(&self, first: usize, last: usize, context: Context) -> bool {
        let words = &self.words;
        let sentence = words.sentence(first);
        let says =
            |roles: u32| sentence.clone().any(|index| !(first..=last).contains(&index) && words.all[index].is(roles));
        let is_a_name = |word: &Word| word.is(is::GIVEN) && !word.is(is::COMMON) && word.case == Case::Title;
        let names_someone = || words.all[sentence.clone()].iter().any(is_a_name);
        let is_clinical = || {
            let has_dose = words.all.get(last + 1).is_some_and(|next| next.has_digit)
                && self.text[words.all[last].end..]
                    .split(' ')
                    .take(3)
                    .any(|part| part.trim_end_matches([',', '.']).ends_with("mg"));
            let is_idiom = words.all.get(last + 1).is_some_and(|_| ["of", "about"].contains(&words.text_of(last + 1)));
            has_dose
                || !is_idiom
                    && (first.saturating_sub(3).max(sentence.start)..first)
                        .any(|index| words.all[index].is(is::CLINICAL))
        };
        // Part of an identifier, a path or an address.
        let is_glued = words.gap_before(first).ends_with(['_', '/', '.', '@'])
            || words.gap_before(last + 1).starts_with(['_', '=', '(', '@']);
        let is_about_someone = || {
            sentence.clone().any(|index| {
                words.all[index].is(is::PERSON)
                    && !["i", "me", "you", "they", "their"]
                        .iter()
                        .any(|word| words.text_of(index).eq_ignore_ascii_case(word))
            }) || names_someone()
        };
        !is_glued
            && match context {
                Context::Clinical => is_clinical() && (!says(is::GENERAL) || is_about_someone()),
                Context::Person => is_about_someone() && !says(is::GENERAL) || self.label.roles & is::PERSON != 0,
                Context::NotGeneral => !says(is::GENERAL) || is_about_someone(),
            }
    }
}
