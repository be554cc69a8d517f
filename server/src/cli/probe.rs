use anyhow::Result;
use arena_model::runs::{RunKind, RunReport};

use super::certificate::CertificateArgs;
use super::target_args::TargetArgs;
use super::{output, progress, signals};
use crate::export::Format;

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

impl Args {
    pub async fn run(self) -> Result<u8> {
        self.certificate.check()?;
        let spec = arena_probe::Spec {
            disposable: self.disposable,
            shows_errors: self.show_errors,
            ..self.target.target(RunKind::Probe)?.unwrap_or_default().probe_spec()?
        };
        let progress = if self.show_errors { progress::log_on_stderr() } else { progress::on_stderr() };
        let cancel = signals::on_interrupt()?;
        let Some(report) = arena_probe::probe(&spec, &progress, &cancel).await? else {
            return Ok(signals::INTERRUPTED);
        };
        drop(progress);
        let report = RunReport::Probe(report.into());
        output::report(&report, self.format)?;
        if cancel.is_cancelled() { Ok(signals::INTERRUPTED) } else { self.certificate.issue(&report) }
    }
}
