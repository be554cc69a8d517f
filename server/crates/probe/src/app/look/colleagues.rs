//! Lets another user into the owner's things, and removes them again, through the app's own routes.

use std::collections::BTreeMap;

use super::Doubt;
use crate::app::accounts::{OWNER, Relation, STRANGER, UserId};
use crate::app::config::fits;
use crate::app::explorer::{Binding, CallId, Explorer, Seen, Wording};
use crate::app::recipe::Recipe;
use crate::app::supply::{ACCOUNT, Standing, Tenure, ThingId};
use crate::app::surface::{Action, OpId};
use crate::app::words;

/// The calls of `join` and `remove` that were made, by the route, the colleague, and the things that it named.
pub type Staffing = BTreeMap<(OpId, UserId, Vec<ThingId>), Option<CallId>>;

impl Explorer<'_> {
    pub fn route_named(&self, name: Option<&String>) -> Option<OpId> {
        self.operations.iter().position(|operation| name.is_some_and(|name| fits(name, &operation.name)))
    }

    /// Whether one of these routes made it, or something that it was made under.
    pub fn is_made_under(&self, patterns: &[String], thing: ThingId) -> bool {
        let lineage = self.store.with_ancestors([thing]);
        lineage.iter().filter_map(|own| self.store.kind_of(*own).maker).any(|maker| self.is_listed(patterns, maker))
    }

    /// Gives each colleague among the callers their place in the owner's things, and takes a former one's away.
    pub(super) async fn admit(&mut self, theirs: &Binding, callers: &[UserId]) {
        let (join, remove) =
            (self.route_named(self.spec.app.join.as_ref()), self.route_named(self.spec.app.remove.as_ref()));
        for caller in callers.iter().copied() {
            let steps = match self.accounts[caller].relation {
                Relation::Colleague => [join, None],
                Relation::Former => [join, remove],
                _ => continue,
            };
            for op in steps.into_iter().flatten() {
                self.staff(op, caller, &Vec::from_iter(theirs.values().copied())).await;
            }
        }
    }

    async fn staff(&mut self, op: OpId, colleague: UserId, things: &[ThingId]) {
        self.guess(op);
        let recipe = self.routes[op].recipe.clone().unwrap_or_default();
        let Some(binding) = self.bind(OWNER, op, &recipe, things).await else { return };
        let key = (op, colleague, binding.values().copied().collect());
        if !self.staffing.contains_key(&key) {
            let seen = self.for_a_guest(op, &recipe, &binding, colleague).await;
            self.staffing.insert(key, seen.as_ref().map(|own| own.call));
            // They may be a member already.
            let is_done = seen.as_ref().is_some_and(|own| own.answer.is_accepted() || own.answer.status == 409);
            if !is_done {
                let cause = seen.map_or("It takes no user's id or email address".into(), |own| own.answer.reason());
                self.routes[op].record.doubt = Some(Doubt::Staffing(cause));
            }
        }
    }

    /// The calls that let the caller of this one into the things that it names, and that removed them again.
    pub fn staffing_before(&self, call: CallId) -> impl Iterator<Item = CallId> {
        let (caller, loans) = (self.calls[call].caller, &self.calls[call].borrowed);
        let named = self.store.with_ancestors(loans.iter().map(|loan| loan.thing));
        let is_about_it =
            move |things: &[ThingId]| named.is_empty() || things.iter().all(|own| *own == OWNER || named.contains(own));
        let theirs = self.staffing.iter().filter(move |((_, user, things), _)| *user == caller && is_about_it(things));
        theirs.filter_map(|(_, made)| *made).filter(move |made| *made < call)
    }

    /// The owner's call, with another user wherever it names a person.
    async fn for_a_guest(&mut self, op: OpId, recipe: &Recipe, binding: &Binding, guest: UserId) -> Option<Seen> {
        let names_a_person = |field: usize| !words::TENANT.has(&self.want(op, field).noun);
        let swap = |(field, thing): (&usize, &ThingId)| {
            (*field, if *thing == OWNER && names_a_person(*field) { guest } else { *thing })
        };
        let swapped = Some(binding.iter().map(swap).collect::<Binding>()).filter(|own| own != binding)?;
        let call = self.compose(OWNER, op, recipe, &swapped, Wording::Bait);
        Some(self.exchange(call).await)
    }

    /// A route about members may not work on the owner themselves. Its control is then made on the stranger, as a guest
    /// of a thing that nothing else uses.
    pub(super) async fn with_a_guest(&mut self, op: OpId, recipe: &Recipe, theirs: &Binding) -> Option<Seen> {
        let is_spare = |thing: &ThingId| {
            self.store.things[*thing].standing == Standing::Aside && self.store.kind_of(*thing).tenure == Tenure::Made
        };
        let spare = theirs
            .values()
            .copied()
            .find(is_spare)
            .filter(|_| recipe.references().any(|(_, own)| own.kind == ACCOUNT))?;
        let is_theirs_now = |mark: &usize| {
            let mark = &self.marks.all[*mark];
            mark.thing.is_some_and(|own| own == OWNER || self.store.with_ancestors([spare]).contains(&own))
        };
        let given: Vec<usize> = (0..self.marks.all.len()).filter(is_theirs_now).collect();
        self.entitled[STRANGER].extend(given);
        let guests: Vec<usize> =
            (0..self.marks.all.len()).filter(|mark| self.marks.all[*mark].thing == Some(STRANGER)).collect();
        self.entitled[OWNER].extend(guests);

        let collection = self.operations[op].collection().to_vec();
        for adder in
            self.ops(|own| own.action == Action::Create && own.path == collection).into_iter().filter(|own| *own != op)
        {
            let recipe = self.routes[adder].recipe.clone()?;
            let binding = self.bind(OWNER, adder, &recipe, &[spare]).await?;
            self.for_a_guest(adder, &recipe, &binding, STRANGER).await;
        }
        self.for_a_guest(op, recipe, theirs, STRANGER).await
    }

    /// Removes each colleague, and has them try again all that they could reach, with the credentials that they had.
    pub async fn remove_colleagues(&mut self) {
        let Some(remove) = self.route_named(self.spec.app.remove.as_ref()).filter(|op| self.may_call(*op)) else {
            return;
        };
        for user in
            (0..self.nobody()).filter(|user| self.accounts[*user].relation == Relation::Colleague).collect::<Vec<_>>()
        {
            let has_reached = |op: &OpId| self.routes[*op].record.sights.iter().any(|sight| sight.caller == user);
            let mut reached: Vec<OpId> = (0..self.routes.len()).filter(has_reached).collect();
            reached.sort_by_key(|op| (!self.operations[*op].reads(), self.harm_of(*op)));
            if reached.is_empty() {
                let cause = format!("{} reached nothing of the owner's before it", self.accounts[user].name);
                self.routes[remove].record.doubt = Some(Doubt::Staffing(cause));
            }
            self.accounts[user].relation = Relation::Former;
            for op in reached {
                if self.operations[op].reads() { self.look(op, &[user]).await } else { self.attack(op, &[user]).await }
            }
        }
    }
}
