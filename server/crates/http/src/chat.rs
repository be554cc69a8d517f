//! The one client for chat models.

use std::time::{Duration, Instant};

use anyhow::Result;
use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use crate::Failure;

/// A local model would else go on for minutes.
const OLLAMA_ANSWER_TOKENS: u32 = 256;

/// The protocol that a server speaks.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    OpenAi,
    Ollama,
    Gemini,
}

pub struct Chat {
    client: Client,
    pub url: Url,
    model: String,
    dialect: Dialect,
    headers: HeaderMap,
}

/// What came of one try.
pub struct Reply {
    pub status: StatusCode,
    pub text: String,
    pub took: Duration,
    /// How long to wait before another try, if one is worth making.
    pub pause: Option<Duration>,
}

impl Chat {
    /// For an OpenAI-compatible server. Users give its host, its `/v1`, or the whole address.
    pub fn new(base: Url, model: &str, key: Option<String>, timeout: Duration) -> Result<Self> {
        Self::speaking(Dialect::OpenAi, base, model, key, timeout)
    }

    pub fn speaking(dialect: Dialect, base: Url, model: &str, key: Option<String>, timeout: Duration) -> Result<Self> {
        let url = match (dialect, base.path().trim_end_matches('/')) {
            (Dialect::OpenAi, "") => crate::join(&base, "v1/chat/completions"),
            (Dialect::OpenAi, path) if path.ends_with("/chat/completions") => base,
            (Dialect::OpenAi, _) => crate::join(&base, "chat/completions"),
            (Dialect::Ollama, _) => crate::join(&base, "api/chat"),
            (Dialect::Gemini, "") => crate::join(&base, &format!("v1beta/models/{model}:generateContent")),
            (Dialect::Gemini, _) => crate::join(&base, &format!("models/{model}:generateContent")),
        };
        let credential = |key: &String| match dialect {
            Dialect::Gemini => crate::header("x-goog-api-key", key),
            Dialect::OpenAi | Dialect::Ollama => crate::header("authorization", &format!("Bearer {key}")),
        };
        let headers = key.iter().map(credential).collect::<Result<_, _>>()?;
        Ok(Self { client: crate::client(&url, timeout)?, url, model: model.into(), dialect, headers })
    }

    fn request(&self, mut body: Value) -> RequestBuilder {
        if self.dialect != Dialect::Gemini {
            body["model"] = self.model.as_str().into();
        }
        self.client.post(self.url.clone()).headers(self.headers.clone()).json(&body)
    }

    /// One question, in any dialect. The answer may be empty.
    pub async fn ask(&self, system: &str, question: &str) -> Result<String, Failure> {
        let messages = json!([{ "role": "system", "content": system }, { "role": "user", "content": question }]);
        // Hosted reasoning models refuse a temperature, and count their thinking against a token limit.
        let (body, place) = match self.dialect {
            Dialect::OpenAi => (json!({ "messages": messages }), "/choices/0/message/content"),
            Dialect::Ollama => {
                let options = json!({ "temperature": 0, "num_predict": OLLAMA_ANSWER_TOKENS });
                (json!({ "messages": messages, "stream": false, "options": options }), "/message/content")
            }
            Dialect::Gemini => {
                let contents = json!([{ "role": "user", "parts": [{ "text": question }] }]);
                let body = json!({ "systemInstruction": { "parts": [{ "text": system }] }, "contents": contents });
                (body, "/candidates/0/content/parts")
            }
        };
        let answer = crate::try_post_json(self.request(body), &|| true).await?;
        Ok(match answer.pointer(place) {
            Some(Value::Array(parts)) => {
                parts.iter().filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str()).collect()
            }
            text => text.and_then(Value::as_str).unwrap_or_default().into(),
        })
    }

    /// Sends a request in OpenAI's form, and returns the first choice.
    pub async fn complete(&self, request: Value, may_send: &(dyn Fn() -> bool + Sync)) -> Result<Value, String> {
        let answer = crate::post_json(self.request(request), may_send).await.map_err(|cause| match cause.get(..8) {
            Some("HTTP 400" | "HTTP 404" | "HTTP 422") => cause + "; check the model's name, and that it has tools",
            _ => cause,
        })?;
        let choice = answer.pointer("/choices/0").filter(|choice| choice["message"].is_object());
        choice.cloned().ok_or("the answer has no message".into())
    }

    /// The same with no second try, for a caller that times it. `retries` is how often that caller has tried.
    pub async fn send_once(&self, request: Value, headers: &HeaderMap, retries: u32) -> Result<Reply, String> {
        let (request, started) = (self.request(request).headers(headers.clone()), Instant::now());
        let response = request.send().await.map_err(crate::describe)?;
        let (status, pause) = (response.status(), crate::pause_or_backoff(&response, retries));
        let text = crate::body(response).await?;
        Ok(Reply { status, text, took: started.elapsed(), pause })
    }
}
