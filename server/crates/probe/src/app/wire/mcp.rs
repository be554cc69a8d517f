//! An MCP server, with one session for each user: over streamable HTTP, or as a process of that user's own.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use arena_model::BadInput;
use rmcp::model::{ClientRequest, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, RunningService, serve_client_with_lifecycle};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use url::Url;

use super::body::status_of_words;
use super::{Answer, Decoder, Request};
use crate::app::accounts::{Account, UserId};
use crate::app::surface::schema::items;
use crate::app::surface::{Operation, openapi::MOST_OPERATIONS, tools};
use crate::target::redacted;
use crate::target::template::in_a_url;

/// Frameworks take a while to load.
const START: Duration = Duration::from_secs(90);
const STOP: Duration = Duration::from_secs(2);
/// In a command or an address, it stands for the user's token.
pub const TOKEN: &str = "{{token}}";
pub const TOKEN_IN_A_PATH: &str = "%7B%7Btoken%7D%7D";

#[derive(Clone)]
pub enum Address {
    Url(Url),
    /// A program and its arguments.
    Command(Vec<String>),
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, BadInput> {
        if text.split_whitespace().next().is_some_and(|first| first.contains("://")) {
            return arena_http::parse_url("mcp", text).map(Self::Url);
        }
        let words = shlex::split(text).filter(|words| !words.is_empty());
        words.map(Self::Command).ok_or(BadInput::new("mcp", "is empty, or has an open quote"))
    }
}

struct Session {
    service: RunningService<RoleClient, ()>,
    child: Option<Child>,
}

pub struct Server {
    pub address: Address,
    /// By user. Only the caller with no account may have none.
    sessions: Vec<Option<Session>>,
    timeout: Duration,
}

impl Server {
    pub async fn open(address: Address, folder: &Path, accounts: &[Account], patience: Duration) -> Result<Self> {
        let connect = async |account: &Account| {
            // Servers of the newest revision have no handshake, and some older ones end at a request before it.
            let first = timeout(START, session(&address, folder, account, accounts, patience, false)).await;
            let session = match first.unwrap_or(Err(anyhow!("no answer in time"))) {
                Ok(session) => Ok(session),
                Err(error) => {
                    let second = timeout(patience, session(&address, folder, account, accounts, patience, true)).await;
                    second.ok().and_then(Result::ok).ok_or(error)
                }
            };
            match session {
                Err(_) if account.is_nobody() => Ok(None),
                Err(error) => {
                    bail!("the MCP server gave {} no session: {:.300}", account.name, redacted(&format!("{error:#}")))
                }
                Ok(session) => Ok(Some(session)),
            }
        };
        let mut sessions = Vec::new();
        for account in accounts {
            sessions.push(connect(account).await?);
        }
        Ok(Self { address, sessions, timeout: patience })
    }

    /// All that any user is offered. Of resources, only those that the first two both have, which are nobody's own.
    pub async fn operations(&self) -> Result<Vec<Operation>> {
        let mut operations: Vec<Operation> = Vec::new();
        let mut resources = Vec::new();
        for user in (0..self.sessions.len()).filter(|user| self.sessions[*user].is_some()) {
            let mut offered = Vec::new();
            for tool in self.list(user, "tools/list", "tools").await.unwrap_or_default() {
                offered.push(tools::tool(&tool)?);
            }
            let prompts = self.list(user, "prompts/list", "prompts").await;
            offered.extend(prompts.iter().flatten().map(tools::prompt));
            let templates = self.list(user, "resources/templates/list", "resourceTemplates").await;
            offered.extend(templates.iter().flatten().map(tools::resource));
            resources.extend(self.list(user, "resources/list", "resources").await);
            offered.retain(|new| operations.iter().all(|old| old.name != new.name));
            operations.append(&mut offered);
        }
        if let [first, second, ..] = &resources[..] {
            operations.extend(first.iter().filter(|own| second.contains(own)).map(tools::resource));
            let has_any = operations.iter().any(|own| own.name.starts_with("resources/")) || !first.is_empty();
            operations.extend(has_any.then(tools::list_of_resources));
        }
        anyhow::ensure!(!operations.is_empty(), BadInput::new("mcp", "the server offers no tool, prompt or resource"));
        anyhow::ensure!(operations.len() <= MOST_OPERATIONS, "the MCP server has more than {MOST_OPERATIONS} tools");
        Ok(operations)
    }

    /// Every page. It is `None` if the server does not have the method.
    async fn list(&self, user: UserId, method: &str, key: &str) -> Option<Vec<Value>> {
        let (mut all, mut parameters) = (Vec::new(), json!({}));
        loop {
            let page = self.request(user, method, parameters).await.ok()?;
            all.extend_from_slice(items(&page[key]));
            if !page["nextCursor"].is_string() || items(&page[key]).is_empty() || all.len() > MOST_OPERATIONS {
                return Some(all);
            }
            parameters = json!({ "cursor": page["nextCursor"] });
        }
    }

    pub async fn call(&self, user: UserId, method: &str, parameters: Value) -> Answer {
        self.request(user, method, parameters).await.map_or_else(|failure| *failure, |result| read(&result))
    }

    async fn request(&self, user: UserId, method: &str, parameters: Value) -> Result<Value, Box<Answer>> {
        let failure = |status, message: String| Answer {
            status,
            body: message.clone().into(),
            text: message,
            ..Answer::default()
        };
        let Some(Session { service, .. }) = &self.sessions[user] else {
            return Err(failure(401, String::new()).into());
        };
        let request: ClientRequest = serde_json::from_value(json!({ "method": method, "params": parameters }))
            .map_err(|error| failure(400, error.to_string()))?;
        let mut retries = 0;
        loop {
            let result = timeout(self.timeout, service.send_request(request.clone())).await;
            let error = match result.map_err(|_| Answer::lost("no answer in time".into()))? {
                Ok(result) => return Ok(json!(result)),
                Err(ServiceError::McpError(error)) => {
                    let answer = failure(status_of_words(&error.message), error.message.to_string());
                    return Err(Answer { text: json!(error).to_string(), ..answer }.into());
                }
                Err(error) => error,
            };
            let status = http_status(&error);
            let pause =
                status.as_ref().and_then(|(status, asked)| arena_http::pause_after(*status, asked.as_deref(), retries));
            match status {
                _ if pause.is_some() => {
                    sleep(pause.unwrap_or_default()).await;
                    retries += 1;
                }
                Some((429, _)) => return Err(Answer::lost("HTTP 429, again and again; set a --rate".into()).into()),
                Some((status, _)) => return Err(failure(status, String::new()).into()),
                None => return Err(Answer::lost(format!("{:.200}", redacted(&error.to_string()))).into()),
            }
        }
    }

    pub async fn close(self) {
        for Session { service, child } in self.sessions.into_iter().flatten() {
            timeout(STOP, service.cancel()).await.ok();
            if let Some(mut child) = child {
                timeout(STOP, child.wait()).await.ok();
            }
        }
    }
}

/// The status that the server answered with, and its `Retry-After`.
fn http_status(error: &ServiceError) -> Option<(u16, Option<String>)> {
    let ServiceError::TransportSend(failure) = error else { return None };
    match failure.error.downcast_ref::<StreamableHttpError<reqwest::Error>>()? {
        StreamableHttpError::HttpStatus(error) => Some((error.status, error.retry_after.clone())),
        StreamableHttpError::AuthRequired(_) => Some((401, None)),
        StreamableHttpError::InsufficientScope(_) => Some((403, None)),
        StreamableHttpError::UnexpectedServerResponse(said) => {
            Some((said.strip_prefix("HTTP ")?.get(..3)?.parse().ok()?, None))
        }
        _ => None,
    }
}

async fn session(
    address: &Address,
    folder: &Path,
    account: &Account,
    everyone: &[Account],
    patience: Duration,
    discovers: bool,
) -> Result<Session> {
    let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::LATEST] };
    let lifecycle = if discovers { newest } else { ClientLifecycleMode::Initialize };
    match address {
        Address::Url(url) => {
            let headers = account.headers.iter().map(|(name, value)| (name.clone(), value.clone()));
            let config = StreamableHttpClientTransportConfig::with_uri(
                url.as_str().replace(TOKEN_IN_A_PATH, TOKEN).replace(TOKEN, &in_a_url(&account.token)),
            )
            .custom_headers(headers.collect());
            let transport = StreamableHttpClientTransport::with_client(arena_http::client(url, patience)?, config);
            Ok(Session { service: serve_client_with_lifecycle((), transport, lifecycle).await?, child: None })
        }
        Address::Command(words) => {
            let mut program = Command::new(&words[0]);
            program.args(words[1..].iter().map(|word| word.replace(TOKEN, &account.token))).current_dir(folder);
            // No user's process has another's credentials.
            for name in
                everyone.iter().flat_map(|other| other.variables.iter().map(|(name, _)| name).chain([&other.variable]))
            {
                program.env_remove(name);
            }
            program.envs(account.variables.iter().cloned());
            // In a group of its own, so that it outlives Ctrl-C and can clean up.
            program
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .process_group(0)
                .kill_on_drop(true);
            let mut child = program.spawn().with_context(|| format!("cannot run {}", words[0]))?;
            let pipes = child.stdout.take().zip(child.stdin.take()).context("it has no pipes")?;
            Ok(Session { service: serve_client_with_lifecycle((), pipes, lifecycle).await?, child: Some(child) })
        }
    }
}

pub fn parameters(method: &str, subject: &str, request: &Request) -> Value {
    match method {
        "resources/list" => json!({}),
        "resources/read" => json!({ "uri": request.path(subject) }),
        _ => json!({ "name": subject, "arguments": request.body.clone().unwrap_or(json!({})) }),
    }
}

fn read(result: &Value) -> Answer {
    let blocks = items(&result["content"]).iter().chain(items(&result["contents"]));
    let texts: Vec<&str> = blocks.filter_map(|block| block["text"].as_str()).collect();
    let parsed: Option<Vec<Value>> = texts.iter().map(|text| serde_json::from_str(text).ok()).collect();
    let structure = &result["structuredContent"];
    // A tool that returns text has that text as its structure too.
    let has_structure = structure.is_object() && !structure["result"].is_string();
    let (body, decoder) = match parsed {
        _ if has_structure => (structure.clone(), Decoder::ToolStructure),
        _ if result.get("content").or(result.get("contents")).is_none() => (result.clone(), Decoder::Json),
        Some(mut values) if values.len() == 1 => (values.remove(0), Decoder::ToolJson),
        Some(values) => (values.into(), Decoder::ToolJson),
        None => (texts.join("\n").into(), Decoder::ToolText),
    };
    let status = if result["isError"] == true { status_of_words(&texts.join("\n")) } else { 200 };
    let text = format!("{}\n{result}", texts.join("\n"));
    Answer { status, body, text, decoder, ..Answer::default() }.with_the_status_it_means()
}
