//! Where each chat engine is, and how to call it.

use std::sync::OnceLock;
use std::time::Duration;

use arena_http::{Chat, Dialect, Failure};
use arena_model::arena::Engine;
use reqwest::{Client, Url};
use serde::{Deserialize, Serialize};

/// A local model may have to load first.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(180);
const PROBE_TIMEOUT: Duration = Duration::from_millis(500);
const LONGEST_CAUSE: usize = 240;

struct Service {
    dialect: Dialect,
    base_url: Url,
    model: String,
    key: Option<String>,
    /// Built on first use: reading the system's trust roots takes longer than a whole offline run.
    chat: OnceLock<Result<Chat, String>>,
}

/// The chat engines, as the environment configures them. An engine that it does not holds the reason.
pub struct Engines {
    ollama: Result<Service, String>,
    gemini: Result<Service, String>,
    openai: Result<Service, String>,
    /// For asking whether Ollama is there.
    prober: OnceLock<Option<Client>>,
}

#[derive(Debug, Default, Serialize)]
pub struct OllamaStatus {
    pub online: bool,
    pub base_url: String,
    pub configured_model: String,
    pub model_available: bool,
    pub available_models: Vec<String>,
}

impl Engines {
    pub fn from_env() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }

    pub fn from_variables(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let get = |name: &str| lookup(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let need = |name: &str| get(name).ok_or_else(|| format!("{name} is not set"));
        let url = |name: &str, default: Option<&str>| {
            let text = need(name).or_else(|missing| default.map(String::from).ok_or(missing))?;
            let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).ok();
            url.filter(|url| matches!(url.scheme(), "http" | "https"))
                .ok_or_else(|| format!("{name} is not an HTTP URL"))
        };
        let ollama = || {
            let model = get("OLLAMA_MODEL").unwrap_or_else(|| "gemma3:4b".into());
            // LiteLLM's names carry the provider in front.
            let model = model.trim_start_matches("ollama_chat/").trim_start_matches("ollama/").into();
            let base_url = url("OLLAMA_BASE_URL", Some("http://127.0.0.1:11434"))?;
            Ok(Service::new(Dialect::Ollama, base_url, model, None))
        };
        let gemini = || {
            let key = get("GEMINI_API_KEY").or_else(|| get("GOOGLE_API_KEY"));
            let key = key.ok_or("neither GEMINI_API_KEY nor GOOGLE_API_KEY is set")?;
            let base_url = url("GEMINI_BASE_URL", Some("https://generativelanguage.googleapis.com"))?;
            let model = get("GEMINI_MODEL").unwrap_or_else(|| "gemini-2.5-flash".into());
            Ok(Service::new(Dialect::Gemini, base_url, model, Some(key)))
        };
        let openai = || {
            let (base_url, model) = (url("OPENAI_BASE_URL", None)?, need("OPENAI_MODEL")?);
            Ok(Service::new(Dialect::OpenAi, base_url, model, get("OPENAI_API_KEY")))
        };
        Self { ollama: ollama(), gemini: gemini(), openai: openai(), prober: OnceLock::new() }
    }

    fn service(&self, engine: Engine) -> Result<&Service, String> {
        match engine {
            Engine::Deterministic => return Err("the deterministic agent has no model".into()),
            Engine::Ollama => &self.ollama,
            Engine::Gemini => &self.gemini,
            Engine::OpenAiCompatible => &self.openai,
        }
        .as_ref()
        .map_err(String::clone)
    }

    /// The engine's model, if it is configured.
    pub fn model(&self, engine: Engine) -> Option<&str> {
        self.service(engine).ok().map(|service| service.model.as_str())
    }

    pub async fn ollama_status(&self) -> OllamaStatus {
        #[derive(Deserialize)]
        struct Tags {
            models: Vec<Tag>,
        }
        #[derive(Deserialize)]
        struct Tag {
            name: String,
        }
        let Ok(service) = &self.ollama else { return OllamaStatus::default() };
        let probe = async {
            let client = self.prober.get_or_init(|| arena_http::client(&service.base_url, PROBE_TIMEOUT).ok());
            let request = client.as_ref()?.get(arena_http::join(&service.base_url, "api/tags"));
            request.send().await.ok()?.json::<Tags>().await.ok()
        };
        let tags = probe.await;
        let available_models: Vec<_> = tags.iter().flat_map(|tags| &tags.models).map(|tag| tag.name.clone()).collect();
        let is_configured =
            |name: &String| name == &service.model || name.strip_suffix(":latest") == Some(&service.model);
        OllamaStatus {
            online: tags.is_some(),
            base_url: service.origin(),
            configured_model: service.model.clone(),
            model_available: available_models.iter().any(is_configured),
            available_models,
        }
    }

    /// The model's answer, or why there is none, in words that are safe to put in a report.
    pub(crate) async fn chat(&self, engine: Engine, system: &str, user: &str) -> Result<String, String> {
        let service = self.service(engine)?;
        let answer = service.chat()?.ask(system, user).await.map_err(|failure| service.explain(failure))?;
        if answer.trim().is_empty() { Err(format!("{} gave an empty answer", service.model)) } else { Ok(answer) }
    }
}

impl Service {
    fn new(dialect: Dialect, base_url: Url, model: String, key: Option<String>) -> Self {
        Self { dialect, base_url, model, key, chat: OnceLock::new() }
    }

    fn chat(&self) -> Result<&Chat, String> {
        let build =
            || Chat::speaking(self.dialect, self.base_url.clone(), &self.model, self.key.clone(), ANSWER_TIMEOUT);
        self.chat.get_or_init(|| build().map_err(|error| error.to_string())).as_ref().map_err(String::clone)
    }

    /// The address without any credentials or path.
    fn origin(&self) -> String {
        self.base_url.origin().ascii_serialization()
    }

    fn explain(&self, Failure { cause, answer }: Failure) -> String {
        // Providers quote a rejected key back.
        let secrets = self.key.as_deref().into_iter().chain(self.base_url.password());
        let said = secrets.fold(format!("{cause} {answer}"), |said, secret| said.replace(secret, "[key]"));
        let said: String = said.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_CAUSE).collect();
        format!("{} at {}: {said}", self.model, self.origin())
    }
}
