use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use arena_audit::{MIGRATION_HEADER, Source, Spec};
use arena_model::runs::{RunKind, RunReport};
use arena_model::{BadInput, Outcome};
use arena_postgres::Home;

use super::{baseline, output, progress, signals};
use crate::config::Config;
use crate::export::Format;
use crate::files::{ensure_ours, is_same_file, write_text};
use crate::targets::Target;

const HIDDEN_DSN: &str = "LEAK_ARENA_DSN";
const BASELINE_HEADER: &str = "# Findings that `leak-arena audit` accepts: a check and an object on each line.\n";

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("source").required(true)))]
pub struct Args {
    /// A schema file, a pg_dump, or a migrations folder
    #[arg(long, value_name = "PATH", group = "source")]
    sql: Option<PathBuf>,

    /// A database whose schema is copied over a read-only connection; no row is read
    #[arg(long, group = "source")]
    dsn: Option<String>,

    /// The same, from this environment variable
    #[arg(long, value_name = "NAME", group = "source")]
    dsn_env: Option<String>,

    /// A target from the config
    #[arg(long, value_name = "NAME", group = "source")]
    target: Option<String>,

    /// A small built-in schema with three leaks
    #[arg(long, group = "source")]
    example: bool,

    /// The role that the application connects as [default: the DSN's, or for Supabase authenticated]
    #[arg(long)]
    role: Option<String>,

    /// Write a migration that closes the leaks, and prove it on the copy. It is never applied to your database
    #[arg(long, value_name = "FILE")]
    fix: Option<PathBuf>,

    /// Make that migration also move the schema to sealed identity
    #[arg(long, requires = "fix")]
    seal: bool,

    /// Add read-only checks of the real database: the role's posture, and the recall of its vector indexes
    #[arg(long, conflicts_with_all = ["sql", "example"])]
    live: bool,

    /// Fail on known limits too, such as an identity that the role states itself
    #[arg(long)]
    strict: bool,

    /// Findings to accept
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Write this audit's failures as a baseline
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,

    /// [default: leak-arena.yaml or agentleak.yaml, if there is one]
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[arg(short, long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
}

impl Args {
    pub async fn run(self) -> Result<u8> {
        if let Some(dsn) = &self.dsn {
            return Err(restart_without(dsn)).context("cannot restart with the DSN out of sight");
        }
        let spec = self.spec()?;
        for (path, header) in [(&self.fix, MIGRATION_HEADER), (&self.write_baseline, BASELINE_HEADER)] {
            path.as_deref().map_or(Ok(()), |path| ensure_replaceable(path, header, &spec.source))?;
        }
        let (cancel, progress) = (signals::on_interrupt()?, progress::on_stderr());
        let Some(report) = arena_audit::audit(&spec, &Home::from_env()?, &progress, &cancel).await? else {
            return Ok(signals::INTERRUPTED);
        };
        drop(progress);

        let failures = report
            .findings
            .iter()
            .filter(|finding| finding.outcome == Outcome::Fail)
            .flat_map(|finding| finding.baseline_lines());
        let baseline = BASELINE_HEADER.to_owned() + &failures.map(|line| line + "\n").collect::<String>();
        let migration = report.fix.as_ref().map(|fix| fix.migration.clone()).unwrap_or_default();
        let code = output::report(&RunReport::Audit(report.into()), self.format)?;
        for (path, text) in [(&self.fix, migration), (&self.write_baseline, baseline)] {
            let Some(path) = path else { continue };
            write_text(path, &text)?;
            output::note(&format!("Wrote {}.", path.display()));
        }
        Ok(code)
    }

    fn spec(&self) -> Result<Spec> {
        let config = Config::find(self.config.as_deref(), self.target.is_some())?;
        let target = match &self.target {
            Some(name) => config.target(RunKind::Audit, "--target", name)?.clone(),
            None if self.example => Target::example(),
            None => Target { sql: self.sql.clone(), dsn_env: self.dsn_env.clone(), ..Target::default() },
        };
        let spec = config.audit_spec(&Target {
            role: self.role.clone().or(target.role.clone()),
            live: self.live || target.live,
            ..target
        })?;
        let baseline = baseline::read(self.baseline.as_deref())?;
        Ok(Spec { strict: self.strict, fix: self.fix.is_some(), seal: self.seal, baseline, ..spec })
    }
}

/// Every user of the machine can read a process's arguments, so this one starts again with the DSN in its environment.
fn restart_without(dsn: &str) -> std::io::Error {
    let mut arguments = std::env::args_os().skip(1);
    let mut kept = Vec::new();
    while let Some(argument) = arguments.next() {
        match argument.to_str() {
            Some("--dsn") => drop(arguments.next()),
            Some(joined) if joined.starts_with("--dsn=") => {}
            _ => kept.push(argument),
        }
    }
    match std::env::current_exe() {
        Ok(program) => {
            std::process::Command::new(program).args(kept).args(["--dsn-env", HIDDEN_DSN]).env(HIDDEN_DSN, dsn).exec()
        }
        Err(error) => error,
    }
}

fn ensure_replaceable(path: &Path, header: &str, source: &Source) -> Result<()> {
    let is_input =
        matches!(source, Source::Sql { files, .. } if files.iter().any(|(file, _)| is_same_file(file.as_ref(), path)));
    ensure!(!is_input, BadInput::new(path.to_string_lossy(), "is part of the schema under audit; choose a new file"));
    Ok(ensure_ours(path, header, "audit")?)
}
