//! Whose data a trace holds, and whether it reached someone else.
//!
//! `survey` notes in the ledger what came in for whom. It is done for all of a run's traces before any is judged, so
//! that their order does not matter. `records` reads the owner that a result names, and `passages` follows text.

pub mod keys;
mod ledger;
mod passages;
mod records;
mod stored;
mod survey;
mod trespasses;

pub(crate) use ledger::{Claim, Relation, Whose};
pub use ledger::{Entry, Ledger};
pub(crate) use records::{Owner, Reader};
pub(crate) use survey::{How, is_personal};
pub(crate) use trespasses::{Trespass, What, trespasses};
