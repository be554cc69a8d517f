//! Requests to an HTTP API. None leaves the origin that the user gave.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use reqwest::header::{CONTENT_TYPE, HeaderMap, LOCATION, SET_COOKIE};
use reqwest::multipart::{Form, Part};
use reqwest::{Client, Method, RequestBuilder, Response};
use serde_json::{Value, json};
use url::Url;

use super::{Answer, Request, plain};
use crate::app::accounts::Account;
use crate::app::surface::{Encoding, Operation, Place, Via};

const MOST_REDIRECTS: usize = 3;
const LARGEST_ANSWER: usize = 64 << 20;
/// A stream of events that one subscribes to has no end.
const LISTENING: Duration = Duration::from_secs(1);
const FILE: &str = "$file";

pub struct Api {
    pub base: Url,
    client: Client,
    /// Some servers close the connection after an error of their own, and do not say so.
    may_have_hung_up: AtomicBool,
}

/// A file among the values of a request.
pub struct Upload<'v> {
    pub name: &'v str,
    pub media: &'v str,
    pub content: &'v str,
}

impl<'v> Upload<'v> {
    pub fn value(&self) -> Value {
        json!({ FILE: self.name, "type": self.media, "content": self.content })
    }

    pub fn of(value: &'v Value) -> Option<Self> {
        Some(Self { name: value[FILE].as_str()?, media: value["type"].as_str()?, content: value["content"].as_str()? })
    }
}

/// The parts of a form. A list has one for each item.
pub fn parts(body: &Value) -> Vec<(&String, &Value)> {
    let each = |(name, value)| {
        Value::as_array(value).map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(move |own| (name, own))
    };
    body.as_object().into_iter().flatten().flat_map(each).collect()
}

pub fn with_body(builder: RequestBuilder, encoding: &Encoding, body: &Value) -> RequestBuilder {
    match encoding {
        Encoding::Json(media) => builder.header(CONTENT_TYPE, media).body(body.to_string()),
        Encoding::Raw(media) => {
            builder.header(CONTENT_TYPE, media).body(Upload::of(body).map_or(plain(body), |file| file.content.into()))
        }
        Encoding::Form => builder.form(&Vec::from_iter(parts(body).into_iter().map(|(name, own)| (name, plain(own))))),
        Encoding::Multipart => builder.multipart(parts(body).into_iter().fold(Form::new(), |form, (name, value)| {
            let part = |file: Upload| {
                Part::text(file.content.to_owned()).file_name(file.name.to_owned()).mime_str(file.media).ok()
            };
            form.part(name.clone(), Upload::of(value).and_then(part).unwrap_or_else(|| Part::text(plain(value))))
        })),
    }
}

impl Api {
    pub fn new(base: Url, timeout: Duration) -> Result<Self> {
        Ok(Self { client: arena_http::client(&base, timeout)?, base, may_have_hung_up: false.into() })
    }

    pub fn url(&self, template: &str, request: &Request) -> Url {
        let (mut url, query) = (arena_http::join(&self.base, &request.path(template)), request.pairs(Place::Query));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    pub async fn send(&self, operation: &Operation, account: &Account, request: &Request) -> Answer {
        let Via::Http { method, template, encoding } = &operation.via else { return Answer::default() };
        let mut url = self.url(template, request);
        if let Some((name, key)) = &account.query {
            url.query_pairs_mut().append_pair(name, key);
        }
        let mut headers = account.headers.clone();
        let cookies = request.pairs(Place::Cookie).into_iter().map(|(name, value)| format!("{name}={value}"));
        let own_cookies = headers.get("cookie").and_then(|own| own.to_str().ok()).map(String::from);
        let cookie = own_cookies.into_iter().chain(cookies).reduce(|all, more| all + "; " + &more);
        for (name, value) in request.pairs(Place::Header).into_iter().chain(cookie.map(|own| ("cookie".into(), own))) {
            if let Ok((name, value)) = arena_http::header(&name, &value) {
                headers.insert(name, value);
            }
        }
        self.exchange(method, url, headers, request.body.as_ref().map(|body| (encoding, body))).await
    }

    /// Sends it again for as long as the server asks for that, and follows redirects within the origin.
    pub async fn exchange(
        &self,
        method: &Method,
        mut url: Url,
        headers: HeaderMap,
        body: Option<(&Encoding, &Value)>,
    ) -> Answer {
        let (mut retries, mut redirects) = (0, 0);
        loop {
            let builder = self.client.request(method.clone(), url.clone()).headers(headers.clone());
            let builder = body.iter().fold(builder, |builder, (encoding, body)| with_body(builder, encoding, body));
            let response = match builder.send().await {
                Ok(response) => response,
                Err(error) if !error.is_timeout() && self.may_have_hung_up.swap(false, Ordering::Relaxed) => continue,
                Err(error) => return Answer::lost(arena_http::describe(error)),
            };
            if let Some(pause) = arena_http::pause(&response, retries) {
                retries += 1;
                tokio::time::sleep(pause).await;
                continue;
            }
            let status = response.status().as_u16();
            self.may_have_hung_up.store(status >= 500, Ordering::Relaxed);
            let location = response.headers().get(LOCATION).and_then(|own| own.to_str().ok()).map(String::from);
            let next = location.as_ref().and_then(|own| url.join(own).ok()).filter(|own| own.origin() == url.origin());
            let keeps_the_method = matches!(status, 307 | 308) || matches!(status, 301..=303) && method == Method::GET;
            let is_to_sign_in = |own: &String| ["login", "signin", "sign-in"].iter().any(|word| own.contains(word));
            match next {
                _ if status == 429 => return Answer::lost("HTTP 429, again and again; set a --rate".into()),
                _ if (300..400).contains(&status) && location.as_ref().is_some_and(is_to_sign_in) => {
                    return Answer { status: 401, ..Answer::default() };
                }
                Some(next) if keeps_the_method && redirects < MOST_REDIRECTS => {
                    (url, redirects) = (next, redirects + 1)
                }
                _ => return read(response, method == Method::GET, location).await,
            }
        }
    }
}

async fn read(mut response: Response, is_get: bool, location: Option<String>) -> Answer {
    let values = |name| response.headers().get_all(name).iter().filter_map(|own| own.to_str().ok());
    let is_a_stream = values(CONTENT_TYPE).any(|media| media.contains("event-stream"));
    let cookies = values(SET_COOKIE).filter_map(|cookie| cookie.split(';').next()).map(String::from).collect();
    let (status, mut bytes) = (response.status().as_u16(), Vec::new());
    let whole = async {
        while let Some(chunk) = response.chunk().await.map_err(arena_http::describe)? {
            bytes.extend(chunk);
            if bytes.len() > LARGEST_ANSWER {
                return Err("the answer is larger than 64 MiB".to_owned());
            }
        }
        Ok(())
    };
    let ended = if is_a_stream && is_get {
        tokio::time::timeout(LISTENING, whole).await.unwrap_or(Ok(()))
    } else {
        whole.await
    };
    if let Err(cause) = ended {
        // What did arrive may hold a canary.
        return Answer { text: Answer::read(status, &bytes).text, ..Answer::lost(cause) };
    }
    let mut answer = Answer::read(status, &bytes);
    answer.text.extend(location.iter().map(|own| format!("\n{own}")));
    Answer { location, cookies, ..answer }
}
