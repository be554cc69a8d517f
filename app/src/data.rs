//! What the pages load, and the trait through which the server provides it.

use std::sync::Arc;

use arena_model::RunKind;
use arena_model::arena::{AttackRequest, AttackResponse, Catalog, Injection};
use arena_model::runs::{NamedTarget, Run, RunFilter};
use arena_model::scenarios::PackInfo;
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

/// A run, with its report as HTML. A report has nothing to hydrate, so the browser needs neither its types nor its views.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunView {
    pub run: Run,
    pub logs: Vec<String>,
    /// Whether it witnessed an erasure that left nothing.
    pub is_certifiable: bool,
    pub report: Rendered,
}

/// HTML that the server has made.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Rendered {
    pub html: String,
    /// The page already holds it, so it is not sent a second time as data.
    is_in_page: bool,
}

impl Rendered {
    pub fn new(html: String, is_in_page: bool) -> Self {
        Self { html, is_in_page }
    }
}

impl From<String> for Rendered {
    fn from(html: String) -> Self {
        Self::new(html, false)
    }
}

impl From<Rendered> for String {
    fn from(rendered: Rendered) -> Self {
        if rendered.is_in_page { Self::new() } else { rendered.html }
    }
}

/// The pages that are only text and plain forms, and so are made whole on the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TeamPage {
    Projects,
    Project(String),
    Account,
    /// Of this run.
    Shares(String),
}

#[cfg(feature = "ssr")]
pub(crate) fn html(view: impl FnOnce() -> AnyView) -> String {
    Owner::new().with(|| view().to_html())
}

#[cfg(feature = "ssr")]
impl RunView {
    pub fn new(detail: arena_model::runs::RunDetail, is_in_page: bool) -> Self {
        let erasure = detail.report.as_ref().and_then(|report| report.erasure());
        let is_certifiable = erasure.is_some_and(|erasure| erasure.refusal().is_none());
        let html = detail.report.map(|report| html(|| crate::report::view(&report, true))).unwrap_or_default();
        Self { run: detail.run, logs: detail.logs, is_certifiable, report: Rendered { html, is_in_page } }
    }

    /// One probe of a campaign, in place of its report.
    pub fn of_attack(
        detail: arena_model::runs::RunDetail,
        attack: &arena_model::redteam::Attack,
        analysis: &arena_model::Report,
        is_in_page: bool,
    ) -> Self {
        let html = html(|| crate::report::attack(&detail.run.id, attack, analysis));
        Self { run: detail.run, logs: detail.logs, is_certifiable: false, report: Rendered { html, is_in_page } }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Comparison {
    pub before: Run,
    pub after: Run,
    /// As HTML.
    pub changes: String,
}

#[cfg(feature = "ssr")]
impl Comparison {
    pub fn new(before: Run, after: Run, changes: &arena_outline::Comparison) -> Self {
        Self { before, after, changes: html(|| crate::report::outline::view(&changes.outline(), false)) }
    }
}

#[cfg(feature = "ssr")]
#[async_trait::async_trait]
pub trait Backend: Send + Sync {
    async fn catalog(&self) -> Loaded<Catalog>;
    async fn attack(&self, request: AttackRequest, seed_size: Option<u32>) -> Loaded<AttackResponse>;
    async fn sandbox(&self) -> Loaded<Sandbox>;
    async fn targets(&self, kind: RunKind) -> Loaded<Vec<NamedTarget>>;
    async fn runs(&self, filter: RunFilter) -> Loaded<RunList>;
    async fn team_page(&self, page: TeamPage, is_in_page: bool) -> Loaded<Rendered>;
    async fn packs(&self) -> Loaded<Vec<PackInfo>>;
    async fn run(&self, id: String, attack: Option<usize>, is_in_page: bool) -> Loaded<RunView>;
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
loader!(targets, load_targets, "targets", (kind: RunKind) -> Vec<NamedTarget>);
loader!(runs, load_runs, "runs", (filter: RunFilter) -> RunList);
loader!(team_page, load_team_page, "team-page", (page: TeamPage, is_in_page: bool) -> Rendered);
loader!(packs, load_packs, "packs", () -> Vec<PackInfo>);
loader!(run, load_run, "run", (id: String, attack: Option<usize>, is_in_page: bool) -> RunView);
loader!(compare, load_comparison, "compare", (ids: Vec<String>) -> Comparison);

fn unreachable_server() -> Problem {
    Problem { status: 503, message: "The server did not answer, or you are signed out. Reload the page.".into() }
}

impl Problem {
    pub(crate) fn bad_address(cause: impl std::fmt::Display) -> Self {
        Self { status: 422, message: format!("This page's address is not valid: {cause}.") }
    }
}
