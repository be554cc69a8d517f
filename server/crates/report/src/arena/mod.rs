pub mod junit;
pub mod markdown;
mod matrix;
pub mod terminal;
