//! What the pages load, and the trait through which the server provides it.

use std::sync::Arc;

use arena_model::arena::{AttackRequest, AttackResponse, Catalog, Difference, Injection};
use arena_model::audit::AuditTarget;
use arena_model::runs::{Run, RunDetail, RunFilter};
use leptos::prelude::*;
use leptos::server_fn::codec::Json;
use serde::{Deserialize, Serialize};

/// Why a page has nothing to show, in words for its reader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub status: u16,
    pub message: String,
}

/// Shared, because a resource clones its value for every reader.
pub type Loaded<T> = Result<Arc<T>, Problem>;

#[derive(Serialize, Deserialize)]
pub struct Sandbox {
    pub catalog: Catalog,
    /// The newest first.
    pub writes: Vec<Injection>,
}

#[derive(Serialize, Deserialize)]
pub struct RunList {
    pub runs: Vec<Run>,
    pub has_older: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub before: Run,
    pub after: Run,
    pub settings: [String; 2],
    pub differences: Vec<Difference>,
}

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait Backend: Send + Sync {
    async fn catalog(&self) -> Loaded<Catalog>;
    async fn attack(&self, request: AttackRequest, seed_size: Option<u32>) -> Loaded<AttackResponse>;
    async fn sandbox(&self) -> Loaded<Sandbox>;
    async fn audit_targets(&self) -> Loaded<Vec<AuditTarget>>;
    async fn runs(&self, filter: RunFilter) -> Loaded<RunList>;
    async fn run(&self, id: String) -> Loaded<RunDetail>;
    async fn compare(&self, ids: Vec<String>) -> Loaded<Comparison>;
}

/// Declares a function that calls the backend's method of the same name: directly on the server, and over HTTP
/// from the browser.
macro_rules! loader {
    ($name:ident, $remote:ident, $endpoint:literal, ($($argument:ident: $type:ty),*) -> $value:ty) => {
        #[server(prefix = "/console", endpoint = $endpoint, input = Json)]
        async fn $remote($($argument: $type),*) -> Result<Loaded<$value>, ServerFnError> {
            let backend = use_context::<Arc<dyn Backend>>().ok_or_else(|| ServerFnError::new("no backend"))?;
            Ok(backend.$name($($argument),*).await)
        }

        pub(crate) async fn $name($($argument: $type),*) -> Loaded<$value> {
            $remote($($argument),*).await.unwrap_or_else(|_| Err(unreachable_server()))
        }
    };
}

loader!(catalog, load_catalog, "catalog", () -> Catalog);
loader!(attack, load_attack, "attack", (request: AttackRequest, seed_size: Option<u32>) -> AttackResponse);
loader!(sandbox, load_sandbox, "sandbox", () -> Sandbox);
loader!(audit_targets, load_audit_targets, "audit-targets", () -> Vec<AuditTarget>);
loader!(runs, load_runs, "runs", (filter: RunFilter) -> RunList);
loader!(run, load_run, "run", (id: String) -> RunDetail);
loader!(compare, load_comparison, "compare", (ids: Vec<String>) -> Comparison);

fn unreachable_server() -> Problem {
    Problem { status: 503, message: "The server did not answer. Is leak-arena serve still running?".into() }
}

impl Problem {
    pub(crate) fn bad_address(cause: impl std::fmt::Display) -> Self {
        Self { status: 422, message: format!("This page's address is not valid: {cause}.") }
    }
}
