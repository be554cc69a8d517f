//! The PostgreSQL that the binary provides for itself.

mod account;
mod cluster;
mod home;
mod programs;
mod throwaway;

pub use cluster::Cluster;
pub use home::Home;
pub use throwaway::THROWAWAY_SUPERUSER;
