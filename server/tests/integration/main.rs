//! Runs the real binary against real PostgreSQL. One test program, so that it links once.

mod api;
mod audit;
mod audit_database;
mod audit_safety;
mod audit_twins;
mod corpus;
mod defences;
mod embedded;
mod engines;
mod eval;
mod hardened;
mod jobs;
mod own_server;
mod policy;
mod support;
