use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use arena_model::cache::{DEFAULT_OPERATIONS, DEFAULT_SEED};
use arena_model::{BadInput, RunKind};

use super::certificate::CertificateArgs;
use super::desk::{Desk, Test};
use super::flags::within;
use super::{progress, signals};
use crate::config::{Config, Terms};
use crate::verbs::export::Format;
use crate::verbs::{Setting, isolation};

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,

    /// Write the JSON result here too
    #[arg(short, long, value_name = "FILE", visible_alias = "output")]
    out: Option<PathBuf>,

    /// memory, postgres (the embedded server), or a redis:// or postgresql:// URL
    #[arg(long, default_value = "memory", env = "LEAK_ARENA_BACKEND", hide_env_values = true)]
    backend: String,

    /// Of the random workload, 100 to 1000000000
    #[arg(long, value_name = "N", default_value_t = DEFAULT_OPERATIONS, value_parser = within(100..=1_000_000_000))]
    operations: u32,

    #[arg(short, long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    certificate: CertificateArgs,
}

impl Test for Args {
    const KIND: RunKind = RunKind::Isolation;

    fn test(self, _: Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        super::on_one_thread(self.run(terms, desk))
    }
}

impl Args {
    async fn run(self, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        self.certificate.check()?;
        let is_unfit = |out: &PathBuf| out.is_dir() || self.certificate.certificate.as_ref() == Some(out);
        ensure!(!self.out.as_ref().is_some_and(is_unfit), BadInput::new("--out", "must be a file of its own"));
        let (cancel, progress) = (signals::on_interrupt()?, progress::on_stderr());
        let setting = Setting { terms, progress: &progress, cancel: &cancel };
        let Some(mut report) = isolation::run(self.seed, self.operations, self.backend.trim(), setting).await? else {
            return Ok(signals::INTERRUPTED);
        };
        drop(progress);
        if let Some(path) = &self.out {
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            folder.with_context(|| format!("cannot write {}", path.display()))?;
            crate::config::files::write_text(path, &arena_cache::isolation::artifact(&report, self.seed)?)?;
        }
        desk.deliver(&mut report, self.format)?;
        self.certificate.issue(&report)
    }
}
