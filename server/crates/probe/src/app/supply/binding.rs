//! Chooses the things that a call names, and makes those that its user lacks.

use std::cmp::Reverse;

use super::{ACCOUNT, KindId, Standing, Tenure, ThingId};
use crate::app::accounts::{OWNER, UserId};
use crate::app::explorer::{Binding, Explorer, Wording};
use crate::app::recipe::{Fill, Recipe};
use crate::app::surface::{Action, FieldId, OpId, PARAMETER, Place};
use crate::app::words;

impl Explorer<'_> {
    /// Things that belong together, beginning with those in `start`.
    pub async fn bind(&mut self, owner: UserId, op: OpId, recipe: &Recipe, start: &[ThingId]) -> Option<Binding> {
        let mut pool = self.store.with_ancestors(start.iter().copied());
        let is_relative =
            |explorer: &Self, field: usize| words::RELATIVE.any_of(&explorer.operations[op].fields[field].words);
        let mut references: Vec<_> = recipe.references().collect();
        // A child is made after its parents, and choosing it chooses them.
        references.sort_by_key(|(field, own)| (is_relative(self, *field), Reverse(own.kind)));
        let mut binding = Binding::new();
        for (field, reference) in references {
            // An issue that depends on an issue needs two.
            let has_the_same_id =
                |other: &FieldId| recipe.fills[other] == recipe.fills[&field] && is_relative(self, field);
            let taken: Vec<ThingId> =
                binding.iter().filter(|(other, _)| has_the_same_id(other)).map(|(_, own)| *own).collect();
            let is_it = |thing: &&ThingId| self.store.things[**thing].kind == reference.kind && !taken.contains(thing);
            let thing = match pool.iter().find(is_it) {
                _ if reference.kind == ACCOUNT => owner,
                Some(thing) => *thing,
                None => self.thing(owner, reference.kind, &pool, &taken).await?,
            };
            self.store.things[thing].name(&reference.key)?;
            pool = self.store.with_ancestors(pool.into_iter().chain([thing]));
            binding.insert(field, thing);
        }
        Some(binding)
    }

    /// The same, with nothing but what is in `pool`.
    pub fn bind_within(&self, owner: UserId, recipe: &Recipe, pool: &[ThingId]) -> Option<Binding> {
        let bound = recipe.references().map(|(field, reference)| {
            let in_the_pool = pool.iter().copied().find(|thing| self.store.things[*thing].kind == reference.kind);
            let is_lasting = self.store.kinds[reference.kind].tenure != Tenure::Made;
            let lasting = || self.store.owned(owner, reference.kind).next().filter(|_| is_lasting);
            Some((field, if reference.kind == ACCOUNT { owner } else { in_the_pool.or_else(lasting)? }))
        });
        bound.collect()
    }

    /// Like [`Self::bind`], but a call that may harm or share its target gets one that nothing else depends on.
    pub async fn aim(&mut self, owner: UserId, op: OpId, recipe: &Recipe, pool: &[ThingId]) -> Option<Binding> {
        let operation = &self.operations[op];
        // A new title may change the slug that it is known by, even if the call then fails.
        let may_rename = operation.action == Action::Update
            && recipe.references().any(|(_, own)| words::HANDLE.ends(&words::split(&own.key)) && own.kind != ACCOUNT);
        let only_adds_text =
            recipe.has_text() && operation.action != Action::Delete && !operation.shares() && !may_rename;
        let is_harmless = operation.reads()
            || only_adds_text
            || operation.action == Action::Create && !operation.acts() && !operation.shares();
        let target = if is_harmless { None } else { self.fresh_target(owner, op, recipe, pool).await };
        self.bind(owner, op, recipe, &[Vec::from_iter(target), pool.into()].concat()).await
    }

    /// A new thing for this operation to work on, if it works on one that can be made.
    pub async fn fresh_target(
        &mut self,
        owner: UserId,
        op: OpId,
        recipe: &Recipe,
        pool: &[ThingId],
    ) -> Option<ThingId> {
        let made = |kind: &KindId| self.store.kinds[*kind].tenure == Tenure::Made;
        let operation = &self.operations[op];
        let mut named: Vec<_> = recipe.references().filter(|(field, _)| operation.is_always_required(*field)).collect();
        named.sort_by_key(|(field, _)| {
            (operation.fields[*field].place == Place::Path, !words::RELATIVE.any_of(&operation.fields[*field].words))
        });
        let last = named.iter().rev().map(|(_, own)| own.kind).find(made);
        let anchor = self.anchor(op, recipe).filter(|_| operation.action != Action::Create);
        for kind in anchor.into_iter().chain(last) {
            if let Some(given) = pool.iter().find(|thing| self.store.things[**thing].kind == kind) {
                return Some(*given);
            }
            if let Some(thing) = self.supply(owner, kind, pool).await {
                self.store.things[thing].standing = Standing::Aside;
                return Some(thing);
            }
        }
        None
    }

    /// The kind that is made at an operation's own path, such as the link that `DELETE /notes/{id}/tags/{tag}` removes.
    pub fn anchor(&self, op: OpId, recipe: &Recipe) -> Option<KindId> {
        let operation = &self.operations[op];
        let is_made_here = |kind: &KindId| {
            let described = &self.store.kinds[*kind];
            described.collection == operation.collection()
                && described.maker.is_some_and(|maker| maker != op && self.routes[maker].works)
        };
        let named = recipe.references().map(|(_, own)| own.kind).rfind(is_made_here);
        // With the id of another kind, it works on that one.
        let names_another = recipe.references().any(|(field, own)| {
            self.store.kinds[own.kind].tenure == Tenure::Made
                && self.want(op, field).noun == operation.noun
                && operation.path.iter().filter(|own| *own == PARAMETER).count() < 2
        });
        named.or_else(|| (1..self.store.kinds.len()).find(is_made_here).filter(|_| !names_another))
    }

    /// One that any call may use, and that fits with those in `pool`.
    pub async fn thing(&mut self, owner: UserId, kind: KindId, pool: &[ThingId], taken: &[ThingId]) -> Option<ThingId> {
        let store = &self.store;
        let fits = |thing: &ThingId| {
            let has_a_rival = |own: ThingId| {
                own != *thing && pool.iter().any(|other| store.things[*other].kind == store.things[own].kind)
            };
            let is_usable = |own: &ThingId| {
                pool.contains(own) || store.things[*own].standing == Standing::Current && !has_a_rival(*own)
            };
            !taken.contains(thing) && store.with_ancestors([*thing]).iter().all(is_usable)
        };
        if let Some(thing) = store.owned(owner, kind).find(fits) {
            return Some(thing);
        }
        let made = self.supply(owner, kind, pool).await;
        // Some things can be had only once.
        made.or_else(|| self.store.owned(owner, kind).find(|thing| self.store.exists(*thing) && !taken.contains(thing)))
    }

    /// A new one.
    async fn supply(&mut self, owner: UserId, kind: KindId, pool: &[ThingId]) -> Option<ThingId> {
        let pool: Vec<ThingId> = pool.iter().copied().filter(|thing| self.store.things[*thing].kind != kind).collect();
        let Some(maker) = self.store.kinds[kind].maker else { return Box::pin(self.find(owner, kind, &pool)).await };
        let recipe = self.routes[maker].recipe.clone().filter(|_| self.routes[maker].works)?;
        let binding = Box::pin(self.aim(owner, maker, &recipe, &pool)).await?;
        let call = self.compose(owner, maker, &recipe, &binding, Wording::Plant);
        let seen = self.send(call).await;
        if !seen.answer.is_accepted() {
            self.routes[maker].failure = Some((seen.answer.status, seen.answer.reason()));
        }
        seen.thing
    }

    /// The thing that a delete removes, as opposed to one that it only unlinks or empties.
    pub fn deleted_by(&self, op: OpId, binding: &Binding) -> Option<ThingId> {
        let operation = Some(&self.operations[op]).filter(|own| own.action == Action::Delete)?;
        let is_it = |(field, thing): &(&usize, &ThingId)| {
            let (kind, ends_the_path) = (
                self.store.kind_of(**thing),
                operation.path_before(**field).map(<[_]>::len) == Some(operation.path.len() - 1),
            );
            let is_named = words::are_alike(&self.want(op, **field).noun, &operation.noun) || operation.noun.is_empty();
            let is_the_only_one =
                binding.values().filter(|own| self.store.kind_of(**own).tenure == Tenure::Made).count() == 1;
            kind.tenure == Tenure::Made
                && (kind.collection == operation.collection() || is_the_only_one && (ends_the_path || is_named))
        };
        binding.iter().rfind(is_it).map(|(_, thing)| *thing)
    }

    /// Whether it deletes all that the caller has of a kind.
    pub fn empties(&self, op: OpId, recipe: &Recipe, kind: KindId) -> bool {
        let operation = &self.operations[op];
        let says_so = !operation.is_tool() || operation.words.iter().any(|word| word == "all" || word == "clear");
        let narrows = recipe.fills.iter().any(|(field, fill)| match fill {
            Fill::Ref(reference) => reference.kind != ACCOUNT,
            _ => !operation.fields[*field].shape.is_container(),
        });
        operation.action == Action::Delete && self.store.kinds[kind].collection == operation.path && says_so && !narrows
    }

    /// Takes note that the owner's delete with these things was accepted.
    pub fn note_deletion(&mut self, op: OpId, recipe: &Recipe, binding: &Binding) {
        if let Some(thing) = self.deleted_by(op, binding) {
            self.store.things[thing].standing = Standing::Gone;
        } else if self.operations[op].action == Action::Delete {
            self.note_a_wide_deletion(OWNER, op, recipe, &Vec::from_iter(binding.values().copied()));
        }
    }

    /// It removed a link between the things that it named, or some of what is at its path.
    pub fn note_a_wide_deletion(&mut self, caller: UserId, op: OpId, recipe: &Recipe, named: &[ThingId]) {
        let is_here = |kind: &KindId| {
            let kind = &self.store.kinds[*kind];
            kind.collection == self.operations[op].collection() && kind.tenure == Tenure::Made
        };
        for kind in (0..self.store.kinds.len()).filter(is_here).collect::<Vec<_>>() {
            let is_emptied = self.empties(op, recipe, kind);
            for id in self.store.owned(caller, kind).collect::<Vec<_>>() {
                let thing = &mut self.store.things[id];
                let is_a_link = !thing.parents.is_empty() && thing.parents.iter().all(|parent| named.contains(parent));
                thing.standing = match thing.standing {
                    _ if is_emptied || is_a_link => Standing::Gone,
                    Standing::Current if named.is_empty() => Standing::Aside,
                    standing => standing,
                };
            }
        }
    }
}
