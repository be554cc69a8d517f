//! The ready bridges, which `init --bridge` writes out.

/// Each one's name, its file and its source.
pub const BRIDGES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/bridges.rs"));

/// The module that every bridge imports.
pub const PROTOCOL: (&str, &str) = ("leak_arena_protocol.py", include_str!("../bridges/leak_arena_protocol.py"));
