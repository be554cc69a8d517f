//! The PostgreSQL that the binary provides for itself.

mod account;
mod cluster;
mod home;
mod programs;

pub use cluster::Cluster;
pub use home::Home;
