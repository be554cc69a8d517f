//! Run history and the job queue, in PostgreSQL.

mod history;
mod job;
mod runner;

pub use history::{Depth, Store};
pub use job::Work;
pub use runner::{Busy, Runner};
