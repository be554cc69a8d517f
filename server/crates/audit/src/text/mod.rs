//! SQL as text. A parser would have to know every dialect of function body; these need only PostgreSQL's tokens.

pub mod expression;
pub mod lexer;
pub mod script;
