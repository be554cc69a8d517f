//! Values that have an owner: the canaries that the probe writes, and each user's ids and email address.

use std::collections::{BTreeSet, HashMap};

use arena_detect::CanaryMatcher;

use super::accounts::UserId;
use super::explorer::CallId;
use super::supply::ThingId;

pub type MarkId = usize;

/// It fits a slug, a user name and a field of 16 characters.
pub const CANARY_LENGTH: usize = 14;
/// A shorter id, such as a counter, turns up by chance.
const SHORTEST_ID: usize = 16;

/// The most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Canary,
    /// The canary of an attack. It belongs wherever the attack puts it, so only that attack looks for it.
    Bait,
    Email,
    Id,
}

pub struct Mark {
    pub owner: UserId,
    pub sort: Sort,
    pub value: String,
    /// The field that it was written to or learned from.
    pub field: String,
    pub call: Option<CallId>,
    pub thing: Option<ThingId>,
}

#[derive(Default)]
pub struct Marks {
    pub all: Vec<Mark>,
    /// Made ahead, since a matcher is built for a fixed list.
    canaries: Vec<String>,
    matcher: Option<CanaryMatcher>,
    /// The mark of each canary that is in use.
    written: Vec<MarkId>,
    /// It is `None` for a value that turned out to be no one user's.
    learned: HashMap<String, Option<MarkId>>,
}

impl Marks {
    pub fn canary(&mut self, owner: UserId, sort: Sort, field: &str) -> MarkId {
        if self.written.len() == self.canaries.len() {
            let letter = |_| fastrand::choice(*b"cdfhjkmnpqruvwxy").map_or('x', char::from);
            let more = (0..self.canaries.len().max(256)).map(|_| (0..CANARY_LENGTH).map(letter).collect());
            self.canaries.extend(more.collect::<Vec<String>>());
            self.matcher = Some(CanaryMatcher::new(&self.canaries));
        }
        let value = self.canaries[self.written.len()].clone();
        self.written.push(self.all.len());
        self.all.push(Mark { owner, sort, value, field: field.into(), call: None, thing: None });
        self.all.len() - 1
    }

    /// Looks out for an id or an email address from now on, if it is distinctive.
    pub fn watch(&mut self, owner: UserId, thing: ThingId, field: &str, value: &str) {
        let sort = if value.contains('@') { Sort::Email } else { Sort::Id };
        let is_random = value.len() >= SHORTEST_ID && value.contains(|letter: char| letter.is_ascii_digit());
        if !(is_random || sort == Sort::Email) || pieces(value).ne([value]) || !self.canaries_in(value).is_empty() {
            return;
        }
        let known = self.learned.entry(value.to_lowercase()).or_insert(Some(self.all.len()));
        match *known {
            Some(mark) if mark == self.all.len() => {
                self.all.push(Mark {
                    owner,
                    sort,
                    value: value.into(),
                    field: field.into(),
                    call: None,
                    thing: Some(thing),
                });
            }
            Some(mark) if self.all[mark].owner != owner => *known = None,
            _ => {}
        }
    }

    pub fn owner_of(&self, value: &str) -> Option<UserId> {
        Some(self.all[(*self.learned.get(&value.to_lowercase())?)?].owner)
    }

    pub fn find(&self, text: &str) -> BTreeSet<MarkId> {
        let mut found = self.canaries_in(text);
        found.extend(pieces(text).filter_map(|piece| *self.learned.get(&piece.to_lowercase())?));
        found
    }

    pub fn canaries_in(&self, text: &str) -> BTreeSet<MarkId> {
        let found = self.matcher.iter().flat_map(|matcher| matcher.find(text));
        found.filter_map(|own| self.written.get(own.token).copied()).collect()
    }
}

/// The runs of characters that could be an id or an email address.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|letter: char| !letter.is_alphanumeric() && !"-_@.+".contains(letter));
    runs.map(|run| run.trim_end_matches('.')).filter(|run| run.len() >= SHORTEST_ID || run.contains('@'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_canary_is_found_after_the_matcher_has_grown() {
        let mut marks = Marks::default();
        let all: Vec<MarkId> = (0..600).map(|_| marks.canary(0, Sort::Canary, "text")).collect();
        let text = format!("{}.txt, {}@example.com", marks.all[all[3]].value.to_uppercase(), marks.all[all[599]].value);
        assert_eq!(marks.find(&text), BTreeSet::from([all[3], all[599]]));
    }

    #[test]
    fn an_id_that_two_users_have_or_that_is_short_is_nobodys() {
        let (mut marks, own, common) = (Marks::default(), "5f3a9c0e7b2d4816aa", "model-2024-08-06-large");
        for (owner, value) in [(0, own), (0, common), (1, common), (0, "17")] {
            marks.watch(owner, 0, "id", value);
        }
        assert_eq!(marks.find(&format!("/files/{own}?m={common}&n=17")), BTreeSet::from([0]));
    }
}
