//! The arena's views, shared by its live page and its reports.

pub mod charts;
pub mod controls;
pub mod pane;
pub mod results;
pub mod stage;
