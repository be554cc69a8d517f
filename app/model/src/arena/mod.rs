//! The arena: one corpus, searched through several targets.

mod corpus;
mod evidence;
mod live;
mod report;
mod request;
mod target;

pub use corpus::*;
pub use evidence::*;
pub use live::*;
pub use report::*;
pub use request::*;
pub use target::*;
