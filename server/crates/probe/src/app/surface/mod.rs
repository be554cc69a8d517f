//! What an app offers: the operations of its OpenAPI document and the tools of its MCP server, in one form.

pub mod openapi;
mod purpose;
pub mod schema;
pub mod tools;

use reqwest::Method;
use serde_json::Value;

use super::words;

pub use purpose::{Action, Hazard};

pub type OpId = usize;
pub type FieldId = usize;

/// Stands for a parameter among the segments of a path.
pub const PARAMETER: &str = "{}";

pub struct Operation {
    /// `GET /notes/{id}`, or a tool's name.
    pub name: String,
    pub via: Via,
    /// A parent comes before its children.
    pub fields: Vec<Field>,
    /// The segments of its path. A tool has its noun as the only one.
    pub path: Vec<String>,
    /// Of its path or its name.
    pub words: Vec<String>,
    /// What it is about, such as `note`.
    pub noun: String,
    pub action: Action,
    pub hazard: Option<Hazard>,
    /// Whether the app itself says that it writes nothing.
    pub is_safe: bool,
    /// The document asks for no sign-in here, and does elsewhere.
    pub is_declared_open: bool,
    /// Why some of its fields are unknown.
    pub unread: Option<String>,
}

pub enum Via {
    Http {
        method: Method,
        template: String,
        encoding: Encoding,
    },
    /// A method of the protocol, and the tool, prompt or resource that it names.
    Mcp {
        method: &'static str,
        subject: String,
    },
}

#[derive(Clone, PartialEq)]
pub enum Encoding {
    /// With its media type.
    Json(String),
    Form,
    Multipart,
    Raw(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
    Body,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub place: Place,
    /// An item has the name of its list. The body has none.
    pub name: String,
    pub words: Vec<String>,
    pub parent: Option<FieldId>,
    /// Whenever its parent is sent.
    pub is_required: bool,
    pub shape: Shape,
    /// The config's value for it.
    pub pinned: Option<Value>,
    /// How often the app has refused its value, and not said what it wants.
    pub complaints: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Type {
    #[default]
    Any,
    Text,
    Integer,
    Number,
    Boolean,
    List,
    Object,
    File,
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub kind: Type,
    pub format: String,
    pub choices: Vec<Value>,
    pub default: Option<Value>,
    pub example: Option<Value>,
    pub pattern: Option<String>,
    /// Of a number, or of a text's length.
    pub least: Option<f64>,
    pub most: Option<f64>,
}

impl Shape {
    pub fn of(kind: Type) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn is_container(&self) -> bool {
        matches!(self.kind, Type::List | Type::Object)
    }

    /// Whether any text may be what it takes.
    pub fn is_free_text(&self) -> bool {
        matches!(self.kind, Type::Text | Type::Any) && self.choices.is_empty()
    }
}

impl Field {
    pub fn new(place: Place, name: &str, parent: Option<FieldId>, is_required: bool, shape: Shape) -> Self {
        Self {
            place,
            name: name.into(),
            words: words::split(name),
            parent,
            is_required,
            shape,
            pinned: None,
            complaints: 0,
        }
    }

    pub fn is(&self, words: &[&str]) -> bool {
        self.words == words
    }
}

impl Operation {
    fn new(name: String, via: Via, fields: Vec<Field>) -> Self {
        Self {
            name,
            via,
            fields,
            path: Vec::new(),
            words: Vec::new(),
            noun: String::new(),
            action: Action::Read,
            hazard: None,
            is_safe: false,
            is_declared_open: false,
            unread: None,
        }
    }

    pub fn is_tool(&self) -> bool {
        matches!(self.via, Via::Mcp { .. })
    }

    pub fn reads(&self) -> bool {
        self.action == Action::Read
    }

    pub fn children(&self, parent: FieldId) -> impl Iterator<Item = FieldId> {
        (parent + 1..self.fields.len()).filter(move |field| self.fields[*field].parent == Some(parent))
    }

    /// A field and those that hold it, from the inside out.
    pub fn lineage(&self, field: FieldId) -> impl Iterator<Item = FieldId> {
        std::iter::successors(Some(field), |field| self.fields[*field].parent)
    }

    pub fn is_always_required(&self, field: FieldId) -> bool {
        self.lineage(field).all(|own| self.fields[own].is_required)
    }

    /// `filters.user_id`
    pub fn address(&self, field: FieldId) -> String {
        let mut names: Vec<&str> = self.lineage(field).map(|own| self.fields[own].name.as_str()).collect();
        names.retain(|name| !name.is_empty());
        names.dedup();
        names.reverse();
        names.join(".")
    }

    /// The segments before a parameter of the path.
    pub fn path_before(&self, field: FieldId) -> Option<&[String]> {
        let Via::Http { template, .. } = &self.via else { return None };
        let own = Some(&self.fields[field]).filter(|own| own.place == Place::Path)?;
        let mut segments = template.split('/').filter(|segment| !segment.is_empty());
        Some(&self.path[..segments.position(|segment| segment.contains(&format!("{{{}}}", own.name)))?])
    }

    /// Its path, without a parameter at the end.
    pub fn collection(&self) -> &[String] {
        match self.path.split_last() {
            Some((last, others)) if last == PARAMETER => others,
            _ => &self.path,
        }
    }

    /// Apps pass OpenAI's request for a chat on as it is, and so declare none of its fields.
    fn with_a_chats_fields(mut self) -> Self {
        let is_undeclared = self.fields.iter().all(|own| own.place != Place::Body || own.name.is_empty());
        let is_a_chat = self.words.ends_with(&["chat".into(), "completion".into()]) && !self.reads();
        let mut require = |parent: Option<FieldId>, name: &str, shape: Shape| {
            let id = self.field_at(Place::Body, parent, name);
            (self.fields[id].is_required, self.fields[id].shape) = (true, shape);
            Some(id)
        };
        if is_a_chat && is_undeclared {
            let body = require(None, "", Shape::of(Type::Object));
            require(body, "model", Shape::of(Type::Text));
            let list = require(body, "messages", Shape::of(Type::List));
            let message = require(list, "messages", Shape::of(Type::Object));
            require(message, "role", Shape { choices: vec!["user".into()], ..Shape::of(Type::Text) });
            require(message, "content", Shape::of(Type::Text));
            for name in ["user", "chat_id", "conversation_id", "session_id"] {
                self.field_at(Place::Body, body, name);
            }
        }
        self
    }

    /// The child with this name, which is added if the document does not have it.
    pub fn field_at(&mut self, place: Place, parent: Option<FieldId>, name: &str) -> FieldId {
        let is_it = |field: &Field| field.place == place && field.parent == parent && field.name == name;
        self.fields.iter().position(is_it).unwrap_or_else(|| {
            self.fields.push(Field::new(place, name, parent, false, Shape::default()));
            self.fields.len() - 1
        })
    }
}
