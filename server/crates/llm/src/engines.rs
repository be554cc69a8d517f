//! Where each chat engine is, and how to call it.

use std::sync::OnceLock;
use std::time::Duration;

use arena_model::arena::Engine;
use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatOptions, ChatRequest};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ServiceTarget, webc};
use reqwest::{StatusCode, Url};
use serde::{Deserialize, Serialize};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A local model may have to load first.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(180);
const PROBE_TIMEOUT: Duration = Duration::from_millis(500);
const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LOCAL_ANSWER_TOKENS: u32 = 256;

struct Service {
    adapter: AdapterKind,
    base_url: Url,
    model: String,
    key: Option<String>,
}

/// The chat engines, as the environment configures them. An engine that it does not holds the reason.
pub struct Engines {
    ollama: Result<Service, String>,
    gemini: Result<Service, String>,
    openai: Result<Service, String>,
    /// Built on first use: reading the system's trust roots takes longer than a whole offline run.
    http: OnceLock<Result<reqwest::Client, String>>,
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
            Ok(Service { adapter: AdapterKind::Ollama, base_url, model, key: None })
        };
        let gemini = || {
            let key = get("GEMINI_API_KEY").or_else(|| get("GOOGLE_API_KEY"));
            let key = key.ok_or("neither GEMINI_API_KEY nor GOOGLE_API_KEY is set")?;
            let mut base_url = url("GEMINI_BASE_URL", Some("https://generativelanguage.googleapis.com"))?;
            if base_url.path() == "/" {
                base_url.set_path("/v1beta/");
            }
            let model = get("GEMINI_MODEL").unwrap_or_else(|| "gemini-2.5-flash".into());
            Ok(Service { adapter: AdapterKind::Gemini, base_url, model, key: Some(key) })
        };
        let openai = || {
            let (base_url, model) = (url("OPENAI_BASE_URL", None)?, need("OPENAI_MODEL")?);
            Ok(Service { adapter: AdapterKind::OpenAI, base_url, model, key: get("OPENAI_API_KEY") })
        };
        Self { ollama: ollama(), gemini: gemini(), openai: openai(), http: OnceLock::new() }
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

    fn http(&self) -> Result<reqwest::Client, String> {
        // No redirects: a key in a header of the provider's own would follow them to another host.
        let builder = || reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let build = || builder().connect_timeout(CONNECT_TIMEOUT).timeout(ANSWER_TIMEOUT).build();
        self.http.get_or_init(|| build().map_err(|error| error.to_string())).clone()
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
            let request = self.http().ok()?.get(service.base_url.join("api/tags").ok()?).timeout(PROBE_TIMEOUT);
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
        let client = genai::Client::builder().with_reqwest(self.http()?).build().map_err(|error| error.to_string())?;
        let request = ChatRequest::new(vec![ChatMessage::user(user)]).with_system(system);
        // Hosted reasoning models refuse a temperature, and count their thinking against a token limit.
        let options = (engine == Engine::Ollama)
            .then(|| ChatOptions::default().with_temperature(0.0).with_max_tokens(LOCAL_ANSWER_TOKENS));
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let error = match client.exec_chat(service.target(), request.clone(), options.as_ref()).await {
                Ok(response) => {
                    let answer = response.content.into_joined_texts().filter(|text| !text.trim().is_empty());
                    return answer.ok_or_else(|| format!("{} gave an empty answer", service.model));
                }
                Err(error) => error,
            };
            let (status, cause) = explain(&error);
            let passing =
                status.is_some_and(|status| status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error());
            match pauses.next().filter(|_| passing) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Err(service.failure(&cause)),
            }
        }
    }
}

impl Service {
    fn target(&self) -> ServiceTarget {
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.base_url.to_string()),
            auth: AuthData::Key(self.key.clone().unwrap_or_else(|| "none".into())),
            model: ModelIden::new(self.adapter, self.model.clone()),
        }
    }

    /// The address without any credentials or path.
    fn origin(&self) -> String {
        self.base_url.origin().ascii_serialization()
    }

    fn failure(&self, cause: &str) -> String {
        // Providers quote a rejected key back.
        let secrets = self.key.as_deref().into_iter().chain(self.base_url.password());
        let cause = secrets.fold(cause.to_owned(), |cause, secret| cause.replace(secret, "[key]"));
        let cause: String = cause.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(240).collect();
        format!("{} at {}: {cause}", self.model, self.origin())
    }
}

fn explain(error: &genai::Error) -> (Option<StatusCode>, String) {
    let genai::Error::WebModelCall { webc_error, .. } = error else {
        return (None, "the reply is not in the provider's format".into());
    };
    match webc_error {
        webc::Error::ResponseFailedStatus { status, body, .. } => (Some(*status), format!("HTTP {status}: {body}")),
        webc::Error::Reqwest(error) => {
            let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
            (None, causes.last().map(ToString::to_string).unwrap_or_default())
        }
        other => (None, other.to_string()),
    }
}
