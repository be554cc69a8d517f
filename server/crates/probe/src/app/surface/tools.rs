//! The tools, prompts and resources of an MCP server, as operations.

use arena_model::BadInput;
use serde_json::Value;

use super::schema::{Flattener, items};
use super::{Field, Operation, Place, Shape, Type, Via};

pub fn tool(described: &Value) -> Result<Operation, BadInput> {
    let (name, schema) = (described["name"].as_str().unwrap_or_default(), &described["inputSchema"]);
    let mut reader = Flattener::new(schema);
    reader.add(arguments(), schema)?;
    let operation = Operation::new(name.into(), Via::Mcp { method: "tools/call", subject: name.into() }, reader.fields);
    let is_read_only = described["annotations"]["readOnlyHint"].as_bool();
    Ok(Operation { unread: reader.unread, ..operation }.with_purpose(is_read_only))
}

pub fn prompt(described: &Value) -> Operation {
    let argument = |own: &Value| {
        let name = own["name"].as_str().unwrap_or_default();
        Field::new(Place::Body, name, Some(0), own["required"] == true, Shape::of(Type::Text))
    };
    let fields = [arguments()].into_iter().chain(items(&described["arguments"]).iter().map(argument));
    reading("prompts/get", described["name"].as_str().unwrap_or_default(), fields.collect())
}

/// One resource, or a template for many.
pub fn resource(described: &Value) -> Operation {
    let uri = described["uriTemplate"].as_str().or(described["uri"].as_str()).unwrap_or_default();
    let names = uri.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let fields = names.map(|name| Field::new(Place::Path, name, None, true, Shape::of(Type::Text)));
    reading("resources/read", uri, fields.collect())
}

pub fn list_of_resources() -> Operation {
    reading("resources/list", "", Vec::new())
}

fn reading(method: &'static str, subject: &str, fields: Vec<Field>) -> Operation {
    let name = format!("{method} {subject}").trim_end().into();
    Operation::new(name, Via::Mcp { method, subject: subject.into() }, fields).with_purpose(Some(true))
}

fn arguments() -> Field {
    Field::new(Place::Body, "", None, true, Shape::of(Type::Object))
}
