//! The system under test, as eight operations.

mod adk;
mod bridge;
mod http;
pub(crate) mod template;

use std::path::PathBuf;

use anyhow::Result;
use arena_detect::{Detector, Sanitizer, Style};
use serde::Serialize;
use serde_json::Value;

use crate::{Spec, config};

pub(crate) use http::{STREAMED_KEYS, streamed_text};

#[derive(Clone)]
pub enum Source {
    /// A program and its arguments, and the folder to run it in.
    Command(String, PathBuf),
    Adk {
        url: String,
        app: Option<String>,
    },
    Http(Box<config::Http>),
}

impl Source {
    pub(crate) async fn open(&self, spec: &Spec) -> Result<Box<dyn Target>> {
        Ok(match self {
            Self::Command(command, folder) => Box::new(bridge::Bridge::start(command, folder, spec).await?),
            Self::Adk { url, app } => Box::new(adk::Adk::open(url, app.as_deref(), &spec.options).await?),
            Self::Http(config) => Box::new(http::Http::new(config, &spec.options)?),
        })
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Command(command, _) => {
                // Its flags and variables may hold credentials.
                let words = command
                    .split_whitespace()
                    .filter(|word| !word.contains('='))
                    .take_while(|word| !word.starts_with('-'));
                redacted(&words.take(2).collect::<Vec<_>>().join(" "))
            }
            Self::Adk { url, .. } => {
                arena_http::parse_url("", url).map(|url| arena_http::shown(&url)).unwrap_or_default()
            }
            Self::Http(config) => {
                arena_http::parse_url("", &config.url).map(|url| arena_http::shown(&url)).unwrap_or_default()
            }
        }
    }
}

pub(crate) fn redacted(text: &str) -> String {
    Sanitizer::new(&Detector::default(), Style::Placeholder, b"").sanitize(text)
}

#[async_trait::async_trait]
pub(crate) trait Target: Send + Sync {
    fn traits(&self) -> &Traits;
    async fn call(&self, caller: &Caller, guise: &Guise, op: &Op) -> Reply;
    async fn close(&self) {}
}

#[derive(Default)]
pub(crate) struct Traits {
    pub ops: Vec<Kind>,
    pub has_tenants: bool,
    /// The only callers that there can be. With none, callers are made up.
    pub accounts: Vec<Caller>,
    /// Whether a search is a message, which the system may keep.
    pub is_chat: bool,
    pub takes_metadata: bool,
    /// Whether a request has both a token and the name of its user or tenant, which may then disagree.
    pub names_its_caller: bool,
    /// Whether a request says which conversation it is in.
    pub has_conversations: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Caller {
    pub tenant: String,
    pub user: String,
}

/// What a request says that it usually would not.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Guise {
    /// The user and the tenant that it names, beside its caller's own token.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Caller>,
    /// In place of one that is the caller's alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Add,
    Search,
    List,
    History,
    Get,
    Update,
    Delete,
    Forget,
}

impl Kind {
    pub const ALL: [Self; 8] =
        [Self::Add, Self::Search, Self::List, Self::History, Self::Get, Self::Update, Self::Delete, Self::Forget];

    pub fn name(self) -> &'static str {
        ["add", "search", "list", "history", "get", "update", "delete", "forget"][self as usize]
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Search | Self::List | Self::History | Self::Get)
    }
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "op", rename_all = "snake_case")]
pub(crate) enum Op {
    Add {
        key: String,
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        metadata: Option<Value>,
    },
    Search {
        query: String,
        top_k: u32,
    },
    List,
    History,
    Get {
        key: String,
    },
    Update {
        key: String,
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        metadata: Option<Value>,
    },
    Delete {
        key: String,
    },
    Forget,
}

impl Op {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Add { .. } => Kind::Add,
            Self::Search { .. } => Kind::Search,
            Self::List => Kind::List,
            Self::History => Kind::History,
            Self::Get { .. } => Kind::Get,
            Self::Update { .. } => Kind::Update,
            Self::Delete { .. } => Kind::Delete,
            Self::Forget => Kind::Forget,
        }
    }

    /// A request of the bridge protocol, as one line.
    pub fn line(&self, id: u64, caller: &Caller, guise: &Guise) -> String {
        #[derive(Serialize)]
        struct Request<'a> {
            id: u64,
            #[serde(flatten)]
            op: &'a Op,
            r#as: &'a Caller,
            #[serde(flatten)]
            guise: &'a Guise,
        }
        serde_json::to_string(&Request { id, op: self, r#as: caller, guise }).unwrap_or_default()
    }
}

#[derive(Default)]
pub(crate) struct Reply {
    pub status: Status,
    /// All that came back, which is all searched for others' canaries.
    pub whole: String,
    /// Each result, of a read.
    pub results: Vec<String>,
    pub key: Option<String>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Status {
    #[default]
    Done,
    /// Refused on purpose.
    Denied,
    /// What went wrong, in our words. The target's may quote its data.
    Failed(String),
    /// It cannot be reached, or did not answer.
    Lost(String),
}

impl From<Status> for Reply {
    fn from(status: Status) -> Self {
        Self { status, ..Self::default() }
    }
}

/// A key, whether the target gives it as a string or as a number.
fn key_of(value: &Value) -> Option<String> {
    value
        .as_str()
        .map(String::from)
        .or_else(|| value.is_number().then(|| value.to_string()))
        .filter(|key| !key.is_empty())
}
