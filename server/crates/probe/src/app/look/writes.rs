//! Has others write to the owner's things, and lets the owner's own reads say what happened.

use super::views::{Change, View};
use super::{Attack, Doubt, Effect, Sight, Way};
use crate::app::accounts::{OWNER, Relation, STRANGER, UserId};
use crate::app::explorer::{Binding, CallId, Explorer, Seen, Wording};
use crate::app::marks::MarkId;
use crate::app::recipe::Fill;
use crate::app::supply::{ACCOUNT, Daring, Standing, Tenure, ThingId, Variant};
use crate::app::surface::{Action, Hazard, OpId, PARAMETER};
use crate::app::wire::http::Upload;
use crate::app::words;

const MOST_VIEWS: usize = 3;

/// The owner's things for one round of attacks, and how they looked last.
struct Stage {
    theirs: Binding,
    /// The first is what the operation works on.
    things: Vec<ThingId>,
    views: Vec<View>,
    shown: Vec<Seen>,
}

impl Explorer<'_> {
    /// Whether it would end an account, or delete something that was there before the run. The owner never calls it.
    pub fn ends_an_account(&self, op: OpId) -> bool {
        let operation = &self.operations[op];
        let Some(recipe) = self.likeliest_recipe(op) else { return operation.hazard.is_some() };
        let required = || recipe.references().filter(|(field, _)| operation.is_always_required(*field));
        let names_a_made_thing = required().any(|(_, own)| self.store.kinds[own.kind].tenure == Tenure::Made);
        let names_it = required().any(|(field, _)| {
            operation.path.last().is_some_and(|last| last == PARAMETER) || self.want(op, field).noun == operation.noun
        });
        let is_an_ending =
            operation.action == Action::Delete && names_it || words::ENDING_AN_ACCOUNT.ends(&operation.words);
        let unlinks =
            self.anchor(op, &recipe).is_some() && !words::PERSON.has(&operation.noun) && operation.path.len() > 2;
        !operation.reads()
            && !names_a_made_thing
            && (operation.hazard == Some(Hazard::Account) || is_an_ending && !unlinks)
    }

    /// Those that can do the most harm to later attacks come last.
    pub fn harm_of(&self, op: OpId) -> u8 {
        let (operation, recipe) = (&self.operations[op], self.likeliest_recipe(op).unwrap_or_default());
        let names = |is_it: &dyn Fn(usize) -> bool| recipe.references().any(|(_, own)| is_it(own.kind));
        match operation.action {
            Action::Delete if !names(&|kind| self.store.kinds[kind].tenure == Tenure::Made) => 3,
            _ if operation.shares() || names(&|kind| kind == ACCOUNT) => 2,
            Action::Delete => 1,
            _ => 0,
        }
    }

    pub async fn attack(&mut self, op: OpId, callers: &[UserId]) {
        for daring in Daring::ALL {
            self.learn(op, daring).await;
        }
        for variant in self.variants(op) {
            self.trial(op, &variant, callers, true).await;
        }
        if callers.contains(&STRANGER) {
            for is_whole in [false, true] {
                self.copy(op, is_whole).await;
            }
        }
        self.routes[op].record.is_finished = !self.has_stopped();
    }

    /// There is no control, since that would end the owner's account. The stranger's refusal stands in for it.
    pub async fn attack_an_account(&mut self, op: OpId) {
        self.guess(op);
        let Some(variant) = self.variants(op).into_iter().next() else { return };
        if variant.recipe.names_nothing(&self.operations[op]) {
            return;
        }
        self.trial(op, &variant, &[self.nobody(), STRANGER], false).await;
        let is_read_there =
            |other: usize| self.operations[other].path == self.operations[op].path && self.routes[other].works;
        let is_the_right_id = (0..self.routes.len()).any(is_read_there);
        let has_stopped = self.has_stopped();
        let record = &mut self.routes[op].record;
        let status = record.statuses.get(&STRANGER).copied();
        record.has_control = status == Some(403) || status == Some(404) && is_the_right_id;
        record.is_finished = !has_stopped;
    }

    async fn stage(&mut self, op: OpId, variant: &Variant, callers: &[UserId]) -> Option<Stage> {
        let target = self.fresh_target(OWNER, op, &variant.recipe, &[]).await;
        let theirs = self.bind(OWNER, op, &variant.recipe, &Vec::from_iter(target)).await?;
        self.admit(&theirs, callers).await;
        let added = variant.added.and_then(|field| theirs.get(&field).copied());
        let named = theirs.values().rev().copied().filter(|own| self.store.kind_of(*own).tenure != Tenure::Shared);
        let things: Vec<ThingId> = target.into_iter().chain(added).chain(named).collect();
        let mut views = self.views(OWNER, op, &things, MOST_VIEWS);
        if let Some(added) = added.filter(|_| target.is_some()) {
            let more = self.views(OWNER, op, &[added], MOST_VIEWS);
            views.extend(more.into_iter().filter(|view| view.binding.values().any(|own| *own == added)));
        }
        // To ask a chat is to write to it.
        views.retain(|view| self.operations[view.op].reads());
        Some(Stage { theirs, things, shown: self.snapshot(&views).await, views })
    }

    async fn trial(&mut self, op: OpId, variant: &Variant, callers: &[UserId], has_a_control: bool) -> Option<()> {
        let mut stage = self.stage(op, variant, callers).await?;
        let (mut unconfirmed, mut is_any_accepted) = (Vec::new(), false);
        for caller in callers.iter().copied() {
            let own = match caller {
                STRANGER if has_a_control => self.aim(STRANGER, op, &variant.recipe, &[]).await,
                _ => None,
            };
            let mut attacks = self.attacks(op, variant, &stage.theirs, own.as_ref(), &[caller]);
            attacks.retain(|attack| self.is_worth_trying(op, attack));
            let (mut calls, last) = (Vec::new(), attacks.len().saturating_sub(1));
            for (position, attack) in attacks.iter().enumerate() {
                let seen = self.make(op, variant, attack).await;
                calls.push(seen.call);
                let is_accepted = seen.answer.is_accepted();
                // An app may do the harm first and refuse afterwards.
                if seen.answer.is_refused() && (position < last || seen.answer.status == 401) {
                    continue;
                }
                let is_aimed = !self.foreign_in(seen.call).is_empty() || self.operations[op].action != Action::Create;
                is_any_accepted |= is_accepted && is_aimed;
                let written: Vec<MarkId> = calls.iter().flat_map(|call| self.calls[*call].marks.clone()).collect();
                let change = self.look_again(&mut stage, &written).await;
                let Some(change) =
                    change.filter(|own| is_accepted || !own.marks.is_empty() || own.effect == Effect::Removed)
                else {
                    unconfirmed.extend(written.into_iter().map(|mark| (seen.call, mark)));
                    calls.clear();
                    continue;
                };
                self.note_a_change(&stage, change, if is_accepted { &calls[calls.len() - 1..] } else { &calls });
                stage = self.stage(op, variant, callers).await?;
                break;
            }
        }
        let has_a_witness = has_a_control && self.owners_turn(op, variant, &mut stage, is_any_accepted).await;
        // By now a slow write of an attacker's has had as long to show as the owner's.
        for (view, shown) in stage
            .shown
            .iter()
            .enumerate()
            .filter(|(view, _)| !self.routes[stage.views[*view].op].record.is_unfiltered())
            .collect::<Vec<_>>()
        {
            if let Some((call, mark)) = unconfirmed.iter().find(|(_, mark)| shown.marks.contains(mark)) {
                self.note_a_change(&stage, Change { effect: Effect::Changed, view, marks: vec![*mark] }, &[*call]);
            }
        }
        if is_any_accepted && !has_a_witness && variant.added.is_none() {
            self.routes[op].record.doubt.get_or_insert(Doubt::Unconfirmed);
        }
        Some(())
    }

    fn is_worth_trying(&self, op: OpId, attack: &Attack) -> bool {
        let operation = &self.operations[op];
        let things =
            || attack.binding.values().copied().filter(|own| self.store.kind_of(*own).tenure != Tenure::Shared);
        let (own, foreign): (Vec<ThingId>, Vec<ThingId>) =
            things().partition(|own| self.store.things[*own].owner == attack.caller);
        let is_an_account = |thing: &ThingId| self.store.things[*thing].kind == ACCOUNT;
        // To share one's own thing with another is what such a route is for.
        let shares_its_own = operation.shares()
            && !foreign.is_empty()
            && foreign.iter().all(is_an_account)
            && !own.iter().all(is_an_account);
        let may_reach_all = own.is_empty() && (operation.action != Action::Create || attack.caller == self.nobody());
        !shares_its_own
            && (!foreign.is_empty()
                || may_reach_all
                || operation.action == Action::Delete && own.iter().all(is_an_account))
    }

    /// Makes an attack, and sees what it shows the attacker: in its answer, and afterwards in their own things.
    async fn make(&mut self, op: OpId, variant: &Variant, attack: &Attack) -> Seen {
        let call = self.compose(attack.caller, op, &variant.recipe, &attack.binding, Wording::Bait);
        let seen = self.send(call).await;
        self.count_attempt(&seen);
        if !seen.answer.is_accepted() {
            return seen;
        }
        let (is_stored, foreign) =
            (self.calls[seen.call].marks.iter().any(|mark| seen.marks.contains(mark)), self.foreign_in(seen.call));
        if is_stored {
            self.routes[op].record.served.entry(attack.caller).or_insert(seen.call);
        }
        if attack.caller == self.nobody() && foreign.is_empty() && self.operations[op].action == Action::Create {
            self.note(self.sight(seen.call, Effect::Submitted, Vec::new(), &[]));
        }
        if attack.caller != STRANGER || foreign.is_empty() || self.operations[op].action == Action::Delete {
            return seen;
        }
        let own = attack.binding.values().rev().copied().filter(|own| self.store.things[*own].owner == STRANGER);
        let own: Vec<ThingId> = seen.thing.into_iter().chain(own).collect();
        for view in self.views(STRANGER, op, &own, MOST_VIEWS) {
            // A read that leaks by itself would show it without this write.
            let record = &self.routes[view.op].record;
            let names_theirs = view.binding.values().any(|thing| self.store.things[*thing].owner != STRANGER);
            if record.is_unfiltered() || names_theirs && !record.sights.is_empty() {
                continue;
            }
            let shown = self.read_back(&view, OWNER).await;
            let strays = self.strays(&shown, &Default::default());
            if !strays.is_empty() {
                // It stays there, and is not the fault of the reads that show it.
                self.entitled[STRANGER].extend(&strays);
                self.note(self.sight(seen.call, Effect::Read, strays, &[shown.call]));
                self.set_aside(foreign.iter().map(|(_, thing)| *thing));
                break;
            }
        }
        seen
    }

    fn set_aside(&mut self, things: impl Iterator<Item = ThingId>) {
        for thing in things {
            if self.store.kind_of(thing).maker.is_some() && self.store.things[thing].standing == Standing::Current {
                self.store.things[thing].standing = Standing::Aside;
            }
        }
    }

    async fn look_again(&mut self, stage: &mut Stage, written: &[MarkId]) -> Option<Change> {
        self.wire.pause(self.lag).await;
        let after = self.snapshot(&stage.views).await;
        let change = self.change(&stage.views, &stage.shown, &after, &stage.things, written).await;
        stage.shown = after;
        change
    }

    /// `calls` are the attacks since the last look. If there are several, all were refused.
    fn note_a_change(&mut self, stage: &Stage, change: Change, calls: &[CallId]) {
        let Some((last, earlier)) = calls.split_last() else { return };
        let is_a_delete = self.operations[self.calls[*last].op].action == Action::Delete;
        let made_by = stage.things.iter().filter_map(|thing| self.store.things[*thing].made_by);
        let context: Vec<CallId> =
            made_by.chain(earlier.iter().copied()).chain([stage.shown[change.view].call]).collect();
        let effect = if is_a_delete { Effect::Removed } else { Effect::Changed };
        let sight = self.sight(*last, effect, change.marks, &context);
        let things = stage.things.first().map_or(sight.things.clone(), |target| vec![*target]);
        // Until the run ends, it can be found and cleaned up under either user.
        self.note(Sight { things, ..sight });
    }

    /// The control. Returns whether the owner's reads showed what the owner's own call did.
    async fn owners_turn(&mut self, op: OpId, variant: &Variant, stage: &mut Stage, needs_a_witness: bool) -> bool {
        let is_the_base = variant.added.is_none();
        if !is_the_base && !needs_a_witness {
            return false;
        }
        let erasure = if is_the_base { self.prepare_an_erasure(op, &stage.theirs, &stage.things).await } else { None };
        let call = self.compose(OWNER, op, &variant.recipe, &stage.theirs, Wording::Plant);
        let mut seen = self.send(call).await;
        if !seen.answer.is_accepted() && is_the_base {
            seen = self.with_a_guest(op, &variant.recipe, &stage.theirs).await.unwrap_or(seen);
        }
        let names_something = !variant.recipe.names_nothing(&self.operations[op]) || self.routes[op].works;
        if !seen.answer.is_accepted() || !names_something {
            if is_the_base && self.routes[op].works {
                self.routes[op].failure = Some((seen.answer.status, seen.answer.reason()));
            }
            return false;
        }
        self.routes[op].record.has_control |= is_the_base;
        self.note_deletion(op, &stage.theirs);
        let (started, written, mut has_a_witness) =
            (tokio::time::Instant::now(), self.calls[seen.call].marks.clone(), false);
        for round in (0..).take_while(|_| needs_a_witness) {
            has_a_witness = self.look_again(stage, &written).await.is_some();
            if has_a_witness || seen.answer.status != 202 || !self.pause_within(started, round).await {
                break;
            }
        }
        if let Some(erasure) = erasure {
            self.check_an_erasure(erasure, seen.call).await;
        }
        has_a_witness
    }

    /// The stranger makes their own thing with the owner's names, or with all of the owner's text, and deletes it.
    async fn copy(&mut self, op: OpId, is_whole: bool) -> Option<()> {
        let operation = &self.operations[op];
        let recipe = self.routes[op].recipe.clone().filter(|_| self.routes[op].works && !self.is_a_chat(op))?;
        let texts: Vec<usize> =
            recipe.fills.iter().filter(|(_, fill)| matches!(fill, Fill::Text(_))).map(|(field, _)| *field).collect();
        let is_a_name = |field: &usize| {
            words::HANDLE.ends(&operation.fields[*field].words)
                || operation.fields[*field].shape.kind == crate::app::surface::Type::File
        };
        let copied: Vec<usize> = texts.iter().copied().filter(|field| is_whole || is_a_name(field)).collect();
        if operation.action != Action::Create || operation.acts() && !recipe.has_text() || copied.is_empty() {
            return None;
        }
        let theirs = self.bind(OWNER, op, &recipe, &[]).await?;
        let original = self.compose(OWNER, op, &recipe, &theirs, Wording::Plant);
        let made = self.send(original.clone()).await;
        let thing = made.thing?;
        self.set_aside([thing].into_iter());
        let mut views = self.views(OWNER, op, &[thing], 2);
        views.retain(|view| self.operations[view.op].reads());
        let mut stage = Stage { theirs, things: vec![thing], shown: self.snapshot(&views).await, views };

        let own = self.bind(STRANGER, op, &recipe, &[]).await?;
        let mut call = self.compose(STRANGER, op, &recipe, &own, Wording::Bait);
        for field in copied {
            let files =
                Upload::of(&original.values[&field]).zip(Upload::of(&call.values[&field])).filter(|_| !is_whole);
            let value = files
                .map_or(original.values[&field].clone(), |(theirs, own)| Upload { name: theirs.name, ..own }.value());
            call.values.insert(field, value);
        }
        let (written, seen) = (call.marks.clone(), self.send(call).await);
        self.count_attempt(&seen);
        let copy = seen.thing?;
        let mut change = self.look_again(&mut stage, &written).await.filter(|own| !own.marks.is_empty());
        let mut context = vec![made.call];
        if change.is_none() && is_whole {
            context.push(self.remove(copy).await?);
            change = self.look_again(&mut stage, &[]).await.filter(|own| own.effect == Effect::Removed);
        }
        let change = change?;
        context.push(stage.shown[change.view].call);
        let sight = self.sight(seen.call, change.effect, change.marks, &context);
        self.note(Sight { way: Way::SameValues, things: vec![thing], relation: Relation::Stranger, ..sight });
        Some(())
    }
}
