//! Text in, matches out: canaries, credentials and personal data, in the clear or in disguise. No I/O.
//!
//! [`Detector`] finds values by rule, and a [`Follower`] finds known ones again. [`Sanitizer`] removes them from text,
//! and [`Guard`] keeps them from passing between agents.

mod canary;
mod checks;
mod checksums;
mod decode;
mod detector;
mod find;
mod follow;
mod guard;
mod hit;
pub mod json;
mod kinds;
mod lanes;
mod lexicon;
mod redact;
mod rewritten;
mod rules;
mod spelling;
mod words;

pub use canary::{CanaryMatch, CanaryMatcher};
pub use checks::{login_in, looks_generated};
pub use detector::{CustomRule, Detector, Findings, Profile, Switches};
pub use follow::{Followed, Follower, Splits};
pub use guard::{Clearance, Decision, Guard, Verdict};
pub use hit::{Disguises, Hit, mask, masked};
pub use kinds::{Family, KINDS, Kind};
pub use lexicon::is_a_common_word;
pub use redact::{Redaction, Sanitizer, Style};
pub use rules::{RULES, Rule};
pub use spelling::Identity;
