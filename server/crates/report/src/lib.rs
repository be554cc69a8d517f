//! Reports as text. A benchmark and an audit have modules of their own, and every other report is an outline.

pub mod arena;
pub mod audit;
pub mod certificate;
pub mod junit;
pub mod markdown;
pub mod sarif;
mod style;
pub mod terminal;
mod text;

pub use text::{escape_markdown, printable};
