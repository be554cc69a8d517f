//! A red-team campaign: what is asked for, what can be, and what came of it.

mod catalog;
mod compare;
mod outline;
mod report;
mod request;

pub use catalog::*;
pub use compare::{CampaignComparison, Pair};
pub use report::*;
pub use request::*;
