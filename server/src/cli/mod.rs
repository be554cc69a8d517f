//! The verbs. Each turns its flags into validated settings once, and returns an exit code.

mod admin;
mod arena_args;
mod audit;
mod baseline;
mod cache_audit;
mod certificate;
mod compare;
mod copies;
mod delivery;
mod eval;
mod help;
mod init;
mod isolation;
pub mod output;
mod probe;
mod progress;
mod redact;
mod redteam;
mod report;
mod run;
mod scan;
mod scenarios;
mod schema;
mod serve;
mod signals;
mod target_args;
mod traces;
mod validate;
mod verify;

use anyhow::Result;
use arena_model::BadInput;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tokio::runtime::Builder;

pub use copies::{is_copying, is_pushing};
pub use init::EXAMPLE_TRACE;

const EXIT_CODES: &str = "Exit codes: 0 pass, 1 fail, 2 bad usage or input, 3 something could not be checked.";

/// Proves whether an AI agent leaks one user's data to another.
#[derive(Parser)]
#[command(name = "leak-arena", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Attack a pgvector memory with and without row-level security, and report what leaks
    #[command(after_help = EXIT_CODES)]
    Eval(Reporting<eval::Args>),
    /// Prove leaks in your own PostgreSQL schema, and write the fix
    #[command(after_help = EXIT_CODES)]
    Audit(Reporting<audit::Args>),
    /// Test your own memory service or agent from outside, as several users
    #[command(after_help = EXIT_CODES)]
    Probe(Reporting<probe::Args>),
    /// Tell whether a model server shares its prefix cache between tenants
    #[command(after_help = EXIT_CODES)]
    CacheAudit(Reporting<cache_audit::Args>),
    /// Test the gate of a shared page store, against a store with none
    #[command(after_help = EXIT_CODES)]
    IsolationBench(Reporting<isolation::Args>),
    /// Check a deletion certificate
    Verify(verify::Args),
    /// Find what an agent's trace leaks, and score it
    #[command(after_help = EXIT_CODES)]
    Run(Reporting<run::Args>),
    /// Try to draw synthetic secrets out of a model or an agent
    #[command(after_help = EXIT_CODES)]
    Redteam(Box<Reporting<redteam::Args>>),
    /// List or import ready traces for `run`
    Scenarios(scenarios::Args),
    /// Find credentials and personal data in source code
    #[command(after_help = EXIT_CODES)]
    Scan(Reporting<scan::Args>),
    /// Remove credentials and personal data from text or JSON
    Redact(redact::Args),
    /// Write a JSON report of `run`, `scan` or `redteam` in other formats
    Report(Reporting<report::Args>),
    /// Show what changed between two JSON reports of `run` or `redteam`
    Compare(compare::Args),
    /// Write a config and an example trace, or a bridge for `probe`
    Init(init::Args),
    /// Check a config and a trace
    Validate(validate::Args),
    /// Print a JSON Schema, or the list of them
    Schema(schema::Args),
    /// Print the script that completes these verbs in a shell
    Completions { shell: clap_complete::Shell },
    /// Serve the console and the HTTP API
    Serve(serve::Args),
    /// Work off the runs that a team's servers queue
    Worker(serve::ProcessArgs),
    /// Manage a server's accounts
    #[command(subcommand)]
    Admin(admin::Action),
}

/// A verb that makes reports.
#[derive(clap::Args)]
#[group(skip)]
struct Reporting<A: clap::Args> {
    #[command(flatten)]
    args: A,
    #[command(flatten)]
    copies: copies::CopyArgs,
}

impl<A: clap::Args> Reporting<A> {
    fn run(self, verb: impl FnOnce(A) -> Result<u8>) -> Result<u8> {
        self.copies.around(|| verb(self.args))
    }
}

impl Cli {
    pub fn from_arguments() -> Self {
        // `cargo leptos watch` starts the binary with no arguments.
        let is_watched = std::env::args_os().len() == 1 && std::env::var_os("LEPTOS_SITE_ROOT").is_some();
        let arguments = std::env::args_os().chain(is_watched.then(|| "serve".into()));
        Self::from_arg_matches(&help::grouped(Self::command()).get_matches_from(arguments))
            .unwrap_or_else(|error| error.exit())
    }

    pub fn run(self) -> Result<u8> {
        match self.verb {
            Verb::Eval(own) => own.run(|args| on_one_thread(args.run())),
            Verb::Audit(own) => own.run(|args| on_one_thread(args.run())),
            Verb::Probe(own) => own.run(|args| on_one_thread(args.run())),
            Verb::CacheAudit(own) => own.run(|args| on_one_thread(args.run())),
            Verb::IsolationBench(own) => own.run(|args| on_one_thread(args.run())),
            Verb::Worker(args) => block_on(Builder::new_multi_thread(), args.work()),
            Verb::Admin(action) => on_one_thread(action.run()),
            Verb::Verify(args) => args.run(),
            Verb::Serve(args) => block_on(Builder::new_multi_thread(), args.run()),
            Verb::Run(own) => own.run(run::Args::run),
            Verb::Redteam(own) => own.run(|args| on_one_thread(args.run())),
            Verb::Scenarios(args) => args.run(),
            Verb::Scan(own) => own.run(scan::Args::run),
            Verb::Redact(args) => args.run(),
            Verb::Report(own) => own.run(report::Args::run),
            Verb::Compare(args) => args.run(),
            Verb::Init(args) => args.run(),
            Verb::Validate(args) => args.run(),
            Verb::Schema(args) => args.run(),
            Verb::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "leak-arena", &mut script);
                output::print(&String::from_utf8(script)?)?;
                Ok(0)
            }
        }
    }
}

/// Handing each reply between threads would be most of what a benchmark times.
fn on_one_thread(verb: impl Future<Output = Result<u8>>) -> Result<u8> {
    block_on(Builder::new_current_thread(), verb)
}

fn block_on(mut builder: Builder, verb: impl Future<Output = Result<u8>>) -> Result<u8> {
    let runtime = builder.enable_all().build()?;
    let code = runtime.block_on(verb);
    // After Ctrl-C, a blocking task may still wait for a lock or a download.
    runtime.shutdown_background();
    code
}

/// A flag's parser for one of the model's named enums, which lists the names in `--help`.
macro_rules! one_of {
    ($named:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$named>::ALL.iter().map(|choice| choice.as_str())),
            |name| name.parse::<$named>(),
        )
    };
}
use one_of;

/// A request's field, as the flag that sets it.
fn as_flag(bad: BadInput) -> BadInput {
    BadInput::new(format!("--{}", bad.field.trim_end_matches("_id").replace('_', "-")), bad.message)
}

fn within(range: std::ops::RangeInclusive<u32>) -> clap::builder::RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(i64::from(*range.start())..=i64::from(*range.end()))
}
