//! PostgreSQL for the engines: an embedded server, scratch space on any server, and safe dynamic SQL.

mod dsn;
mod embedded;
mod libpq;
mod scratch;
pub mod sql;
mod vector;

use anyhow::Result;
use arena_model::Progress;

pub use dsn::{Endpoint, address, connect, parse_dsn};
pub use embedded::{Cluster, Home, THROWAWAY_SUPERUSER};
pub use scratch::Scratch;
pub use vector::{Vector, VectorType};

/// The server that a command works on: the user's own, or else the embedded one, which runs while this lives.
pub struct Database {
    pub endpoint: Endpoint,
    _cluster: Option<Cluster>,
}

impl Database {
    pub async fn open(external: Option<Endpoint>, home: &Home, progress: &Progress) -> Result<Self> {
        Ok(match external {
            Some(endpoint) => Self { endpoint, _cluster: None },
            None => {
                let cluster = Cluster::join(home, progress).await?;
                Self { endpoint: cluster.endpoint(), _cluster: Some(cluster) }
            }
        })
    }
}

/// PostgreSQL's own words for an error, without the driver's wrapping.
pub fn describe(error: &sqlx::Error) -> String {
    match error.as_database_error() {
        Some(error) => format!("{} (SQLSTATE {})", error.message(), error.code().unwrap_or_default()),
        None => error.to_string(),
    }
}
