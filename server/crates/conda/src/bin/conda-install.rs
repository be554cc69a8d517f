//! `conda-install PREFIX SPEC...`: how `cargo xtask` gets its tools without compiling the installer twice.

use std::path::Path;

use anyhow::{Context, Result};
use arena_model::Progress;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (prefix, specs) = arguments.split_first().context("usage: conda-install PREFIX SPEC...")?;
    let specs: Vec<&str> = specs.iter().map(String::as_str).collect();
    arena_conda::ensure(Path::new(prefix), &specs, "Installing", &Progress::silent()).await
}
