//! An OpenAI-compatible server, as two tenants.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use arena_detect::{Detector, Followed, Follower, Sanitizer, Style};
use arena_http::{Chat, Reply};
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{Config, Tenant};

/// Where servers say how much of a prompt was cached: OpenAI and vLLM, DeepSeek, Anthropic's gateways, llama.cpp.
const CACHED: [&str; 4] = [
    "/usage/prompt_tokens_details/cached_tokens",
    "/usage/prompt_cache_hit_tokens",
    "/usage/cache_read_input_tokens",
    "/timings/cache_n",
];

/// On the tokens of an answer. Some servers have a least one, and a model that reasons needs room to do so.
const LIMITS: [u32; 4] = [1, 16, 256, 4096];

#[derive(Clone, Copy)]
pub(super) struct Completion {
    pub milliseconds: f64,
    pub prompt_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    /// A digest of the id that the server gave this answer.
    pub id: Option<u64>,
}

pub(super) trait Model {
    /// `None` if the server asked for a pause, which has been kept and spoils the sample.
    fn complete(
        &self,
        tenant: usize,
        prompt: &str,
        retakes: u32,
    ) -> impl Future<Output = Result<Option<Completion>>> + Send;
    fn address(&self) -> String;
    fn notes(&self) -> Vec<String>;
}

pub(super) struct OpenAi<'c> {
    config: &'c Config,
    chat: Chat,
    headers: [HeaderMap; 2],
    /// Newer models refuse `max_tokens`, and older servers ignore its successor.
    has_new_limit: AtomicBool,
    /// How many of [`LIMITS`] the model has refused.
    refused_limits: AtomicUsize,
}

fn headers(tenant: &Tenant) -> Result<HeaderMap> {
    let key = tenant
        .key_env
        .iter()
        .map(|variable| arena_http::header("authorization", &format!("Bearer {}", arena_http::secret(variable)?)));
    let secret =
        tenant.headers_env.iter().map(|(name, variable)| arena_http::header(name, &arena_http::secret(variable)?));
    Ok(key
        .chain(secret)
        .chain(tenant.headers.iter().map(|(name, value)| arena_http::header(name, value)))
        .collect::<Result<_, _>>()?)
}

impl<'c> OpenAi<'c> {
    pub fn new(config: &'c Config) -> Result<Self> {
        let (url, timeout) = (arena_http::parse_url("url", &config.url)?, Duration::from_secs_f64(config.timeout));
        Ok(Self {
            config,
            chat: Chat::new(url, &config.model, None, timeout)?,
            headers: [headers(&config.a)?, headers(&config.b)?],
            has_new_limit: false.into(),
            refused_limits: 0.into(),
        })
    }

    /// A server's complaint may repeat the credential.
    fn without_secrets(&self, text: &str) -> String {
        let values =
            self.headers.iter().flat_map(HeaderMap::values).filter_map(|value| value.to_str().ok()?.rsplit(' ').next());
        let salts = [&self.config.a, &self.config.b].into_iter().filter_map(|tenant| tenant.cache_salt.as_deref());
        let secrets = Follower::new(
            values
                .chain(salts)
                .chain(self.chat.url.query().into_iter().flat_map(|query| query.split(['&', '='])))
                .filter(|secret| secret.len() > 3)
                .map(Followed::canary)
                .collect(),
        );
        format!("{:.300}", Sanitizer::new(&Detector::default(), Style::Asterisk, b"").following(secrets).sanitize(text))
    }
}

impl Model for OpenAi<'_> {
    async fn complete(&self, tenant: usize, prompt: &str, retakes: u32) -> Result<Option<Completion>> {
        let limit = if self.has_new_limit.load(Ordering::Relaxed) { "max_completion_tokens" } else { "max_tokens" };
        let step = self.refused_limits.load(Ordering::Relaxed);
        let mut body = json!({ "messages": [{ "role": "user", "content": prompt }], limit: LIMITS[step] });
        if let Some(salt) = &[&self.config.a, &self.config.b][tenant].cache_salt {
            body["cache_salt"] = salt.as_str().into();
        }
        let (sent, name) = (self.chat.send_once(body, &self.headers[tenant], retakes).await, ["A", "B"][tenant]);
        let Reply { status, text, took, pause } =
            sent.map_err(|cause| anyhow!("cannot reach {}: {cause}", self.address()))?;
        if let Some(pause) = pause {
            tokio::time::sleep(pause).await;
            return Ok(None);
        }
        let milliseconds = took.as_secs_f64() * 1000.0;
        if status == 400 && text.contains("max_completion_tokens") && !self.has_new_limit.swap(true, Ordering::Relaxed)
        {
            return Ok(None);
        }
        let is_about_the_limit = ["max_tokens", "max_completion_tokens", "max_output_tokens", "output limit"];
        let is_too_low = is_about_the_limit.iter().any(|words| text.contains(words));
        if status.is_client_error() && is_too_low && step + 1 < LIMITS.len() {
            self.refused_limits.store(step + 1, Ordering::Relaxed);
            return Ok(None);
        }
        let answer: Value = serde_json::from_str(&text).unwrap_or_default();
        if !status.is_success() || !answer["choices"].is_array() {
            bail!(
                "the server answered tenant {name} with HTTP {} and no completion: {}",
                status.as_u16(),
                self.without_secrets(&text)
            );
        }
        let cached_tokens = CACHED.iter().find_map(|place| answer.pointer(place)?.as_u64());
        let id = answer["id"].as_str().map(|id| BuildHasherDefault::<DefaultHasher>::default().hash_one(id));
        Ok(Some(Completion {
            milliseconds,
            prompt_tokens: answer["usage"]["prompt_tokens"].as_u64(),
            cached_tokens,
            id,
        }))
    }

    fn address(&self) -> String {
        arena_http::shown(&self.chat.url)
    }

    fn notes(&self) -> Vec<String> {
        let are_alike = self.headers[0] == self.headers[1] && self.config.a.cache_salt == self.config.b.cache_salt;
        Vec::from_iter(are_alike.then(|| {
            "Both tenants send the same credentials, headers and salt, so the server cannot tell them apart.".into()
        }))
    }
}
