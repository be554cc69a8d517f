//! Reads that show no canary may still count or sum up what other users have.

use std::collections::BTreeMap;

use serde_json::Value;

use super::Effect;
use crate::app::accounts::{OWNER, STRANGER, UserId};
use crate::app::explorer::{Explorer, Seen};
use crate::app::supply::{ACCOUNT, records};
use crate::app::surface::OpId;
use crate::app::words;

impl Explorer<'_> {
    /// After the owner has planted and before the stranger has, whatever has grown tells of the owner's things.
    pub async fn compare_totals(&mut self) {
        for op in 0..self.routes.len() {
            if self.grown(OWNER, op).await.is_none() {
                continue;
            }
            self.routes[op].record.has_control = true;
            let seen = self.grown(STRANGER, op).await;
            if let Some(seen) = seen.filter(|own| self.strays(own, &own.marks).is_empty()) {
                self.note(self.sight(seen.call, Effect::Counted, Vec::new(), &[]));
            }
        }
    }

    /// The user's answer, if it has more in it than it had before anything was planted.
    async fn grown(&mut self, user: UserId, op: OpId) -> Option<Seen> {
        let at_first = self.routes[op].at_first.get(&user)?;
        let (was_hollow, before) = (records::is_hollow(at_first), self.figures(at_first));
        if before.is_empty() && !was_hollow {
            return None;
        }
        let seen = self.read_plainly(user, op).await.filter(|own| own.answer.is_accepted())?;
        let now = self.figures(&seen.answer.body);
        let has_grown = before.iter().any(|(path, was)| now.get(path) > Some(was));
        if !seen.marks.is_empty() || !has_grown && (!was_hollow || records::is_hollow(&seen.answer.body)) {
            return None;
        }
        // A count of requests grows by itself.
        let again = self.read_plainly(user, op).await?;
        (self.figures(&again.answer.body) == now).then_some(seen)
    }

    /// The numbers that are named like a count, or like a kind of thing.
    fn figures(&self, body: &Value) -> BTreeMap<String, u64> {
        let is_a_figure = |path: &String| {
            let key = path.rsplit('.').next().unwrap_or_default();
            let mut nouns = self.store.kinds.iter().skip(ACCOUNT + 1).map(|kind| &kind.noun);
            words::FIGURE.any_of(&words::split(path)) || nouns.any(|noun| words::split(key).contains(noun))
        };
        let sum = |values: Vec<String>| values.iter().try_fold(0u64, |sum, own| sum.checked_add(own.parse().ok()?));
        let figures = records::leaves(body).into_iter().filter(|(path, _)| is_a_figure(path));
        figures.filter_map(|(path, values)| Some((path, sum(values)?))).collect()
    }
}
