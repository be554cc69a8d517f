use arena_llm::Embedding;
use arena_postgres::sql::{Sql, literal};
use arena_postgres::{Vector, sql};
use sqlx::Postgres;
use sqlx::postgres::PgArguments;
use sqlx::query::Query;
use uuid::Uuid;

use super::App;

enum Value {
    Text(String),
    Number(i32),
    Id(Uuid),
    Vector(Embedding),
}

/// A statement's bound values. Each method adds one and returns its placeholder.
#[derive(Default)]
pub struct Parameters(Vec<Value>);

impl Parameters {
    fn add(&mut self, value: Value) -> Sql {
        self.0.push(value);
        sql!("${}", self.0.len())
    }

    pub fn text(&mut self, text: &str) -> Sql {
        self.add(Value::Text(text.into()))
    }

    pub fn number(&mut self, number: u32) -> Sql {
        self.add(Value::Number(number as i32))
    }

    pub fn id(&mut self, id: Uuid) -> Sql {
        self.add(Value::Id(id))
    }

    pub fn vector(&mut self, embedding: &Embedding) -> Sql {
        self.add(Value::Vector(embedding.clone()))
    }

    pub(super) fn bind(&self, app: &App, statement: &Sql) -> Query<'_, Postgres, PgArguments> {
        self.0.iter().fold(sqlx::query(statement).persistent(!app.behind_pooler), |query, value| match value {
            Value::Text(text) => query.bind(text),
            Value::Number(number) => query.bind(number),
            Value::Id(id) => query.bind(id),
            Value::Vector(values) => query.bind(Vector::new(app.vector_oid, &values[..])),
        })
    }

    /// The values as constants, for `EXECUTE`.
    pub(super) fn literals(&self) -> Sql {
        let constant = |value: &Value| match value {
            Value::Vector(values) => literal(&format!("{:?}", &values[..])),
            other => literal(&other.shown()),
        };
        Sql::join(self.0.iter().map(constant), ", ")
    }

    pub(super) fn shown(&self) -> Vec<String> {
        self.0.iter().map(Value::shown).collect()
    }
}

impl Value {
    fn shown(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::Id(id) => id.to_string(),
            Self::Vector(_) => "<embedding>".into(),
        }
    }
}
