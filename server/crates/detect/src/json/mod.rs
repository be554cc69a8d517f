//! JSON read in place. Findings and redactions are byte ranges of the user's own text, which a tree would lose.

mod locate;
mod parser;
mod strings;

pub use locate::{Place, locate};
pub use parser::{DEEPEST, Fault, Parser, Token, is_document};
pub(crate) use strings::escape_at;
pub use strings::{string, unescape};
