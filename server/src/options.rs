//! How a server is run for a team: flags, or the `server` section of a config that was named.

use arena_model::BadInput;
use serde::{Deserialize, Serialize};
use url::Url;
use utoipa::ToSchema;

const DEFAULT_QUOTA: u32 = 300_000;

#[derive(Clone, Default, clap::Args, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ServerOptions {
    /// Require sign-in. Only then can the server listen beyond loopback
    #[arg(long)]
    pub accounts: bool,

    /// The address that users see, if a proxy is in front. With https, cookies are marked Secure
    #[arg(long, value_name = "URL", env = "LEAK_ARENA_PUBLIC_URL")]
    pub public_url: Option<String>,

    /// Let anyone register, once the first account is there
    #[arg(long)]
    pub open_registration: bool,

    /// Let any agent get an account, a project and a key
    #[arg(long)]
    pub open_onboarding: bool,

    /// A host, or HOST:PORT, whose repositories or models a request may name; may be repeated
    #[arg(long = "allow-host", value_name = "HOST", value_delimiter = ',')]
    pub allowed_hosts: Vec<String>,

    /// Delete runs after this many days [default: never]
    #[arg(long, value_name = "DAYS", env = "LEAK_ARENA_RETENTION_DAYS")]
    pub retention_days: Option<u32>,

    /// The requests a minute that one project's keys may make [default: 300000]
    #[arg(long, value_name = "N")]
    pub quota: Option<u32>,
}

impl ServerOptions {
    pub fn over(self, config: Self) -> Result<Self, BadInput> {
        let options = Self {
            accounts: self.accounts || config.accounts,
            public_url: self.public_url.filter(|url| !url.is_empty()).or(config.public_url),
            open_registration: self.open_registration || config.open_registration,
            open_onboarding: self.open_onboarding || config.open_onboarding,
            allowed_hosts: [self.allowed_hosts, config.allowed_hosts].concat(),
            retention_days: self.retention_days.or(config.retention_days),
            quota: self.quota.or(config.quota),
        };
        options
            .retention_days
            .map_or(Ok(()), |days| arena_model::ensure_range("--retention-days", days, 1..=36_500))?;
        if !options.accounts && (options.open_registration || options.open_onboarding || options.public_url.is_some()) {
            return Err(BadInput::new(
                "--accounts",
                "is needed for a public URL, open registration or open onboarding",
            ));
        }
        let origin =
            |url: &String| arena_http::parse_url("--public-url", url).map(|url| url.origin().ascii_serialization());
        Ok(Self { public_url: options.public_url.as_ref().map(origin).transpose()?, ..options })
    }

    pub fn quota(&self) -> u32 {
        self.quota.unwrap_or(DEFAULT_QUOTA)
    }

    /// An address that a request gives, if the operator has allowed its host.
    pub fn allowed(&self, field: &str, address: &str) -> Result<Url, BadInput> {
        let url = arena_http::parse_url(field, address)?;
        let host = url.host_str().unwrap_or_default();
        let names = [host.to_owned(), format!("{host}:{}", url.port_or_known_default().unwrap_or(0))];
        match self
            .allowed_hosts
            .iter()
            .any(|allowed| names.iter().any(|name| name.eq_ignore_ascii_case(allowed.trim())))
        {
            true => Ok(url),
            false => Err(BadInput::new(field, "this server's operator has not allowed its host (--allow-host)")),
        }
    }
}
