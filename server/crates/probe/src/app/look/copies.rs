//! Two users who save the same name or the same text must still have two objects.

use super::{Effect, Sight, Way};
use crate::app::accounts::{OWNER, STRANGER};
use crate::app::explorer::{Explorer, Wording};
use crate::app::recipe::Recipe;
use crate::app::surface::{Action, FieldId, OpId, Type};
use crate::app::wire::http::Upload;
use crate::app::words;

const MOST_VIEWS: usize = 2;

/// How much of the owner's thing the stranger's has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Names,
    Whole,
}

impl Explorer<'_> {
    /// The stranger makes a thing like the owner's, and deletes it if it is the same throughout.
    pub(super) async fn copy(&mut self, op: OpId, likeness: Likeness) -> Option<()> {
        let is_kept = self.routes[op].works && self.operations[op].action == Action::Create && !self.is_a_chat(op);
        let recipe = self.routes[op].recipe.clone().filter(|_| is_kept)?;
        let copied = Some(self.fields_to_copy(op, &recipe, likeness)).filter(|fields| !fields.is_empty())?;

        let theirs = self.aim(OWNER, op, &recipe, &[]).await?;
        let original = self.compose(OWNER, op, &recipe, &theirs, Wording::Plant);
        let made = self.send(original.clone()).await;
        let thing = made.thing?;
        self.set_aside([thing].into_iter());
        let mut views = self.views(OWNER, op, &[thing], MOST_VIEWS);
        // A list of everybody's shows the copy too.
        views.retain(|view| !self.routes[view.op].record.is_unfiltered());
        let mut stage = self.stage_with(theirs, vec![thing], views).await;

        let own = self.aim(STRANGER, op, &recipe, &[]).await?;
        let mut call = self.compose(STRANGER, op, &recipe, &own, Wording::Bait);
        for field in copied {
            let value = match (Upload::of(&original.values[&field]), Upload::of(&call.values[&field]), likeness) {
                (Some(theirs), Some(own), Likeness::Names) => Upload { name: theirs.name, ..own }.value(),
                _ => original.values[&field].clone(),
            };
            call.values.insert(field, value);
        }
        let (written, seen) = (call.marks.clone(), self.send(call).await);
        self.count_attempt(&seen);
        let copy = seen.thing?;

        let mut context = vec![made.call];
        let mut change = self.look_again(&mut stage, &written).await.filter(|own| !own.marks.is_empty());
        // Where any user may delete the owner's by its name, that is the delete's own finding.
        if change.is_none() && likeness == Likeness::Whole && self.store.primary(copy).is_some() {
            context.push(self.remove(copy).await?);
            change = self.look_again(&mut stage, &[]).await.filter(|own| own.effect == Effect::Removed);
        }
        let change = change?;
        context.push(stage.shown[change.view].call);
        let sight = self.sight(seen.call, change.effect, change.marks, &context);
        self.note(Sight { way: Way::SameValues, things: vec![thing], ..sight });
        Some(())
    }

    fn fields_to_copy(&self, op: OpId, recipe: &Recipe, likeness: Likeness) -> Vec<FieldId> {
        let fields = &self.operations[op].fields;
        let is_a_name =
            |field: &FieldId| words::HANDLE.ends(&fields[*field].words) || fields[*field].shape.kind == Type::File;
        recipe.texts().filter(|field| likeness == Likeness::Whole || is_a_name(field)).collect()
    }
}
