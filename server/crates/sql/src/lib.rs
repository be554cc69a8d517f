//! The project's one reader of SQL, on squawk's parser. It never fails: what it cannot read is an error node, and
//! PostgreSQL has the last word on what is valid.

mod expression;
pub mod lexer;
mod parse;
mod query;
mod reference;
mod tree;

pub use expression::{Call, Comparison};
pub use parse::{body, expression, first_error, statements, within};
pub use query::{Assignment, Mention};
pub use reference::Reference;
pub use squawk_parser::SyntaxKind as Kind;
pub use tree::{Name, Node, edited};
