//! A model behind an OpenAI-compatible endpoint.

use std::time::Duration;

use anyhow::Result;
use reqwest::Client;
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

pub struct Chat {
    client: Client,
    pub url: Url,
    model: String,
    headers: HeaderMap,
}

/// Users give a host, its `/v1`, or the whole address.
pub fn chat_url(base: Url) -> Url {
    match base.path().trim_end_matches('/') {
        "" => crate::join(&base, "v1/chat/completions"),
        path if path.ends_with("/chat/completions") => base,
        _ => crate::join(&base, "chat/completions"),
    }
}

impl Chat {
    pub fn new(base: Url, model: &str, key: Option<String>, timeout: Duration) -> Result<Self> {
        let headers =
            key.iter().map(|key| crate::header("authorization", &format!("Bearer {key}"))).collect::<Result<_, _>>()?;
        Ok(Self { client: crate::client(&base, timeout)?, url: chat_url(base), model: model.into(), headers })
    }

    /// Returns the first choice.
    pub async fn complete(&self, mut request: Value, may_send: &(dyn Fn() -> bool + Sync)) -> Result<Value, String> {
        request["model"] = self.model.as_str().into();
        let request = self.client.post(self.url.clone()).headers(self.headers.clone()).json(&request);
        let answer = crate::post_json(request, may_send).await.map_err(|cause| match cause.get(..8) {
            Some("HTTP 400" | "HTTP 404" | "HTTP 422") => cause + "; check the model's name, and that it has tools",
            _ => cause,
        })?;
        answer
            .pointer("/choices/0")
            .filter(|choice| choice["message"].is_object())
            .cloned()
            .ok_or("the answer has no message".into())
    }
}
