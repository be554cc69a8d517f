//! The JSON API. Its OpenAPI document is generated from these handlers and their types.

mod accounts;
mod agent;
mod arena;
mod benchmark;
mod contract;
mod extract;
mod history;
mod ingest;
mod jobs;
mod projects;
mod redteam;
mod uploads;

use std::sync::Arc;

use axum::Extension;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use accounts::Peer;
pub use agent::AgentCard;

use super::Shared;
use super::error::{Error, Refused, Result};

#[derive(OpenApi)]
#[openapi(info(title = "leak-arena"))]
struct Document;

pub fn router() -> Router {
    let routes = OpenApiRouter::with_openapi(Document::openapi()).routes(routes!(ready));
    let (router, document) = routes
        .merge(accounts::routes())
        .merge(agent::routes())
        .merge(ingest::routes())
        .merge(projects::routes())
        .merge(arena::routes())
        .merge(jobs::routes())
        .merge(benchmark::routes())
        .merge(history::routes())
        .merge(redteam::routes())
        .merge(uploads::routes())
        .split_for_parts();
    let wrong_method =
        async || Error::Refused(StatusCode::METHOD_NOT_ALLOWED, "This route does not take this method.".into());
    let document = Arc::new(contract::complete(document));
    router.route("/openapi.json", get(async move || Json(document))).method_not_allowed_fallback(wrong_method)
}

#[derive(Serialize, ToSchema)]
struct Ready {
    status: &'static str,
}

/// Whether the server can answer queries and store runs.
#[utoipa::path(get, path = "/readyz", responses((status = 200, body = Ready), (status = 503, body = Refused)))]
async fn ready(Extension(service): Shared) -> Result<Json<Ready>> {
    if service.is_ready().await {
        return Ok(Json(Ready { status: "ready" }));
    }
    Err(Error::Refused(StatusCode::SERVICE_UNAVAILABLE, "The database is not reachable.".into()))
}
