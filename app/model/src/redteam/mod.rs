//! A red-team campaign: what is asked for, what can be, and what came of it.

mod catalog;
mod report;
mod request;

pub use catalog::*;
pub use report::*;
pub use request::*;
