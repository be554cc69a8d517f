//! Probes: a few statements in a transaction that is rolled back. The same steps, written out, are the proof.

mod bench;
mod callers;
mod ledger;
mod proof;
mod session;

use arena_postgres::sql::Sql;

pub use bench::Bench;
pub use callers::{Caller, Situation, callers, working_role};
pub use ledger::{Draft, Ledger, Object, Problem};
pub use session::{Refusal, Session};

use crate::plant::Identity;

/// A result, as text. NULL is empty.
pub type Rows = Vec<Vec<String>>;

#[derive(Clone)]
pub enum Step {
    /// States another identity from here on.
    Bind(Identity),
    /// Runs as the role under test.
    Try(Sql),
    /// Runs with the auditor's rights, to set a scene.
    Arrange(Sql),
    /// Reads a table with the auditor's rights, to see what a write really did.
    Observe(usize),
}

/// Picks, from each step's result, the planted rows that were wronged.
pub type Judge<'a> = Box<dyn Fn(&[Rows]) -> Vec<usize> + Send + Sync + 'a>;

pub struct Probe<'a> {
    pub steps: Vec<Step>,
    pub judge: Judge<'a>,
    /// The policy command that it tests: `r`, `a`, `w` or `d`.
    pub command: char,
    /// What it did to a row if it worked, as in "read" or "deleted".
    pub did: String,
    /// Planted rows that its statements refer to.
    pub needs: Vec<usize>,
}
