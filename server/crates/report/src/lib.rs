//! Reports as text. For each kind of report, one module for each format.

pub mod arena;
pub mod audit;
mod style;
mod text;

pub use text::{escape_markdown, printable};
