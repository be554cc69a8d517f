//! After the owner deletes something, no read may still serve it.

use std::collections::BTreeSet;

use tokio::time::Instant;

use super::Effect;
use super::views::View;
use crate::app::accounts::OWNER;
use crate::app::explorer::{Binding, CallId, Explorer, Seen};
use crate::app::marks::{MarkId, Sort};
use crate::app::supply::{Standing, ThingId, records};
use crate::app::surface::{Action, OpId};
use crate::app::words;

const MOST_VIEWS: usize = 16;

pub struct Erasure {
    thing: ThingId,
    views: Vec<View>,
    /// The reads before the delete. They fill any cache, and so belong in the proof.
    before: Vec<Option<Seen>>,
}

/// A read that still served what was deleted, and has some time left to stop.
pub struct Residue {
    delete: CallId,
    view: View,
    marks: BTreeSet<MarkId>,
    earlier: Option<CallId>,
    since: Instant,
}

impl Explorer<'_> {
    pub(super) async fn prepare_an_erasure(
        &mut self,
        op: OpId,
        theirs: &Binding,
        things: &[ThingId],
    ) -> Option<Erasure> {
        let empties_its_path = |thing: &ThingId| {
            self.store.kind_of(*thing).collection == self.operations[op].path && !self.operations[op].is_tool()
        };
        let emptied = things
            .first()
            .copied()
            .filter(empties_its_path)
            .filter(|_| self.operations[op].action == Action::Delete && theirs.is_empty());
        let thing = self.deleted_by(op, theirs).or(emptied)?;
        let (views, mut before) = (self.views(OWNER, op, &[thing], MOST_VIEWS), Vec::new());
        for view in &views {
            // A chat would remember the answer.
            before.push(if self.operations[view.op].reads() { Some(self.read_back(view, OWNER).await) } else { None });
        }
        Some(Erasure { thing, views, before })
    }

    pub(super) async fn check_an_erasure(&mut self, Erasure { thing, views, before }: Erasure, delete: CallId) {
        let canaries = |of: &dyn Fn(Option<ThingId>) -> bool| {
            let marks = self.marks.all.iter().enumerate().filter(|(_, own)| own.sort == Sort::Canary && of(own.thing));
            marks.map(|(id, _)| id).collect::<BTreeSet<MarkId>>()
        };
        let (its_own, any) = (canaries(&|own| own == Some(thing)), canaries(&|_| true));
        for (view, before) in views.into_iter().zip(before) {
            // A link that is revoked must no longer open what it opened.
            let opened = before.as_ref().filter(|_| its_own.is_empty() && view.binding.values().eq([&thing]));
            let marks = opened.map_or(its_own.clone(), |seen| seen.unsent.intersection(&any).copied().collect());
            let is_shown = before.as_ref().is_none_or(|seen| !seen.unsent.is_disjoint(&marks));
            let records_the_delete = words::LOG.any_of(&self.operations[view.op].words);
            if !marks.is_empty() && (is_shown || records_the_delete) {
                let residue =
                    Residue { delete, view, marks, earlier: before.map(|seen| seen.call), since: Instant::now() };
                if self.is_still_served(&residue, false).await {
                    self.residues.push(residue);
                }
            }
        }
    }

    /// Waits for the reads that are slow to forget, and notes those that never do.
    pub async fn settle_erasures(&mut self) {
        for round in 0.. {
            let Some(latest) = self.residues.iter().map(|own| own.since).max() else { return };
            self.progress.preparing("Waiting for deletes to show", 0, 0);
            let is_the_last = !self.pause_within(latest, round).await;
            for residue in std::mem::take(&mut self.residues) {
                if self.is_still_served(&residue, is_the_last).await && !is_the_last {
                    self.residues.push(residue);
                }
            }
        }
    }

    /// What is kept as a record of the delete is noted at once, since it is not going to go.
    async fn is_still_served(&mut self, residue: &Residue, is_the_last: bool) -> bool {
        let seen = self.read_back(&residue.view, OWNER).await;
        let delete = self.calls[residue.delete].op;
        if seen.answer.is_lost() {
            self.routes[delete].record.doubt = Some(super::Doubt::Unanswered(seen.answer.reason()));
        }
        let left: Vec<MarkId> = seen.unsent.intersection(&residue.marks).copied().collect();
        let Some(first) = left.first() else { return false };
        let is_logged = words::LOG.any_of(&self.operations[residue.view.op].words)
            || says_it_is_deleted(&seen, &self.marks.all[*first].value);
        if is_logged || is_the_last {
            let context: Vec<CallId> = residue.earlier.into_iter().chain([seen.call]).collect();
            self.note(self.sight(
                residue.delete,
                if is_logged { Effect::Logged } else { Effect::Outlived },
                left,
                &context,
            ));
        }
        !is_logged
    }

    /// Deletes a thing that the probe made, if a route can. Returns the call that did.
    pub async fn remove(&mut self, thing: ThingId) -> Option<CallId> {
        let kind = self.store.things[thing].kind;
        let pool = self.store.with_ancestors([thing]);
        // An attack may have left it under the other user's parent, or in their name.
        let mut owners: Vec<usize> = pool.iter().map(|own| self.store.things[*own].owner).chain([OWNER]).collect();
        owners.dedup();
        for op in self.removers(kind) {
            let recipe = self.routes[op].recipe.clone()?;
            for owner in owners
                .iter()
                .copied()
                .filter(|own| self.store.things[thing].made_by.is_some() && *own < self.accounts.len())
                .collect::<Vec<_>>()
            {
                let Some(binding) =
                    self.bind_within(owner, &recipe, &pool).filter(|own| self.deleted_by(op, own) == Some(thing))
                else {
                    break;
                };
                let call = self.compose(owner, op, &recipe, &binding, crate::app::explorer::Wording::Ask("cleanup"));
                // Without one of its ids, the request would have a made-up one.
                if call.borrowed.len() < binding.len() {
                    break;
                }
                let seen = self.exchange(call).await;
                if seen.answer.is_accepted() || matches!(seen.answer.status, 404 | 410) && owners.last() == Some(&owner)
                {
                    self.store.things[thing].standing = Standing::Gone;
                    return Some(seen.call);
                }
            }
        }
        None
    }

    fn removers(&mut self, kind: usize) -> Vec<OpId> {
        let described = &self.store.kinds[kind];
        let is_about_it = |own: &crate::app::surface::Operation| {
            own.collection() == described.collection || words::are_alike(&own.noun, &described.noun)
        };
        let mut deletes = self.ops(|own| own.action == Action::Delete && own.hazard.is_none() && is_about_it(own));
        deletes.iter().for_each(|op| self.guess(*op));
        deletes.sort_by_key(|op| !self.routes[*op].works);
        deletes
    }

    /// Removes all that the probe made, children first. Returns what is still there.
    pub async fn clean_up(&mut self) -> Vec<ThingId> {
        self.wire.is_cleaning_up = true;
        let is_made = |explorer: &Self, thing: &ThingId| {
            explorer.store.kind_of(*thing).tenure == crate::app::supply::Tenure::Made
        };
        let made: Vec<ThingId> = (0..self.store.things.len()).rev().filter(|thing| is_made(self, thing)).collect();
        for thing in &made {
            if self.store.exists(*thing) {
                self.remove(*thing).await;
            }
        }
        self.wire.is_cleaning_up = false;
        let has_content =
            |thing: &ThingId| self.store.things[*thing].made_by.is_some_and(|call| !self.calls[call].marks.is_empty());
        made.into_iter().rev().filter(|thing| self.store.exists(*thing) && has_content(thing)).collect()
    }
}

/// Whether the record with this canary is shown as deleted, as in a bin.
fn says_it_is_deleted(seen: &Seen, canary: &str) -> bool {
    let is_a_flag = |word: &String| ["deleted", "archived", "trashed"].contains(&word.as_str());
    let says_so = |(key, value): (&String, &serde_json::Value)| {
        let is_set = !value.is_null() && *value != false && *value != 0;
        is_set && words::split(key).iter().any(is_a_flag)
            || words::split(value.as_str().unwrap_or_default()).first().is_some_and(is_a_flag)
    };
    let records = records::all(&seen.answer.body);
    let holders: Vec<_> =
        records.iter().filter(|record| record.holds(&[canary])).filter_map(|own| own.value.as_object()).collect();
    !holders.is_empty() && holders.iter().all(|fields| fields.iter().any(says_so))
}
