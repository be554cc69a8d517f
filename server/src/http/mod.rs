//! The routes: the API, the console's pages and forms, and its files.

mod access;
mod api;
mod assets;
mod backend;
mod console;
mod discovery;
mod downloads;
mod error;
mod forms;
mod guard;
mod team_forms;
mod upload_forms;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use tower_http::catch_panic::CatchPanicLayer;

pub use api::AgentCard;
pub use assets::Bundle;

use crate::app::App;
use crate::service::Service;
use error::Error;

/// Far above the largest valid request.
const BODY_LIMIT: usize = 256 * 1024;
/// For a trace, a zip or a report.
const UPLOAD_LIMIT: usize = 128 << 20;
const UPLOAD_PATHS: [&str; 10] = [
    "/api/analyze",
    "/api/scan",
    "/forms/trace",
    "/forms/scan",
    "/api/selftest",
    "/api/selftest-header",
    "/api/agent/improve",
    "/api/agent/code",
    "/api/push",
    "/v1/traces",
];

/// The server, as this request's viewer may use it. Only `access` makes one.
type Shared = axum::Extension<Arc<Service>>;

pub fn router(app: Arc<App>, bundle: Option<Bundle>) -> Router {
    let forms = forms::router().merge(upload_forms::router()).merge(team_forms::router());
    (api::router().merge(forms).merge(downloads::router()).merge(discovery::router()))
        .merge(console::router(bundle.is_some()))
        .merge(assets::router(bundle))
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(from_fn_with_state(app.clone(), access::admit))
        .layer(CatchPanicLayer::custom(|_| Error::Internal(anyhow::anyhow!("a handler panicked")).into_response()))
        .layer(from_fn_with_state(app, guard::guard))
}
