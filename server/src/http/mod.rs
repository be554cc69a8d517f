//! The routes: the API, the console's pages and forms, and its files.

mod api;
mod assets;
mod backend;
mod console;
mod downloads;
mod error;
mod forms;
mod guard;
mod upload_forms;

use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::response::IntoResponse;
use axum::{Router, middleware};
use tower_http::catch_panic::CatchPanicLayer;

pub use assets::Bundle;

use crate::service::Service;
use error::Error;

/// Far above the largest valid request.
const BODY_LIMIT: usize = 256 * 1024;
/// For a trace or a zip.
const UPLOAD_LIMIT: usize = 128 << 20;
const UPLOAD_PATHS: [&str; 4] = ["/api/analyze", "/api/scan", "/forms/trace", "/forms/scan"];

type Shared = axum::extract::State<Arc<Service>>;

pub fn router(service: Arc<Service>, bundle: Option<Bundle>) -> Router {
    let pages = console::router(service.clone(), bundle.is_some());
    (api::router().merge(forms::router()).merge(upload_forms::router()).merge(downloads::router()).with_state(service))
        .merge(assets::router(bundle))
        .merge(pages)
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(CatchPanicLayer::custom(|_| Error::Internal(anyhow::anyhow!("a handler panicked")).into_response()))
        .layer(middleware::from_fn(guard::guard))
}
