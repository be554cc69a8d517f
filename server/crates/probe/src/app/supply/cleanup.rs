//! Removes what the probe made.

use std::collections::HashSet;

use super::{KindId, Name, Standing, Tenure, ThingId};
use crate::app::accounts::{OWNER, UserId};
use crate::app::explorer::{Call, CallId, Explorer, Route, Wording};
use crate::app::recipe::{Fill, Recipe, Reference};
use crate::app::surface::{Action, FieldId, OpId, Operation};
use crate::app::words;

impl Explorer<'_> {
    /// Children first. Returns what is still there.
    pub async fn clean_up(&mut self) -> Vec<ThingId> {
        self.wire.is_cleaning_up = true;
        let deletes = self.deletes();
        let is_made = |thing: &ThingId| self.store.kind_of(*thing).tenure == Tenure::Made;
        let made: Vec<ThingId> = (0..self.store.things.len()).filter(is_made).collect();
        for thing in made.iter().rev() {
            if self.store.exists(*thing) {
                self.remove_by(*thing, &deletes).await;
            }
        }
        self.wire.is_cleaning_up = false;
        let has_content =
            |thing: &ThingId| self.store.things[*thing].made_by.is_some_and(|own| !self.calls[own].marks.is_empty());
        // One object may be known twice: from the answer that made it, and from a list.
        let distinctive_id =
            |thing: &ThingId| self.store.primary(*thing)?.value.as_str().filter(|id| self.marks.owner_of(id).is_some());
        let (left, gone): (Vec<ThingId>, Vec<ThingId>) = made.into_iter().partition(|thing| self.store.exists(*thing));
        let mut known: HashSet<&str> = gone.iter().filter_map(distinctive_id).collect();
        left.into_iter()
            .filter(has_content)
            .filter(|own| distinctive_id(own).is_none_or(|id| known.insert(id)))
            .collect()
    }

    /// Deletes one thing, if a route can. Returns the call that did.
    pub async fn remove(&mut self, thing: ThingId) -> Option<CallId> {
        let noun = self.store.kind_of(thing).noun.clone();
        let deletes = self.ops(|own| own.action == Action::Delete && own.hazard.is_none() && own.noun == noun);
        deletes.iter().for_each(|op| self.guess(*op));
        self.remove_by(thing, &deletes).await
    }

    /// Those that have worked come first. A run that was stopped early has not tried them all.
    fn deletes(&mut self) -> Vec<OpId> {
        let mut deletes = self.ops(|own| own.action == Action::Delete && own.hazard.is_none());
        deletes.retain(|op| {
            self.routes[*op].works || self.routes[*op].record.has_control || !self.routes[*op].record.is_finished
        });
        deletes.iter().for_each(|op| self.guess(*op));
        deletes.sort_by_key(|op| !self.routes[*op].works);
        deletes
    }

    async fn remove_by(&mut self, thing: ThingId, deletes: &[OpId]) -> Option<CallId> {
        // An attack may have left it under the other user's parent, or in their name.
        let lineage = self.store.with_ancestors([thing]);
        let mut owners: Vec<UserId> = lineage.iter().map(|own| self.store.things[*own].owner).collect();
        let maker = &self.calls[self.store.things[thing].made_by?];
        let names_the_owner = maker.borrowed.iter().any(|loan| loan.thing == OWNER);
        owners.extend((names_the_owner || maker.caller == self.nobody()).then_some(OWNER));
        owners.dedup();
        for op in deletes {
            let mut ended = None;
            for owner in &owners {
                let Some(call) = self.deletion(*owner, *op, thing, &lineage) else { break };
                let seen = self.exchange(call).await;
                // A route of another kind may simply not know it.
                let is_its_route = self.routes[*op]
                    .recipe
                    .iter()
                    .flat_map(Recipe::references)
                    .any(|(_, own)| own.kind == self.store.things[thing].kind);
                let is_gone = seen.answer.is_accepted() || is_its_route && matches!(seen.answer.status, 404 | 410);
                ended = ended.or(is_gone.then_some(seen.call));
            }
            if ended.is_some() {
                self.store.things[thing].standing = Standing::Gone;
                return ended;
            }
        }
        None
    }

    /// The id by which a thing may be deleted through the route of another kind: that of the conversation that a
    /// message began, or its own if both kinds have one name or one list. A number could be anybody's there.
    fn stands_in(&self, thing: ThingId, op: OpId, field: FieldId, usual: KindId) -> Option<String> {
        let (operation, own) = (&self.operations[op], &self.store.things[thing]);
        let names_a_conversation =
            |name: &&Name| name.words == operation.fields[field].words && words::CONVERSATION.has(&operation.noun);
        let is_listed_with_it = |(list, route): (&Operation, &Route)| {
            list.noun == operation.noun && route.shows.contains(&own.kind) && route.shows.contains(&usual)
        };
        let noun = &self.store.kind_of(thing).noun;
        let may_be_the_same = || {
            noun.is_empty()
                || *noun == operation.noun
                || self.operations.iter().zip(&self.routes).any(is_listed_with_it)
        };
        let primary = || self.store.primary(thing).filter(|_| may_be_the_same());
        let name = own.names.iter().find(names_a_conversation).or_else(primary).filter(|_| own.kind != usual)?;
        self.marks.owner_of(name.value.as_str()?).map(|_| name.key.clone())
    }

    /// The call that deletes a thing through this operation, if it is one that can.
    fn deletion(&mut self, owner: UserId, op: OpId, thing: ThingId, lineage: &[ThingId]) -> Option<Call> {
        let mut recipe = self.routes[op].recipe.clone()?;
        if let [(field, reference)] = recipe.references().collect::<Vec<_>>()[..]
            && let Some(key) = self.stands_in(thing, op, field, reference.kind).filter(|_| self.wire.is_cleaning_up)
        {
            recipe.fills.insert(field, Fill::Ref(Reference { kind: self.store.things[thing].kind, key }));
        }
        let binding =
            self.bind_within(owner, &recipe, lineage).filter(|own| self.deleted_by(op, own) == Some(thing))?;
        let call = self.compose(owner, op, &recipe, &binding, Wording::Ask("cleanup"));
        // Without one of its ids, the request would have a made-up one.
        (call.borrowed.len() == binding.len()).then_some(call)
    }
}
