//! `leak-arena`: reads the command line, runs a verb, and picks the exit code.

mod agent;
mod app;
mod arenas;
mod benchmark;
mod cli;
mod config;
mod environment;
mod export;
mod files;
mod http;
mod isolation;
mod jobs;
mod options;
mod otlp;
mod schemas;
mod service;
mod sign_in;
mod signing;
mod targets;
mod throttle;
mod uploads;

use std::process::ExitCode;

use arena_model::{BadInput, ReportOutcome};

pub const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    // A crash must not exit with the code of a pass or of a leak.
    let result = std::panic::catch_unwind(|| cli::Cli::from_arguments().run());
    ExitCode::from(match result {
        Ok(Ok(code)) => code,
        Ok(Err(error)) => {
            cli::output::error(&error);
            if error.is::<BadInput>() { BAD_USAGE } else { ReportOutcome::Incomplete.exit_code() }
        }
        Err(_) => ReportOutcome::Incomplete.exit_code(),
    })
}
