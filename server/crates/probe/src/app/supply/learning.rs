//! Makes an operation work for the owner: tries ids, and repairs the request from the app's answers.

use std::cmp::Reverse;

use super::references::Score;
use super::{ACCOUNT, Tenure, ThingId};
use crate::app::accounts::OWNER;
use crate::app::explorer::{Explorer, Route, Seen, Wording};
use crate::app::recipe::{Effort, Fill, Recipe, draft, is_an_id, repair::repair};
use crate::app::surface::{Action, FieldId, OpId, Operation, Place};

const MOST_CHOICES: usize = 5;
const WIDEST_SEARCH: usize = 32;
const MOST_TRIES: usize = 10;
/// An app may answer first and commit afterwards, as FastAPI's dependencies do.
const COMMIT: std::time::Duration = std::time::Duration::from_millis(30);
/// For two ids of which one was made under the other.
const FOR_BELONGING_TOGETHER: Score = 35;

/// Where an id may come from. Each is tried only when those before it lead nowhere.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Daring {
    Known,
    /// From a list that the app gives the user.
    Found,
    MadeUp,
}

impl Daring {
    pub const ALL: [Self; 3] = [Self::Known, Self::Found, Self::MadeUp];
}

/// What goes into each field that takes an id.
type Choice = Vec<(FieldId, Fill)>;

impl Explorer<'_> {
    /// The operations that may be called, parents first.
    pub fn ops(&self, is_wanted: impl Fn(&Operation) -> bool) -> Vec<OpId> {
        let mut ops: Vec<OpId> =
            (0..self.operations.len()).filter(|op| is_wanted(&self.operations[*op]) && self.may_call(*op)).collect();
        ops.sort_by_key(|op| (self.operations[*op].acts(), self.operations[*op].path.len()));
        ops
    }

    pub fn takes_an_id(&self, op: OpId) -> bool {
        let operation = &self.operations[op];
        draft(operation, Effort::Bare).names_nothing(operation)
    }

    /// Returns whether it has come to work.
    pub async fn learn(&mut self, op: OpId, daring: Daring) -> bool {
        let Route { works, is_being_learned, is_given_up, .. } = self.routes[op];
        if works || is_being_learned || is_given_up || !self.may_call(op) || self.has_stopped() {
            return false;
        }
        self.routes[op].is_being_learned = true;
        if daring >= Daring::Found {
            Box::pin(self.discover_for(op)).await;
        }
        for choice in self.choices(op, daring) {
            if self.routes[op].tried.contains(&choice) {
                continue;
            }
            self.routes[op].tried.push(choice.clone());
            let Some((recipe, seen)) = Box::pin(self.try_choice(op, &choice)).await else { continue };
            if self.take_result(op, recipe, &seen) {
                break;
            }
        }
        self.routes[op].is_being_learned = false;
        self.routes[op].works
    }

    /// Returns whether no other ids need be tried.
    fn take_result(&mut self, op: OpId, recipe: Recipe, seen: &Seen) -> bool {
        let (shows_own, operation) = (self.shows_own(seen), &self.operations[op]);
        let route = &mut self.routes[op];
        let is_vacuous = matches!(operation.action, Action::Read | Action::Delete) && recipe.names_nothing(operation);
        if seen.answer.is_accepted() && !is_vacuous {
            // Other ids may give a read more to show.
            if !route.works || shows_own {
                (route.works, route.recipe) = (true, Some(recipe));
            }
            return shows_own || !operation.reads();
        }
        // "Already a member" shows that this is how the route names a user.
        let knows_the_user = seen.answer.status == 409 && recipe.references().any(|(_, own)| own.kind == ACCOUNT);
        let had_real_ids = route.recipe.as_ref().is_some_and(|own| !own.names_nothing(operation));
        if !route.works && !had_real_ids {
            (route.failure, route.recipe) = (Some((seen.answer.status, seen.answer.reason())), Some(recipe));
        }
        if knows_the_user && !route.works {
            route.is_given_up = true;
        }
        knows_the_user || matches!(seen.answer.status, 0 | 401 | 405 | 501 | 503)
    }

    /// Gives an operation its likeliest recipe without calling it.
    pub fn guess(&mut self, op: OpId) {
        self.routes[op].recipe = self.likeliest_recipe(op);
    }

    pub fn likeliest_recipe(&self, op: OpId) -> Option<Recipe> {
        let guessed = || Some(self.drafted(op, Effort::Rich, self.choices(op, Daring::MadeUp).first()?));
        let is_real = |own: &Recipe| self.routes[op].works || !own.names_nothing(&self.operations[op]);
        self.routes[op].recipe.clone().filter(is_real).or_else(guessed)
    }

    fn drafted(&self, op: OpId, effort: Effort, choice: &Choice) -> Recipe {
        let mut recipe = draft(&self.operations[op], effort);
        for (field, fill) in &mut recipe.fills {
            let chosen = choice.iter().find(|(own, _)| own == field).map(|(_, fill)| fill.clone());
            // A repair may have brought in a field that takes an id.
            let likeliest = || self.references(op, *field).into_iter().next().map(|(_, own)| Fill::Ref(own));
            *fill = chosen.or_else(|| (*fill == Fill::NewId).then(likeliest).flatten()).unwrap_or(fill.clone());
        }
        recipe
    }

    /// Returns the request that was accepted, or else the one that came closest.
    async fn try_choice(&mut self, op: OpId, choice: &Choice) -> Option<(Recipe, Seen)> {
        let (mut efforts, mut closest) = (Effort::ALL.into_iter().peekable(), None);
        let mut refused: Vec<Recipe> = Vec::new();
        let mut binding = None;
        while let Some(effort) = efforts.peek().copied().filter(|_| refused.len() < MOST_TRIES) {
            let recipe = self.drafted(op, effort, choice);
            if refused.iter().any(|own| own.fills == recipe.fills) {
                efforts.next();
                continue;
            }
            let start = binding.take().unwrap_or_else(Vec::new);
            let bound = if start.is_empty() {
                self.aim(OWNER, op, &recipe, &[]).await?
            } else {
                self.bind(OWNER, op, &recipe, &start).await?
            };
            binding = Some(bound.values().copied().collect());
            let topic = self.topics[OWNER].clone();
            let wording = if self.operations[op].reads() { Wording::Ask(&topic) } else { Wording::Plant };
            let call = self.compose(OWNER, op, &recipe, &bound, wording);
            let is_brand_new = |thing: &ThingId| self.store.things[*thing].made_by == self.calls.len().checked_sub(1);
            let may_be_early = bound.values().any(is_brand_new);
            let mut seen = self.send(call.clone()).await;
            if may_be_early && matches!(seen.answer.status, 403 | 404) && self.wire.pause(COMMIT).await {
                seen = self.send(call).await;
            }
            if seen.answer.is_accepted() {
                self.note_deletion(op, &recipe, &bound);
                return Some((recipe, seen));
            }
            let has_optional_ids = recipe.fills.iter().any(|(field, _)| {
                is_an_id(&self.operations[op], *field) && !self.operations[op].is_always_required(*field)
            });
            let may_be_the_request = matches!(seen.answer.status, 400 | 409 | 415 | 422 | 500)
                || seen.answer.status == 404 && has_optional_ids;
            let is_repaired = may_be_the_request
                && seen.answer.is_refused()
                && repair(&mut self.operations[op], &recipe, &seen.answer.body);
            refused.push(recipe.clone());
            if effort == Effort::Rich || is_repaired {
                closest = Some((recipe, seen));
            }
            if !may_be_the_request {
                break;
            }
        }
        closest
    }

    /// The likeliest ways to fill the fields that take ids. There is none while one of them has no candidate.
    fn choices(&self, op: OpId, daring: Daring) -> Vec<Choice> {
        let operation = &self.operations[op];
        let mut choices: Vec<(Score, Choice)> = vec![(0, Vec::new())];
        for (field, drafted) in draft(operation, Effort::Rich).fills {
            let mut options: Vec<(Score, Fill)> =
                self.references(op, field).into_iter().map(|(score, own)| (score, Fill::Ref(own))).collect();
            if options.is_empty() && drafted != Fill::NewId {
                continue;
            }
            let is_new = operation.action == Action::Create
                && operation.fields[field].place != Place::Path
                && self.want(op, field).noun == operation.noun
                && !operation.acts();
            let is_optional = !operation.is_always_required(field);
            if daring < Daring::MadeUp {
                options.retain(|(_, fill)| !matches!(fill, Fill::Ref(own) if own.key == super::accounts::MADE_UP));
            }
            if drafted != Fill::NewId || daring == Daring::MadeUp || is_new || is_optional {
                // A new conversation each time, so that each thing made is one of its own.
                options.push((if is_optional && drafted == Fill::NewId { Score::MAX / 64 } else { 0 }, drafted));
            }
            let extend = |(score, choice): &(Score, Choice), (more, fill): &(Score, Fill)| {
                let together =
                    choice.iter().filter(|(_, earlier)| self.belong_together(earlier, fill)).count() as Score;
                (
                    score + more + together * FOR_BELONGING_TOGETHER,
                    [choice.clone(), vec![(field, fill.clone())]].concat(),
                )
            };
            choices =
                choices.iter().flat_map(|choice| options.iter().map(move |option| extend(choice, option))).collect();
            choices.sort_by_key(|(score, _)| Reverse(*score));
            choices.truncate(WIDEST_SEARCH);
        }
        choices.into_iter().take(MOST_CHOICES).map(|(_, choice)| choice).collect()
    }

    fn belong_together(&self, one: &Fill, other: &Fill) -> bool {
        let (Fill::Ref(one), Fill::Ref(other)) = (one, other) else { return false };
        let is_under = |child, parent| {
            let lineage = self.store.with_ancestors(self.store.owned(OWNER, child).next());
            lineage.iter().any(|thing| self.store.things[*thing].kind == parent)
        };
        let are_things = one.kind != ACCOUNT && self.store.kinds[one.kind].tenure != Tenure::Shared;
        are_things && (is_under(one.kind, other.kind) || is_under(other.kind, one.kind))
    }
}
