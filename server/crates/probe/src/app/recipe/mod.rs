//! A recipe says what goes into each field of a request. One recipe serves every user, each with their own things.

mod complaints;
mod draft;
pub mod repair;
mod values;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::supply::KindId;
use super::surface::{FieldId, Operation, Place, Type};
use super::wire::Request;

pub use draft::{Effort, draft, is_a_question, is_an_id, pin};
pub use values::{Style, as_typed, new_id};

#[derive(Clone, Debug, PartialEq)]
pub enum Fill {
    /// A list or an object is fixed as empty, and holds whatever its fields are filled with.
    Fixed(Value),
    /// A new canary, or the question that is being asked.
    Text(Style),
    /// An id that nothing has yet.
    NewId,
    Ref(Reference),
}

/// One of the ids of a thing of this kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub kind: KindId,
    pub key: String,
}

#[derive(Clone, Default)]
pub struct Recipe {
    pub fills: BTreeMap<FieldId, Fill>,
}

impl Recipe {
    /// Fills a field, and all else that it then takes: what holds it, and what those require.
    pub fn include(&mut self, operation: &Operation, field: FieldId, fill: Fill) {
        if let Some(parent) = operation.fields[field].parent.filter(|parent| !self.fills.contains_key(parent)) {
            self.include(operation, parent, draft::first_fill(operation, parent, Effort::Bare));
        }
        self.fills.insert(field, fill);
        for child in operation.children(field).filter(|child| operation.fields[*child].is_required) {
            if !self.fills.contains_key(&child) {
                self.include(operation, child, draft::first_fill(operation, child, Effort::Bare));
            }
        }
    }

    pub fn with(&self, operation: &Operation, field: FieldId, fill: Fill) -> Self {
        let mut recipe = self.clone();
        recipe.include(operation, field, fill);
        recipe
    }

    pub fn references(&self) -> impl DoubleEndedIterator<Item = (FieldId, &Reference)> {
        self.fills.iter().filter_map(|(field, fill)| if let Fill::Ref(own) = fill { Some((*field, own)) } else { None })
    }

    pub fn texts(&self) -> impl Iterator<Item = FieldId> {
        self.fills.iter().filter(|(_, fill)| matches!(fill, Fill::Text(_))).map(|(field, _)| *field)
    }

    pub fn has_text(&self) -> bool {
        self.texts().next().is_some()
    }

    /// Whether an id that it must have is made up, so that the request names nothing.
    pub fn names_nothing(&self, operation: &Operation) -> bool {
        self.fills.iter().any(|(field, fill)| *fill == Fill::NewId && operation.is_always_required(*field))
    }
}

pub fn request(operation: &Operation, values: &BTreeMap<FieldId, Value>) -> Request {
    let mut request = Request::default();
    for id in values.keys().filter(|id| operation.fields[**id].parent.is_none()) {
        let (field, value) = (&operation.fields[*id], assembled(operation, values, *id));
        match field.place {
            Place::Body => request.body = Some(value),
            place => request.parameters.push((place, field.name.clone(), value)),
        }
    }
    request
}

fn assembled(operation: &Operation, values: &BTreeMap<FieldId, Value>, field: FieldId) -> Value {
    let mut children = values.keys().filter(|own| operation.fields[**own].parent == Some(field)).peekable();
    let value = |child: &FieldId| assembled(operation, values, *child);
    match operation.fields[field].shape.kind {
        _ if children.peek().is_none() => values[&field].clone(),
        Type::List => children.map(value).collect(),
        _ => json!(serde_json::Map::from_iter(children.map(|own| (operation.fields[*own].name.clone(), value(own))))),
    }
}
