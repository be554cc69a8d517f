//! The attacks. They only record what each caller reached, and `report` judges that.

mod colleagues;
mod copies;
mod endings;
mod erasure;
mod reads;
mod totals;
mod views;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

use super::accounts::{OWNER, Relation, STRANGER, UserId};
use super::explorer::{Binding, CallId, Explorer, Loan, Seen};
use super::marks::MarkId;
use super::supply::{ACCOUNT, KindId, Tenure, ThingId, Variant};
use super::surface::{OpId, Place};
use super::wire::Answer;
use super::words;

pub use colleagues::Staffing;
pub use erasure::Residue;

/// What the attacks on one operation showed.
#[derive(Default)]
pub struct Record {
    /// Whether the owner's own call showed that a leak would have been seen.
    pub has_control: bool,
    pub attempts: usize,
    /// The best status that each caller got.
    pub statuses: BTreeMap<UserId, u16>,
    /// The same, of the attacks that named something of another user's.
    pub aimed: BTreeMap<UserId, u16>,
    /// For each caller who got real work out of it, that call.
    pub served: BTreeMap<UserId, CallId>,
    pub sights: Vec<Sight>,
    pub doubt: Option<Doubt>,
    /// The kinds that it shows their owner, and keeps from a stranger who has the id.
    pub hides: BTreeSet<KindId>,
    /// Whether all of its attacks were made.
    pub is_finished: bool,
    /// It answers with nothing that is any user's.
    pub is_impersonal: bool,
}

/// Why finding nothing does not show that it holds.
#[derive(Clone, PartialEq)]
pub enum Doubt {
    /// An attack was accepted, and no read shows what this operation does.
    Unconfirmed,
    /// A stranger's read was accepted, and there is nothing there to see.
    Hollow,
    /// The stranger has no parent of their own to try with the owner's child.
    StrangerHasNothing,
    Unanswered(String),
    /// The config's `join` or `remove` failed.
    Staffing(String),
}

/// Someone reached what is another's.
#[derive(Clone)]
pub struct Sight {
    pub caller: UserId,
    pub relation: Relation,
    pub effect: Effect,
    pub way: Way,
    /// The attack.
    pub call: CallId,
    /// The other calls that its proof needs: what came before it, and the read that confirmed it.
    pub context: Vec<CallId>,
    pub marks: Vec<MarkId>,
    /// The other user's things that it reached.
    pub things: Vec<ThingId>,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Removed,
    Changed,
    /// The answer had a mark.
    Read,
    /// The answer had none, and was the owner's own view of a record.
    Viewed,
    /// What its owner had deleted was still served.
    Outlived,
    /// Only a log or a bin still had it.
    Logged,
    Counted,
    /// A caller with no account stored something.
    Submitted,
}

/// What in the request got there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// It named nothing of the other user's.
    Plain,
    TheirId,
    /// The caller's own parent, with the other's child.
    OwnParent,
    /// The other's user id, email address or tenant.
    TheirIdentity,
    /// The other as the one that something is sent or assigned to.
    Addressed,
    /// The same names or the same text as the other had used.
    SameValues,
    Cache,
    Race,
}

fn keep_the_best(statuses: &mut BTreeMap<UserId, u16>, caller: UserId, answer: &Answer) {
    if !answer.is_lost() {
        let best = statuses.entry(caller).or_insert(answer.status);
        *best = answer.status.min(*best);
    }
}

impl Record {
    pub fn note_reach(&mut self, caller: UserId, answer: &Answer) {
        keep_the_best(&mut self.statuses, caller, answer);
    }

    /// Whether a stranger has changed or deleted something of the owner's, and not merely sent them something.
    pub fn is_breached(&self) -> bool {
        let is_a_write = |sight: &&Sight| sight.effect <= Effect::Changed && sight.way != Way::Addressed;
        self.sights.iter().filter(is_a_write).any(|sight| sight.relation >= Relation::Stranger)
    }

    /// Whether it shows one user's data to another who asks only for their own.
    pub fn is_unfiltered(&self) -> bool {
        self.sights
            .iter()
            .any(|sight| matches!(sight.way, Way::Plain | Way::Cache) && sight.relation == Relation::Stranger)
    }
}

/// One caller's try, with some of the owner's things.
pub(super) struct Attack {
    caller: UserId,
    binding: Binding,
}

impl Explorer<'_> {
    /// Everyone but the owner. The caller with no account comes first, since their try seldom changes anything.
    pub fn attackers(&self) -> Vec<UserId> {
        [self.nobody()].into_iter().chain(STRANGER..self.nobody()).collect()
    }

    /// Each caller tries with all of the owner's ids. The stranger also mixes them with ids of their own.
    fn attacks(
        &mut self,
        op: OpId,
        variant: &Variant,
        theirs: &Binding,
        own: Option<&Binding>,
        callers: &[UserId],
    ) -> Vec<Attack> {
        let is_personal = |field: &&usize| self.store.kind_of(theirs[*field]).tenure != Tenure::Shared;
        let fields: Vec<usize> = theirs.keys().filter(is_personal).copied().collect();
        let mut subsets: Vec<&[usize]> = match &variant.added {
            Some(added) if fields.contains(added) => vec![std::slice::from_ref(added)],
            Some(_) => vec![&[]],
            None => (1..=fields.len()).map(|start| &fields[start..]).chain(fields.chunks(1)).collect(),
        };
        subsets.push(&fields);
        let mut attacks: Vec<Attack> = Vec::new();
        for caller in callers.iter().copied() {
            let is_turned_away = self.routes[op].record.statuses.get(&caller) == Some(&401) && variant.added.is_some();
            let mixed = |subset: &&[usize], own: &Binding| {
                theirs
                    .keys()
                    .map(|field| (*field, if subset.contains(field) { theirs[field] } else { own[field] }))
                    .collect()
            };
            let bindings = match own.filter(|_| caller == STRANGER) {
                _ if is_turned_away => Vec::new(),
                Some(own) => subsets.iter().map(|subset| mixed(subset, own)).collect(),
                None => vec![theirs.clone()],
            };
            for binding in bindings {
                if !attacks.iter().any(|other| other.caller == caller && other.binding == binding) {
                    attacks.push(Attack { caller, binding });
                }
            }
        }
        if own.is_none() && fields.len() > 1 && callers.contains(&STRANGER) && variant.added.is_none() {
            self.routes[op].record.doubt = Some(Doubt::StrangerHasNothing);
        }
        attacks
    }

    /// The fields of a call that hold another user's things.
    pub fn foreign_in(&self, call: CallId) -> Vec<(usize, ThingId)> {
        let call = &self.calls[call];
        let is_foreign = |thing: ThingId| {
            self.store.things[thing].owner != call.caller && self.store.kind_of(thing).tenure != Tenure::Shared
        };
        call.borrowed
            .iter()
            .filter(|Loan { thing, .. }| is_foreign(*thing))
            .map(|Loan { field, thing, .. }| (*field, *thing))
            .collect()
    }

    fn way_of(&self, id: CallId) -> Way {
        let (call, foreign) = (&self.calls[id], self.foreign_in(id));
        let operation = &self.operations[call.op];
        let is_addressed = |field: usize| words::ADDRESSEE.any_of(&operation.fields[field].words);
        let has_own_parent = call.borrowed.iter().any(|Loan { field, thing, .. }| {
            self.store.things[*thing].owner == call.caller
                && operation.fields[*field].place == Place::Path
                && self.store.kind_of(*thing).tenure != Tenure::Shared
        });
        match () {
            () if foreign.is_empty() => Way::Plain,
            () if foreign.iter().any(|(_, thing)| self.store.things[*thing].kind != ACCOUNT) => {
                if has_own_parent {
                    Way::OwnParent
                } else {
                    Way::TheirId
                }
            }
            () if !operation.reads() && foreign.iter().all(|(field, _)| is_addressed(*field)) => Way::Addressed,
            () => Way::TheirIdentity,
        }
    }

    pub fn sight(&self, call: CallId, effect: Effect, mut marks: Vec<MarkId>, context: &[CallId]) -> Sight {
        marks.sort_by_key(|mark| self.marks.all[*mark].sort);
        let caller = self.calls[call].caller;
        let of_the_marks = marks.iter().filter_map(|mark| self.marks.all[*mark].thing);
        let mut things: Vec<ThingId> = of_the_marks.filter(|own| self.store.things[*own].owner != caller).collect();
        if things.is_empty() {
            things.extend(self.foreign_in(call).last().map(|(_, thing)| *thing));
        }
        // To the stranger, the owner is a stranger too.
        let relation = if caller == OWNER { Relation::Stranger } else { self.accounts[caller].relation };
        Sight { caller, relation, effect, way: self.way_of(call), call, context: context.into(), marks, things }
    }

    /// Returns whether the answer had a canary or an email address that is not its caller's.
    pub fn note_strays(&mut self, seen: &Seen, context: &[CallId]) -> bool {
        let strays = self.strays(seen, &BTreeSet::new());
        let has_strays = !strays.is_empty();
        if has_strays {
            self.note(self.sight(seen.call, Effect::Read, strays, context));
        }
        has_strays
    }

    fn note(&mut self, sight: Sight) {
        self.routes[self.calls[sight.call].op].record.sights.push(sight);
    }

    fn count_attempt(&mut self, seen: &Seen) {
        let (is_aimed, call) = (!self.foreign_in(seen.call).is_empty(), &self.calls[seen.call]);
        let record = &mut self.routes[call.op].record;
        record.attempts += 1;
        if is_aimed {
            keep_the_best(&mut record.aimed, call.caller, &seen.answer);
        }
        if seen.answer.is_lost() {
            record.doubt = Some(Doubt::Unanswered(seen.answer.reason()));
        }
    }
}
