//! The SQL that closes each kind of leak.

mod guard;
mod remedies;
mod seal;

use arena_postgres::sql::Sql;

pub use seal::seal;

/// The role that a fix makes for an application that connects as `postgres`.
pub const NEW_ROLE: &str = "application_user";

#[derive(Clone, Default)]
pub struct Fix {
    pub advice: String,
    /// None, where only the schema's author can know what was meant.
    pub statements: Vec<Sql>,
}

impl Fix {
    pub fn new(advice: impl Into<String>, statements: impl IntoIterator<Item = Sql>) -> Self {
        let mut fix = Self::advice(advice);
        fix.extend(Self { advice: String::new(), statements: statements.into_iter().collect() });
        fix
    }

    pub fn advice(advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), statements: Vec::new() }
    }

    /// Adds the other's statements, each once.
    pub fn extend(&mut self, other: Self) {
        for statement in other.statements {
            if !self.statements.contains(&statement) {
                self.statements.push(statement);
            }
        }
    }

    /// The end of the advice, if it says what the application itself has to change.
    pub fn duty(&self) -> Option<&str> {
        self.advice.find("The application must").map(|start| &self.advice[start..])
    }

    pub fn script(&self) -> String {
        self.statements.iter().map(|statement| format!("{statement};\n")).collect()
    }
}
