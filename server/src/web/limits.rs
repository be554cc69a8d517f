//! How large a request may be, how long it may stall, and how many large ones are read at a time.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::HttpBody;
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use tower::limit::GlobalConcurrencyLimitLayer;
use tower::{Layer, ServiceExt};
use tower_http::timeout::RequestBodyTimeoutLayer;

use super::access::Rules;
use super::error::Error;

/// Far above the largest valid request.
pub const BODY_LIMIT: usize = 256 * 1024;
/// For a trace, a zip or a report.
pub const UPLOAD_LIMIT: usize = 128 << 20;
const LARGE_UPLOAD: u64 = 1 << 20;
const LARGE_UPLOADS_AT_ONCE: usize = 8;
const LONGEST_STALL: Duration = Duration::from_secs(30);

/// A large upload takes its turn before its body is read, so that those that wait take no memory.
pub fn after_sign_in(routes: Router, rules: Arc<Rules>) -> Router {
    let turns = GlobalConcurrencyLimitLayer::new(LARGE_UPLOADS_AT_ONCE);
    let take_turns = move |request: Request, next: Next| {
        let is_large = request.body().size_hint().upper().is_none_or(|bytes| bytes > LARGE_UPLOAD);
        let turns = (is_large && rules.is_an_upload(request.uri().path())).then(|| turns.clone());
        tower::util::option_layer(turns).layer(next).oneshot(request)
    };
    routes.layer(DefaultBodyLimit::max(BODY_LIMIT)).layer(from_fn(take_turns))
}

/// A client that stops sending would otherwise keep its turn for ever.
pub fn stalled_bodies() -> RequestBodyTimeoutLayer {
    RequestBodyTimeoutLayer::new(LONGEST_STALL)
}

pub fn too_large(limit: usize) -> Error {
    let limit = if limit >> 20 > 0 { format!("{} MiB", limit >> 20) } else { format!("{} KiB", limit >> 10) };
    Error::Refused(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is larger than {limit}."))
}
