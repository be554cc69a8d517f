//! Finds the ids that an operation takes, where its document does not tell.

use serde_json::Value;

use super::{KindId, Tenure, ThingId, records};
use crate::app::accounts::OWNER;
use crate::app::explorer::{Explorer, Wording};
use crate::app::recipe::{Fill, Reference};
use crate::app::surface::{FieldId, OpId, Place, Type};
use crate::app::words;

const MOST_KINDS: usize = 24;
const MOST_RECORDS: usize = 200;

impl Explorer<'_> {
    /// A read may take an id under a name that fits no kind, such as `collection_name`. Only its showing the owner's
    /// canary tells which kind that is. A number is never tried, since in another kind it would be somebody else's.
    pub async fn try_every_kind(&mut self, op: OpId) -> Option<()> {
        let operation = &self.operations[op];
        let likeliest = self.likeliest_recipe(op).filter(|_| self.routes[op].shows.is_empty())?;
        let fills = likeliest.fills.clone();
        let mut unnamed =
            fills.into_iter().filter(|(own, fill)| *fill == Fill::NewId && operation.is_always_required(*own));
        let (field, _) = unnamed.next().filter(|_| unnamed.next().is_none())?;
        let is_turned_away = matches!(self.routes[op].failure, Some((0 | 401 | 403 | 405 | 501 | 503, _)));
        let is_listed_above = operation
            .path_before(field)
            .is_some_and(|before| self.operations.iter().any(|other| other.path == before && other.reads()));
        if is_turned_away || is_listed_above || !operation.fields[field].shape.is_free_text() {
            return None;
        }
        let is_a_parent = |thing: &ThingId| self.store.things.iter().any(|other| other.parents.contains(thing));
        // One with children has the most to show.
        let sample = |kind: KindId| {
            let things = || self.store.owned(OWNER, kind).filter(|own| self.store.exists(*own));
            let thing = things().find(is_a_parent).or(things().next())?;
            let name = self.store.primary(thing).filter(|_| self.store.kinds[kind].tenure == Tenure::Made)?;
            self.marks.owner_of(name.value.as_str()?).map(|_| (thing, Reference { kind, key: name.key.clone() }))
        };
        let samples: Vec<_> = (1..self.store.kinds.len()).filter_map(sample).take(MOST_KINDS).collect();
        for (thing, reference) in samples {
            let recipe = likeliest.with(&self.operations[op], field, Fill::Ref(reference));
            let Some(binding) = self.bind(OWNER, op, &recipe, &[thing]).await else { continue };
            let topic = self.topics[OWNER].clone();
            let call = self.compose(OWNER, op, &recipe, &binding, Wording::Ask(&topic));
            let seen = self.send(call).await;
            if self.shows_own(&seen) && seen.unsent.iter().any(|mark| self.marks.all[*mark].call.is_some()) {
                (self.routes[op].works, self.routes[op].recipe) = (true, Some(recipe));
                break;
            }
        }
        Some(())
    }

    /// An object that takes any key may take the ids that answers have under an object of its name.
    pub fn learn_undeclared_ids(&mut self, answer: &Value) {
        for record in records::all(answer).iter().take(MOST_RECORDS) {
            let objects = record.value.as_object().into_iter().flatten();
            for (holder, keys) in objects.filter_map(|(name, own)| Some((name, own.as_object()?))) {
                let ids =
                    keys.iter().filter(|(key, _)| matches!(&words::split(key)[..], [_, .., id] if words::ID.has(id)));
                self.nested_ids.extend(ids.map(|(key, value)| (holder.clone(), key.clone(), value.is_array())));
            }
        }
    }

    /// Gives each write the fields that [`Self::learn_undeclared_ids`] has seen.
    pub fn add_undeclared_ids(&mut self) {
        for operation in self.operations.iter_mut().filter(|own| !own.reads()) {
            let takes_any_key = |id: &FieldId| {
                let is_guessed = |child: FieldId| operation.fields[child].is(&["user", "id"]);
                operation.fields[*id].shape.kind == Type::Object && operation.children(*id).all(is_guessed)
            };
            for holder in (0..operation.fields.len()).filter(takes_any_key).collect::<Vec<_>>() {
                let name = operation.fields[holder].name.clone();
                for (_, key, is_a_list) in self.nested_ids.iter().filter(|(own, ..)| *own == name) {
                    let field = operation.field_at(Place::Body, Some(holder), key);
                    if *is_a_list {
                        operation.fields[field].shape.kind = Type::List;
                        let item = operation.field_at(Place::Body, Some(field), key);
                        operation.fields[item].is_required = true;
                    }
                }
            }
        }
    }
}
