//! What every verb reports, and the one place that decides how a run ended.
//!
//! An engine sorts what it looked at into a [`Head`]: findings, questions, gaps, and objects that were tested with a
//! control. An [`Acceptance`] sets aside what the user has answered or waived. [`Head::outcome`] is the verdict.

mod acceptance;
mod access;
mod changes;
mod finding;
mod head;
mod tested;

pub use acceptance::{Acceptance, Waiver};
pub use access::{Access, Answer, Who};
pub use changes::{Changes, Direction, Leak, Shift, Tally};
pub use finding::{Finding, Gap, Location, Particulars, Question, Severity, Weight};
pub use head::{About, Batch, Cover, Head, Waived};
pub use tested::{Control, Evidence, Inapplicable, Tested};

use sha2::{Digest, Sha256};

/// A short name made from content, so that reruns agree on it.
pub fn id_of(parts: &[&str]) -> String {
    let digest = parts.iter().fold(Sha256::new(), |digest, part| digest.chain_update(part).chain_update([0]));
    hex::encode(&digest.finalize()[..8])
}

fn is_false(flag: &bool) -> bool {
    !flag
}
