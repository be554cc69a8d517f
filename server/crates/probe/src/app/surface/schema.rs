//! Flattens a JSON Schema into the fields of an operation.

use arena_model::BadInput;
use serde_json::Value;

use super::{Field, FieldId, Place, Shape, Type};
use crate::app::words;

const DEEPEST: usize = 8;
const MOST_FIELDS: usize = 500;
/// Of one schema's `allOf`, `anyOf` and `oneOf`, and theirs.
const MOST_FACETS: usize = 200;
const LONGEST_CHAIN: usize = 32;

pub struct Flattener<'d> {
    /// What references start from.
    document: &'d Value,
    pub fields: Vec<Field>,
    pub unread: Option<String>,
    /// The objects that hold the field being read. One that holds itself is read once.
    within: Vec<&'d Value>,
}

/// One of the schemas that apply to a value.
#[derive(Clone, Copy)]
struct Facet<'d> {
    schema: &'d Value,
    /// It is not merely a later alternative.
    binds: bool,
}

impl<'d> Flattener<'d> {
    pub fn new(document: &'d Value) -> Self {
        Self { document, fields: Vec::new(), unread: None, within: Vec::new() }
    }

    /// Follows `$ref` inside the document. Nothing is ever fetched.
    pub fn resolve(&mut self, mut value: &'d Value) -> Result<&'d Value, BadInput> {
        let first = value["$ref"].as_str().unwrap_or_default();
        for _ in 0..LONGEST_CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            let pointer = reference.strip_prefix('#').map(|own| percent_encoding::percent_decode_str(own));
            let Some(next) = pointer.and_then(|pointer| self.document.pointer(&pointer.decode_utf8_lossy())) else {
                let way = "Bundle the document into one file, with every reference resolved.";
                self.unread = Some(format!("It refers to {reference:.120}, which is not in the document. {way}"));
                return Ok(&Value::Null);
            };
            value = next;
        }
        Err(BadInput::new("the document", format!("{first:.120} is a cycle of references with no content")))
    }

    fn facets(&mut self, facet: Facet<'d>, found: &mut Vec<Facet<'d>>) -> Result<(), BadInput> {
        if found.len() >= MOST_FACETS || found.iter().any(|own| std::ptr::eq(own.schema, facet.schema)) {
            return Ok(());
        }
        found.push(facet);
        if facet.schema["$ref"].is_string() {
            let schema = self.resolve(facet.schema)?;
            self.facets(Facet { schema, ..facet }, found)?;
        }
        for schema in items(&facet.schema["allOf"]) {
            self.facets(Facet { schema, ..facet }, found)?;
        }
        let alternatives = items(&facet.schema["anyOf"]).iter().chain(items(&facet.schema["oneOf"]));
        for (position, schema) in alternatives.filter(|own| own["type"] != "null").enumerate() {
            self.facets(Facet { schema, binds: facet.binds && position == 0 }, found)?;
        }
        Ok(())
    }

    /// Adds a field and all that it holds.
    pub fn add(&mut self, field: Field, schema: &'d Value) -> Result<(), BadInput> {
        let mut facets = Vec::new();
        self.facets(Facet { schema, binds: true }, &mut facets)?;
        let key = |name: &str| facets.iter().filter(|own| own.binds).find_map(|own| own.schema.get(name));
        let holder = facets.iter().map(|own| own.schema).find(|own| own["properties"].is_object());
        let holds_itself = holder.is_some_and(|own| self.within.iter().any(|outer| std::ptr::eq(*outer, own)));
        if holds_itself || key("readOnly") == Some(&Value::Bool(true)) && field.place == Place::Body {
            return Ok(());
        }
        let depth = std::iter::successors(field.parent, |own| self.fields[*own].parent).count();
        if depth > DEEPEST || self.fields.len() >= MOST_FIELDS {
            self.unread = Some(format!("Only {MOST_FIELDS} of its fields are tried, to a depth of {DEEPEST}."));
            return Ok(());
        }
        let shape = shape(&key, holder.is_some(), field.shape.example.clone());
        let (id, kind) = (self.fields.len(), shape.kind);
        self.fields.push(Field { shape, ..field });
        self.within.extend(holder);
        match kind {
            Type::List => self.add_item(id, key("items").unwrap_or(&Value::Null))?,
            Type::Object => self.add_properties(id, &facets)?,
            _ => {}
        }
        self.within.truncate(self.within.len() - usize::from(holder.is_some()));
        Ok(())
    }

    fn add_item(&mut self, list: FieldId, schema: &'d Value) -> Result<(), BadInput> {
        let Field { place, name, shape, .. } = &self.fields[list];
        let example = shape.example.as_ref().and_then(|own| own.get(0)).cloned();
        self.add(Field::new(*place, name, Some(list), true, Shape { example, ..Shape::default() }), schema)
    }

    fn add_properties(&mut self, object: FieldId, facets: &[Facet<'d>]) -> Result<(), BadInput> {
        let binding = facets.iter().filter(|own| own.binds);
        let required: Vec<&str> =
            binding.flat_map(|own| items(&own.schema["required"])).filter_map(Value::as_str).collect();
        let mut properties: Vec<(&String, &Value)> = Vec::new();
        for property in facets.iter().filter_map(|own| own.schema["properties"].as_object()).flatten() {
            if properties.iter().all(|(name, _)| *name != property.0) {
                properties.push(property);
            }
        }
        // So that the limit on fields costs only optional ones.
        properties.sort_by_key(|(name, _)| !required.contains(&name.as_str()));
        let Field { place, shape, words, .. } = self.fields[object].clone();
        if properties.is_empty() {
            return self.guess_properties(object, words::FREE_FORM.any_of(&words));
        }
        for (name, schema) in properties {
            let example = shape.example.as_ref().and_then(|own| own.get(name)).cloned();
            let shape = Shape { example, ..Shape::default() };
            self.add(Field::new(place, name, Some(object), required.contains(&name.as_str()), shape), schema)?;
        }
        Ok(())
    }

    /// An object that takes any key has those of its example. A filter or metadata may also name an owner.
    fn guess_properties(&mut self, object: FieldId, may_name_an_owner: bool) -> Result<(), BadInput> {
        let Field { place, shape, .. } = self.fields[object].clone();
        for (name, example) in shape.example.iter().filter_map(Value::as_object).flatten() {
            let shape = Shape { example: Some(example.clone()), ..Shape::default() };
            self.add(Field::new(place, name, Some(object), true, shape), &Value::Null)?;
        }
        if self.fields[object].is(&["message"]) && self.fields.len() == object + 1 {
            let role = Shape { choices: vec!["user".into()], ..Shape::default() };
            self.fields.push(Field::new(place, "role", Some(object), true, role));
            self.fields.push(Field::new(place, "content", Some(object), true, Shape::of(Type::Text)));
        }
        if may_name_an_owner {
            self.add(Field::new(place, "user_id", Some(object), false, Shape::default()), &Value::Null)?;
        }
        Ok(())
    }
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn shape<'d>(key: &dyn Fn(&str) -> Option<&'d Value>, has_properties: bool, example: Option<Value>) -> Shape {
    let value = |name: &str| key(name).filter(|own| !own.is_null()).cloned();
    let text = |name: &str| key(name).and_then(Value::as_str).map(String::from);
    let number = |name: &str| key(name).and_then(Value::as_f64);
    let example = example.or(value("example")).or(key("examples").and_then(|own| own.get(0)).cloned());
    let mut choices = value("const").map_or_else(|| key("enum").map_or(&[][..], items).to_vec(), |own| vec![own]);
    choices.retain(|choice| !choice.is_null());
    let format = text("format").unwrap_or_default().to_lowercase();
    let mut names = key("type").into_iter().flat_map(|own| [std::slice::from_ref(own), items(own)]).flatten();
    let is_binary = format == "binary" || text("contentMediaType").is_some_and(|own| own.contains("octet-stream"));
    let kind = match names.find_map(|name| name.as_str().filter(|name| *name != "null")) {
        Some("string") if is_binary => Type::File,
        Some("string") => Type::Text,
        Some("file") => Type::File,
        Some("integer") => Type::Integer,
        Some("number") => Type::Number,
        Some("boolean") => Type::Boolean,
        Some("array") => Type::List,
        Some("object") => Type::Object,
        _ if has_properties => Type::Object,
        _ if key("items").is_some() => Type::List,
        _ => example.as_ref().map_or(Type::Any, type_of),
    };
    let (least, most) = match kind {
        Type::Integer | Type::Number => (
            number("minimum").or(number("exclusiveMinimum").map(|bound| bound + 1.0)),
            number("maximum").or(number("exclusiveMaximum").map(|bound| bound - 1.0)),
        ),
        _ => (number("minLength"), number("maxLength")),
    };
    Shape { kind, format, choices, default: value("default"), example, pattern: text("pattern"), least, most }
}

pub fn type_of(value: &Value) -> Type {
    match value {
        Value::Null => Type::Any,
        Value::Bool(_) => Type::Boolean,
        Value::Number(number) if number.is_f64() => Type::Number,
        Value::Number(_) => Type::Integer,
        Value::String(_) => Type::Text,
        Value::Array(_) => Type::List,
        Value::Object(_) => Type::Object,
    }
}
