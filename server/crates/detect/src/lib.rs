//! Text in, matches out. No I/O.

mod canary;

pub use canary::{CanaryMatch, CanaryMatcher};
