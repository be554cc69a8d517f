use std::collections::BTreeMap;

use arena_model::{BadInput, ensure_range};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::answers;

/// A server to audit. docs/caches.md explains each key.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = CacheTarget)]
pub struct Config {
    /// Such as `http://localhost:8000/v1`.
    pub url: String,
    pub model: String,
    pub a: Tenant,
    pub b: Tenant,
    /// For each of the four arms.
    pub samples: usize,
    pub prompt_tokens: usize,
    pub prefix_fraction: f64,
    pub alpha: f64,
    pub seed: u64,
    /// Seconds for one request.
    pub timeout: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = CacheTenant)]
pub struct Tenant {
    pub key_env: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Headers whose values are in these variables.
    pub headers_env: BTreeMap<String, String>,
    pub cache_salt: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        let [url, model] = Default::default();
        let [a, b] = Default::default();
        Self {
            url,
            model,
            a,
            b,
            samples: 250,
            prompt_tokens: 5000,
            prefix_fraction: 0.95,
            alpha: 1e-4,
            seed: 42,
            timeout: 120.0,
        }
    }
}

impl Config {
    pub fn validate(&self) -> Result<(), BadInput> {
        arena_http::parse_url("url", &self.url)?;
        ensure_range("samples", self.samples, 5..=10_000)?;
        ensure_range("prompt_tokens", self.prompt_tokens, 16..=1_000_000)?;
        ensure_range("prefix_fraction", self.prefix_fraction, 0.1..=1.0)?;
        ensure_range("alpha", self.alpha, 1e-12..=0.2)?;
        ensure_range("timeout", self.timeout, 0.01..=3600.0)?;
        if self.model.trim().is_empty() { Err(BadInput::new("model", "must be given")) } else { Ok(()) }
    }

    pub fn is_local(&self) -> bool {
        arena_http::parse_url("url", &self.url).is_ok_and(|url| arena_http::is_local(&url))
    }

    /// The model, and what an audit of it costs.
    pub fn describe(&self) -> String {
        let (address, (requests, tokens)) =
            (arena_http::parse_url("url", &self.url).map(|url| arena_http::shown(&url)), self.budget());
        format!("{} at {}: {requests} requests, about {tokens} prompt tokens", self.model, address.unwrap_or_default())
    }

    /// The requests of an audit, and about how many prompt tokens they have.
    pub fn budget(&self) -> (u64, u64) {
        let requests = 2 * (4 * self.samples as u64 + 2);
        let short_ones = 4 * answers::SAMPLES as u64;
        (requests + short_ones, requests * self.prompt_tokens as u64 + short_ones * answers::PROMPT_TOKENS as u64)
    }
}
