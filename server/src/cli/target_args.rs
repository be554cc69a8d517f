//! The flags that name a memory service or an agent.

use std::path::PathBuf;

use anyhow::Result;
use arena_model::runs::RunKind;
use arena_probe::config::Options;

use crate::config::Config;
use crate::targets::Target;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// A bridge: a program that speaks JSON Lines. `init --bridge` writes one
    #[arg(long, value_name = "PROGRAM ARGS", group = "source")]
    command: Option<String>,

    /// A running `adk api_server`
    #[arg(long, value_name = "URL", group = "source")]
    adk: Option<String>,

    /// Its app [default: the only one]
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    app: Option<String>,

    /// A target from the config
    #[arg(long, value_name = "NAME", group = "source")]
    pub target: Option<String>,

    /// The config that has that target [default: leak-arena.yaml or agentleak.yaml]
    #[arg(short, long, value_name = "FILE", requires = "target")]
    pub config: Option<PathBuf>,

    /// For one call [default: 30, and 120 for a model]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,

    /// How long the store may take to index a write [default: 10]
    #[arg(long, value_name = "SECONDS")]
    settle: Option<f64>,

    /// The most calls a second
    #[arg(long, value_name = "N")]
    rate: Option<f64>,

    /// The system has users, and no tenants
    #[arg(long)]
    single_tenant: bool,

    /// The users of one tenant share their memories by design
    #[arg(long, conflicts_with = "single_tenant")]
    tenant_wide: bool,

    /// The system takes only UUIDs as ids
    #[arg(long)]
    uuid_ids: bool,
}

impl TargetArgs {
    /// The target that the flags name, if they do.
    pub fn target(self, kind: RunKind) -> Result<Option<Target>> {
        let mut target = match &self.target {
            Some(name) => Config::find(self.config.as_deref(), true)?.target(kind, "--target", name)?.clone(),
            None if self.command.is_none() && self.adk.is_none() => return Ok(None),
            None => Target { command: self.command, adk: self.adk, ..Target::default() },
        };
        target.app = self.app.or(target.app);
        target.probe = Options {
            timeout: self.timeout.unwrap_or(target.probe.timeout),
            settle: self.settle.unwrap_or(target.probe.settle),
            rate: self.rate.or(target.probe.rate),
            single_tenant: self.single_tenant || target.probe.single_tenant,
            tenant_wide: self.tenant_wide || target.probe.tenant_wide,
            uuid_ids: self.uuid_ids || target.probe.uuid_ids,
        };
        target.probe.validate().map_err(super::as_flag)?;
        Ok(Some(target))
    }
}
