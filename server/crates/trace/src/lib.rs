//! Reads agents' traces in any known format, follows what they hold, and scores what leaked.

mod analysis;
pub mod config;
mod exemptions;
mod flows;
mod import;
mod ownership;
mod report;
mod senders;
mod settings;
pub mod tiers;
mod trace;

pub use import::{LARGEST_INPUT, import, schemas};
pub use ownership::{Entry, Ledger};
pub use report::{analyse, head, headline};
pub use settings::Settings;
pub use trace::Trace;
