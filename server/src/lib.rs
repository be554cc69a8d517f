//! leak-arena. Each module imports only from those before it in this order, and `cli` and `web` not from each other:
//! `config`, `verbs`, `web`, `compat`, `cli`.

mod cli;
mod compat;
mod config;
mod verbs;
mod web;

use std::process::ExitCode;

/// Reads the command line, runs a verb, and picks the exit code.
pub fn main() -> ExitCode {
    ExitCode::from(cli::main(|launch| Box::pin(web::host(launch, compat::routes))))
}
