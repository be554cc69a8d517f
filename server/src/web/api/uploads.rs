//! Traces and zips.

use arena_model::Report;
use arena_scan::Source;
use axum::Extension;
use axum::Json;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::extract::rejection::BytesRejection;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::web::Shared;
use crate::web::error::{Invalid, Refused, Result};
use crate::web::limits::UPLOAD_LIMIT;
use crate::web::limits::too_large;

type Upload = std::result::Result<Bytes, BytesRejection>;

pub fn routes() -> OpenApiRouter {
    OpenApiRouter::new().routes(routes!(analyze)).routes(routes!(scan)).layer(DefaultBodyLimit::max(UPLOAD_LIMIT))
}

/// Analyses a trace in any format, and stores its masked report. `Location` is its page. Several runs give a list.
#[utoipa::path(post, path = "/api/analyze", request_body = Object,
    responses((status = 200, body = Report), (status = 413, body = Refused), (status = 422, body = Invalid)))]
async fn analyze(Extension(service): Shared, body: Upload) -> Result<Response> {
    answer(service.analyse("trace".into(), body.map_err(|_| too_large(UPLOAD_LIMIT))?.into()).await?)
}

/// Scans a zip, and stores its masked report. `Location` is its page.
#[utoipa::path(post, path = "/api/scan", request_body(content = String, content_type = "application/zip"),
    responses((status = 200, body = Report), (status = 413, body = Refused), (status = 422, body = Invalid)))]
async fn scan(Extension(service): Shared, body: Upload) -> Result<Response> {
    answer(
        service
            .scan(Source::Zip { name: "zip".into(), bytes: body.map_err(|_| too_large(UPLOAD_LIMIT))?.into() })
            .await?,
    )
}

pub fn answer(stored: Vec<(String, Report)>) -> Result<Response> {
    let documents: Vec<_> = stored.iter().map(|(_, report)| report).collect();
    Ok(match (stored.as_slice(), documents.as_slice()) {
        ([(id, _)], [only]) => ([(header::LOCATION, format!("/runs/{id}"))], Json(only)).into_response(),
        _ => Json(documents).into_response(),
    })
}
