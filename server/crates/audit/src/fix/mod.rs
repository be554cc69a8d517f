//! The SQL that closes each kind of leak.

mod guard;
mod objects;
mod policies;
mod remedies;
mod seal;
mod trial;

use arena_postgres::sql::Sql;

pub use seal::seal;
pub use trial::mend;

use crate::buckets::Buckets;
use crate::catalog::Policy;
use crate::plant::Value;

/// The role that a fix makes for an application that connects as `postgres`.
pub const NEW_ROLE: &str = "application_user";

/// What lets a probe through.
#[derive(Clone, PartialEq)]
pub enum Fault {
    Policy(PolicyFault),
    /// A table without row-level security.
    Unprotected(usize),
    View(usize),
    Function(usize),
    /// Columns that a role should not `read` or `update`.
    Columns {
        relation: usize,
        command: &'static str,
        columns: Vec<String>,
    },
    /// A relation with one way to close it, whatever that takes away.
    Closing(usize, Fix),
}

#[derive(Clone, Default, PartialEq)]
pub struct PolicyFault {
    pub table: usize,
    pub name: String,
    /// The table's other policies that let the same probe through.
    pub others: Vec<String>,
    /// Whether colleagues were wronged too.
    pub by_user: bool,
    /// The values by which the caller gave themselves access, if that is the leak.
    pub gains_by: Vec<(usize, Value)>,
}

/// A fix to try.
struct Candidate {
    fix: Fix,
    /// Whether it may take away proper access through the faulty object itself, which is then listed.
    may_close: bool,
    /// What the faulty policy is afterwards, if it is still there.
    policy: Option<Policy>,
}

impl From<Fix> for Candidate {
    fn from(fix: Fix) -> Self {
        Self { fix, may_close: false, policy: None }
    }
}

impl Candidate {
    fn closing(self) -> Self {
        Self { may_close: true, ..self }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Fix {
    pub advice: String,
    /// None, where only the schema's author can know what was meant.
    pub statements: Vec<Sql>,
    /// The proper access that it takes away, a sentence each.
    pub must_go: Vec<String>,
}

impl Fix {
    pub fn new(advice: impl Into<String>, statements: impl IntoIterator<Item = Sql>) -> Self {
        let mut fix = Self::advice(advice);
        fix.extend(Self { statements: statements.into_iter().collect(), ..Self::default() });
        fix
    }

    pub fn advice(advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..Self::default() }
    }

    /// Adds the other's statements, each once.
    pub fn extend(&mut self, other: Self) {
        for statement in other.statements {
            if !self.statements.contains(&statement) {
                self.statements.push(statement);
            }
        }
        for loss in other.must_go {
            self.must_go.extend((!self.must_go.contains(&loss)).then_some(loss));
        }
    }

    pub fn for_the_original(self, buckets: &Buckets) -> Self {
        let statements =
            self.statements.iter().map(|statement| Sql::verbatim(buckets.in_the_original(statement.as_str())));
        Self { statements: statements.collect(), ..self }
    }

    /// The end of the advice, if it says what the application itself has to change.
    pub fn duty(&self) -> Option<&str> {
        self.advice.find("The application must").map(|start| &self.advice[start..])
    }

    pub fn script(&self) -> String {
        self.statements.iter().map(|statement| format!("{statement};\n")).collect()
    }
}
