use anyhow::{Result, bail};
use arena_model::{BadInput, RunKind};

use super::certificate::CertificateArgs;
use super::desk::{Desk, Test};
use super::target_args::TargetArgs;
use super::{progress, signals};
use crate::config::targets::Target;
use crate::config::{Config, Terms};
use crate::verbs::export::Format;
use crate::verbs::{Setting, probe};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("source").required(true)))]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,

    /// The system holds nothing that would be missed: also write and forget as wildcard and empty ids
    #[arg(long)]
    disposable: bool,

    /// Print the target's own errors, which may quote its data
    #[arg(long)]
    show_errors: bool,

    #[arg(short, long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,

    #[command(flatten)]
    certificate: CertificateArgs,
}

impl Test for Args {
    const KIND: RunKind = RunKind::Probe;

    fn target(&self) -> Option<&str> {
        self.target.target.as_deref()
    }

    fn test(self, config: Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        super::on_one_thread(self.run(&config, terms, desk))
    }
}

impl Args {
    async fn run(self, config: &Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        self.certificate.check()?;
        let Some(Target::Service(service)) = self.target.target(RunKind::Probe, config)? else {
            bail!(BadInput::new("--target", "is no memory service"));
        };
        let spec =
            arena_probe::Spec { disposable: self.disposable, shows_errors: self.show_errors, ..probe::spec(&service) };
        let progress = if self.show_errors { progress::log_on_stderr() } else { progress::on_stderr() };
        let cancel = signals::on_interrupt()?;
        let setting = Setting { terms, progress: &progress, cancel: &cancel };
        let Some(mut report) = probe::run(&spec, setting).await? else { return Ok(signals::INTERRUPTED) };
        drop(progress);
        desk.deliver(&mut report, self.format)?;
        if cancel.is_cancelled() { Ok(signals::INTERRUPTED) } else { self.certificate.issue(&report) }
    }
}
