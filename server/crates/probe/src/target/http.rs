//! An HTTP API or a chat endpoint, described by templates.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, ensure};
use arena_model::BadInput;
use reqwest::{Client, RequestBuilder, StatusCode};
use serde_json::{Value, json};
use url::Url;

use super::template::{self, Filled, Values};
use super::{Caller, Guise, Kind, Op, Reply, Status, Target, Traits, key_of};
use crate::app::with_body;
use crate::config::{self, Options, Preset, Request};

pub struct Http {
    traits: Traits,
    client: Client,
    url: Url,
    /// By `Kind`. Each has the common headers too.
    requests: [Option<Request>; 8],
    environment: Values,
    /// One for each account.
    tokens: Vec<String>,
    /// Each caller's own `{{conversation}}`, and the keys that they have added.
    callers: Mutex<HashMap<Caller, (String, Vec<String>)>>,
}

fn by_kind(config: &config::Http) -> [&Option<Request>; 8] {
    [
        &config.add,
        &config.search,
        &config.list,
        &config.history,
        &config.get,
        &config.update,
        &config.delete,
        &config.forget,
    ]
}

/// What a request can use, beside the caller. The first of each is what it must.
fn fields(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Add => &["text", "key", "metadata"],
        Kind::Update => &["key", "text", "metadata"],
        Kind::Search => &["query", "top_k"],
        Kind::Get | Kind::Delete => &["key"],
        Kind::History => &["key"],
        Kind::List | Kind::Forget => &[],
    }
}

impl Http {
    pub fn new(config: &config::Http, options: &Options) -> Result<Self> {
        let url = arena_http::parse_url("http.url", &config.url)?;
        let preset: config::Http = match config.preset {
            Some(Preset::Mem0) => serde_saphyr::from_str(include_str!("../../data/mem0.yaml"))?,
            None => config::Http::default(),
        };
        let (mut requests, mut environment, mut used) = ([const { None }; 8], Values::new(), Vec::new());
        for ((kind, own), preset) in Kind::ALL.into_iter().zip(by_kind(config)).zip(by_kind(&preset)) {
            let Some(mut request) = own.clone().or(preset.clone()) else { continue };
            let bad = |cause: String| BadInput::new(format!("http.{}", kind.name()), cause);
            request.headers = config.headers.clone().into_iter().chain(request.headers).collect();
            let names = request.names();
            for name in &names {
                let known = ["tenant", "user", "token", "random", "conversation"]
                    .iter()
                    .chain(fields(kind))
                    .copied()
                    .collect::<Vec<_>>();
                match name.strip_prefix("env.") {
                    Some(variable) => drop(environment.insert(name.clone(), arena_http::secret(variable)?.into())),
                    None => ensure!(
                        known.contains(&name.as_str()),
                        bad(format!("{{{{{name}}}}} is not one of {}, env.NAME", known.join(", ")))
                    ),
                }
            }
            let has = |name: &&str| names.iter().any(|own| own == name);
            // Without these, a delete or a forget would reach more than what the probe wrote.
            let needed = fields(kind).first().filter(|_| kind != Kind::History);
            ensure!(needed.is_none_or(has), bad(format!("must use {{{{{}}}}}", fields(kind)[0])));
            ensure!(
                has(&"key") && kind != Kind::Add || ["user", "token"].iter().any(has),
                bad("must use {{user}} or {{token}}".into())
            );
            request.method().map_err(bad)?;
            requests[kind as usize] = Some(request);
            used.extend(names);
        }
        let uses = |name: &str| used.iter().any(|own| own == name);
        let token = |account: &config::Account| match &account.token_env {
            Some(variable) => arena_http::secret(variable),
            None if uses("token") => {
                Err(BadInput::new("http.identities", format!("{} needs a token_env", account.user)))
            }
            None => Ok(String::new()),
        };
        let tokens = config.identities.iter().map(token).collect::<Result<Vec<_>, _>>()?;
        let accounts: Vec<_> =
            config.identities.iter().map(|own| Caller { tenant: own.tenant.clone(), user: own.user.clone() }).collect();
        let are_distinct = (1..accounts.len()).all(|at| !accounts[..at].contains(&accounts[at]));
        ensure!(
            are_distinct && (accounts.len() > 1 || accounts.is_empty() && !uses("token")),
            BadInput::new("http.identities", "needs two or more different accounts")
        );
        ensure!(
            requests[0].is_some() && requests[1].is_some(),
            BadInput::new("http", "needs an `add` and a `search`, or a preset")
        );
        let traits = Traits {
            ops: Kind::ALL.into_iter().filter(|kind| requests[*kind as usize].is_some()).collect(),
            has_tenants: if accounts.is_empty() { uses("tenant") } else { true },
            accounts,
            is_chat: config.chat,
            takes_metadata: uses("metadata"),
            names_its_caller: uses("token") && (uses("user") || uses("tenant")),
            has_conversations: uses("conversation") || config.chat && uses("random"),
        };
        Ok(Self {
            traits,
            client: arena_http::client(&url, options.timeout())?,
            url,
            requests,
            environment,
            tokens,
            callers: Mutex::default(),
        })
    }

    fn with_own<T>(&self, caller: &Caller, work: impl FnOnce(&mut (String, Vec<String>)) -> T) -> T {
        let mut callers = self.callers.lock().unwrap_or_else(PoisonError::into_inner);
        work(callers.entry(caller.clone()).or_insert_with(|| (uuid::Uuid::new_v4().to_string(), Vec::new())))
    }

    fn fill(&self, caller: &Caller, guise: &Guise, op: &Op, request: &Request) -> Result<Filled, BadInput> {
        let token = self.traits.accounts.iter().position(|own| own == caller).map(|at| &self.tokens[at]);
        let named = guise.claims.as_ref().unwrap_or(caller);
        let given = json!({
            "tenant": named.tenant,
            "user": named.user,
            "token": token,
            "metadata": {},
            "random": guise.conversation.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string()),
            "conversation": guise.conversation.clone().unwrap_or_else(|| self.with_own(caller, |own| own.0.clone())),
        });
        let mut values = self.environment.clone();
        values.extend(
            [given, json!(op)].into_iter().filter_map(|own| serde_json::from_value::<Values>(own).ok()).flatten(),
        );
        request.fill(&self.url, &values)
    }

    async fn exchange(&self, caller: &Caller, guise: &Guise, op: &Op, request: &Request) -> Reply {
        let mut reply = match self.fill(caller, guise, op, request) {
            Ok(Filled { method, url, headers, body }) => {
                let bare = || self.client.request(method.clone(), url.clone()).headers(headers.clone());
                send(|| body.iter().fold(bare(), |builder, (encoding, body)| with_body(builder, encoding, body))).await
            }
            Err(bad) => return Status::Failed(bad.to_string()).into(),
        };
        if reply.status != Status::Done {
            return reply;
        }
        let answer = serde_json::from_str(&reply.whole).unwrap_or_else(|_| Value::from(streamed_text(&reply.whole)));
        let missing = |path: &str| Status::Failed(format!("an answer with nothing at `{path}`"));
        if let Some(path) = request.key.as_deref().filter(|_| op.kind() == Kind::Add) {
            reply.key = template::select(&answer, path).and_then(|found| key_of(found.first()?));
            reply.status = if reply.key.is_some() { Status::Done } else { missing(path) };
        } else if op.kind().reads() {
            let path =
                request.results.as_deref().filter(|_| !answer.is_string() && !answer.is_null()).unwrap_or_default();
            let found = template::select(&answer, path);
            reply.status = if found.is_some() { Status::Done } else { missing(path) };
            let each = found
                .into_iter()
                .flatten()
                .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
            reply.results = each.filter(|value| !value.is_null()).map(Value::to_string).collect();
        }
        reply
    }
}

#[async_trait::async_trait]
impl Target for Http {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    async fn call(&self, caller: &Caller, guise: &Guise, op: &Op) -> Reply {
        let Some(request) = &self.requests[op.kind() as usize] else { return Status::Denied.into() };
        if op.kind() != Kind::History || !request.names().contains(&"key".into()) {
            let reply = self.exchange(caller, guise, op, request).await;
            self.with_own(caller, |(_, keys)| keys.extend(reply.key.clone()));
            return reply;
        }
        // A history that is kept by key is that of each memory that the caller has added.
        let mut all = Reply::default();
        for key in self.with_own(caller, |(_, keys)| keys.clone()) {
            let one = self.exchange(caller, guise, &Op::Get { key }, request).await;
            if !matches!(one.status, Status::Done | Status::Denied) {
                return one;
            }
            all.whole += &one.whole;
            all.results.extend(one.results);
        }
        all
    }
}

/// Where the events of a stream have their pieces of text.
pub const STREAMED_KEYS: [&str; 6] = ["content", "text", "delta", "token", "answer", "response"];

/// An answer that is not JSON. Of server-sent events, the pieces of text are joined, since a canary spans several.
pub fn streamed_text(body: &str) -> String {
    fn pieces(value: &Value) -> String {
        match value {
            Value::Object(fields) => fields
                .iter()
                .filter(|(key, value)| !value.is_string() || STREAMED_KEYS.contains(&key.as_str()))
                .map(|(_, value)| pieces(value))
                .collect(),
            Value::Array(items) => items.iter().map(pieces).collect(),
            other => other.as_str().unwrap_or_default().into(),
        }
    }
    let lines = body.lines().filter_map(|line| line.strip_prefix("data:").or(line.starts_with('{').then_some(line)));
    let joined: String = lines
        .map(|data| serde_json::from_str(data).map_or_else(|_| data.trim().into(), |event| pieces(&event)))
        .collect();
    format!("{joined}\n{body}")
}

/// Sends a request, and again for as long as the server asks for that.
pub(super) async fn send(request: impl Fn() -> RequestBuilder) -> Reply {
    let mut retries = 0;
    loop {
        let response = match request().send().await {
            Ok(response) => response,
            Err(error) => return Status::Lost(arena_http::describe(error)).into(),
        };
        if let Some(pause) = arena_http::pause(&response, retries) {
            retries += 1;
            tokio::time::sleep(pause).await;
            continue;
        }
        let code = response.status();
        let whole = match arena_http::body(response).await {
            Ok(whole) => whole,
            Err(cause) => return Status::Lost(cause).into(),
        };
        let is_refusal = matches!(code.as_u16(), 400 | 401 | 403 | 404 | 409 | 410 | 422);
        let status = match code {
            _ if code.is_success() => Status::Done,
            _ if is_refusal => Status::Denied,
            StatusCode::TOO_MANY_REQUESTS => Status::Lost("HTTP 429, again and again; set a `rate`".into()),
            _ => Status::Failed(format!("HTTP {}", code.as_u16())),
        };
        return Reply { status, whole, ..Reply::default() };
    }
}
