use std::io::IsTerminal;

use anyhow::{Result, ensure};
use arena_cache::prefix::{self, Tenant};
use arena_model::{BadInput, RunKind};

use super::desk::{Desk, Test};
use super::flags::as_flag;
use super::{output, progress, signals};
use crate::config::targets::Target;
use crate::config::{Config, Terms};
use crate::verbs::export::Format;
use crate::verbs::{Setting, cache_audit};

#[derive(clap::Args)]
pub struct Args {
    /// An OpenAI-compatible server, such as http://localhost:8000/v1
    #[arg(long, alias = "base-url", required_unless_present = "target", conflicts_with = "target", requires = "model")]
    url: Option<String>,

    #[arg(long)]
    model: Option<String>,

    /// A target from the config
    #[arg(long, value_name = "NAME")]
    target: Option<String>,

    /// The variable that holds tenant A's API key
    #[arg(long, value_name = "NAME")]
    key_a_env: Option<String>,

    /// The same for tenant B
    #[arg(long, value_name = "NAME")]
    key_b_env: Option<String>,

    /// A header that tenant A sends; may be repeated
    #[arg(long, value_name = "NAME: VALUE")]
    header_a: Vec<String>,

    /// The same for tenant B
    #[arg(long, value_name = "NAME: VALUE")]
    header_b: Vec<String>,

    /// Tenant A's cache_salt
    #[arg(long, value_name = "TEXT")]
    salt_a: Option<String>,

    /// The same for tenant B
    #[arg(long, value_name = "TEXT")]
    salt_b: Option<String>,

    /// For each of the four arms [default: 250]
    #[arg(long, value_name = "N")]
    samples: Option<usize>,

    /// The length of each prompt [default: 5000]
    #[arg(long, value_name = "N")]
    prompt_tokens: Option<usize>,

    /// How much of a primed prompt was sent before [default: 0.95]
    #[arg(long, value_name = "SHARE")]
    prefix_fraction: Option<f64>,

    /// The chance of calling an isolated cache shared [default: 0.0001]
    #[arg(long, value_name = "P")]
    alpha: Option<f64>,

    /// Orders the samples [default: 42]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// For one request [default: 120]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,

    /// Show the token budget, and send nothing
    #[arg(long)]
    dry_run: bool,

    /// Spend the budget on a server that is not on this machine, without being asked
    #[arg(short, long)]
    yes: bool,

    #[arg(short, long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,
}

impl Test for Args {
    const KIND: RunKind = RunKind::CacheAudit;

    fn target(&self) -> Option<&str> {
        self.target.as_deref()
    }

    fn test(self, config: Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        super::on_one_thread(self.run(&config, terms, desk))
    }
}

impl Args {
    async fn run(self, config: &Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        let (format, is_dry, is_agreed, server) = (self.format, self.dry_run, self.yes, self.server(config)?);
        let budget = format!("Budget for {}.", server.describe());
        if is_dry {
            output::print(&(arena_report::printable(&budget) + "\n"))?;
            return Ok(0);
        }
        output::note(&budget);
        ensure!(is_agreed || server.is_local() || agrees()?, BadInput::new("--yes", "is needed to spend this budget"));
        let (cancel, progress) = (signals::on_interrupt()?, progress::on_stderr());
        let setting = Setting { terms, progress: &progress, cancel: &cancel };
        let Some(mut report) = cache_audit::run(&server, setting).await? else { return Ok(signals::INTERRUPTED) };
        drop(progress);
        desk.deliver(&mut report, format)
    }

    fn server(self, config: &Config) -> Result<prefix::Config> {
        let named =
            self.target.as_ref().map(|name| config.target(RunKind::CacheAudit, "--target", name)).transpose()?;
        let named =
            if let Some(Target::Cache(named)) = named { prefix::Config::clone(named) } else { Default::default() };
        let server = prefix::Config {
            url: self.url.unwrap_or(named.url),
            model: self.model.unwrap_or(named.model),
            a: tenant(named.a, self.key_a_env, &self.header_a, self.salt_a)?,
            b: tenant(named.b, self.key_b_env, &self.header_b, self.salt_b)?,
            samples: self.samples.unwrap_or(named.samples),
            prompt_tokens: self.prompt_tokens.unwrap_or(named.prompt_tokens),
            prefix_fraction: self.prefix_fraction.unwrap_or(named.prefix_fraction),
            alpha: self.alpha.unwrap_or(named.alpha),
            seed: self.seed.unwrap_or(named.seed),
            timeout: self.timeout.unwrap_or(named.timeout),
        };
        server.validate().map_err(as_flag)?;
        Ok(server)
    }
}

fn tenant(
    mut named: Tenant,
    key_env: Option<String>,
    headers: &[String],
    salt: Option<String>,
) -> Result<Tenant, BadInput> {
    for header in headers {
        let (name, value) = header.split_once(':').ok_or_else(|| BadInput::new("header", "must be NAME: VALUE"))?;
        named.headers.insert(name.into(), value.into());
    }
    Ok(Tenant { key_env: key_env.or(named.key_env), cache_salt: salt.or(named.cache_salt), ..named })
}

fn agrees() -> Result<bool> {
    let mut answer = String::new();
    if std::io::stdin().is_terminal() {
        output::note("Spend it? [y/N]");
        std::io::stdin().read_line(&mut answer)?;
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
