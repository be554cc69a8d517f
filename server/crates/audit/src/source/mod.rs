//! Where the schema comes from.

mod migrations;
mod server;

use sqlx::postgres::PgConnectOptions;

pub use migrations::{forward_part, migration_files};
pub use server::{connect_read_only, describe_server};

pub enum Source {
    /// Files in the order that they apply, each with its name and its text.
    Sql {
        name: String,
        files: Vec<(String, String)>,
    },
    Server(Box<PgConnectOptions>),
}
