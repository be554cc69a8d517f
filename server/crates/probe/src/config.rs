//! How a target is described in the config. docs/probe.md explains each key.

use std::collections::BTreeMap;
use std::time::Duration;

use arena_model::{BadInput, ensure_range};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = ProbeOptions)]
pub struct Options {
    /// Seconds for one call.
    pub timeout: f64,
    /// Seconds that a store may take to index a write.
    pub settle: f64,
    /// Calls a second.
    pub rate: Option<f64>,
    /// The system has no tenants.
    pub single_tenant: bool,
    /// The users of one tenant share their memories by design.
    pub tenant_wide: bool,
    /// The system takes only UUIDs as ids.
    pub uuid_ids: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { timeout: 30.0, settle: 10.0, rate: None, single_tenant: false, tenant_wide: false, uuid_ids: false }
    }
}

impl Options {
    pub fn validate(&self) -> Result<(), BadInput> {
        ensure_range("timeout", self.timeout, 0.01..=3600.0)?;
        ensure_range("settle", self.settle, 0.0..=3600.0)?;
        self.rate.map_or(Ok(()), |rate| ensure_range("rate", rate, 0.01..=1e6))
    }

    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = HttpTarget)]
pub struct Http {
    pub url: String,
    /// Requests that are already written. Those given here replace them.
    pub preset: Option<Preset>,
    pub headers: BTreeMap<String, String>,
    /// The accounts to use, where users cannot be made up.
    pub identities: Vec<Account>,
    /// Whether asking is a message that the system may remember.
    pub chat: bool,
    pub add: Option<Request>,
    pub search: Option<Request>,
    pub list: Option<Request>,
    pub history: Option<Request>,
    pub get: Option<Request>,
    pub update: Option<Request>,
    pub delete: Option<Request>,
    pub forget: Option<Request>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    Mem0,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Account {
    pub tenant: String,
    pub user: String,
    /// The variable that holds its `{{token}}`.
    pub token_env: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = RequestTemplate)]
pub struct Request {
    /// POST if there is a body, and else GET.
    pub method: Option<String>,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    #[schema(value_type = Option<Object>)]
    pub body: Option<Value>,
    /// Sent as a form, in place of a `body`.
    pub form: BTreeMap<String, String>,
    /// Each is uploaded with the `form`, under its key.
    pub files: BTreeMap<String, File>,
    /// Where the answer has its results, such as `data.items` or `choices.0.message.content`. Without it, all of it.
    pub results: Option<String>,
    /// Where the answer has the new key, for `add`, or the token, for `signup` and `login`.
    pub key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = FileTemplate)]
pub struct File {
    pub name: String,
    pub content: String,
    /// The default is `text/plain`.
    pub r#type: Option<String>,
}
