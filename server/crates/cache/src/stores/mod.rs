//! Page stores. Those on a server keep to keys of their own, and remove them when they are dropped or closed.

mod memory;
mod postgres;
mod redis;

use anyhow::{Context, Result};

pub use self::memory::MemoryStore;
pub use self::postgres::PostgresStore;
pub use self::redis::RedisStore;
use crate::Scope;

fn scope_named(name: &str) -> Result<Scope> {
    Scope::ALL.into_iter().find(|scope| scope.as_str() == name).context("a stored page has an unknown scope")
}
