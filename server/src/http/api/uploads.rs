//! Traces and zips, and the schemas of such files.

use arena_model::runs::RunReport;
use arena_model::scan::ScanReport;
use arena_model::trace::TraceReport;
use arena_scan::Source;
use axum::Extension;
use axum::Json;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::extract::rejection::BytesRejection;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::Ids;
use crate::http::error::{Error, Invalid, Refused, Result};
use crate::http::guard::too_large;
use crate::http::{Shared, UPLOAD_LIMIT};

type Upload = std::result::Result<Bytes, BytesRejection>;

pub fn routes() -> OpenApiRouter {
    let uploads =
        OpenApiRouter::new().routes(routes!(analyze)).routes(routes!(scan)).layer(DefaultBodyLimit::max(UPLOAD_LIMIT));
    uploads.routes(routes!(catalog)).routes(routes!(schema))
}

/// Analyses a trace in any format, and stores its masked report. `Location` is its page. Several runs give a list.
#[utoipa::path(post, path = "/api/analyze", request_body = Object,
    responses((status = 200, body = TraceReport), (status = 413, body = Refused), (status = 422, body = Invalid)))]
async fn analyze(Extension(service): Shared, body: Upload) -> Result<Response> {
    answer(service.analyse("trace".into(), body.map_err(|_| too_large(UPLOAD_LIMIT))?.into()).await?)
}

/// Scans a zip, and stores its masked report. `Location` is its page.
#[utoipa::path(post, path = "/api/scan", request_body(content = String, content_type = "application/zip"),
    responses((status = 200, body = ScanReport), (status = 413, body = Refused), (status = 422, body = Invalid)))]
async fn scan(Extension(service): Shared, body: Upload) -> Result<Response> {
    answer(
        service
            .scan(Source::Zip { name: "zip".into(), bytes: body.map_err(|_| too_large(UPLOAD_LIMIT))?.into() })
            .await?,
    )
}

pub fn answer(stored: Vec<(String, RunReport)>) -> Result<Response> {
    let documents: Vec<_> = stored.iter().map(|(_, report)| crate::export::Document(report)).collect();
    Ok(match (stored.as_slice(), documents.as_slice()) {
        ([(id, _)], [only]) => ([(header::LOCATION, format!("/runs/{id}"))], Json(only)).into_response(),
        _ => Json(documents).into_response(),
    })
}

/// The list of JSON Schemas.
#[utoipa::path(get, path = "/api/schemas", responses((status = 200, body = Object)))]
async fn catalog() -> Json<Value> {
    Json(crate::schemas::catalog())
}

/// One JSON Schema.
#[utoipa::path(get, path = "/api/schemas/{name}", params(("name" = String, Path)),
    responses((status = 200, body = Object), (status = 404, body = Refused)))]
async fn schema(Ids(name): Ids) -> Result<Json<Value>> {
    crate::schemas::named(&name).map(Json).map_err(|cause| Error::not_found(&cause))
}
