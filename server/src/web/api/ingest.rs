//! What CI and live agents send: reports, and spans.

use std::io::Read;

use arena_model::{BadInput, Report};
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::web::Shared;
use crate::web::access::origin;
use crate::web::error::{Error, Invalid, Refused, Result};
use crate::web::extract::Upload;
use crate::web::limits::too_large;

const PROTOBUF: &str = "application/x-protobuf";
/// Also once it is unpacked.
const LARGEST_EXPORT: usize = 32 << 20;

pub fn routes() -> OpenApiRouter {
    OpenApiRouter::new().routes(routes!(push)).routes(routes!(export_spans))
}

#[derive(Serialize, ToSchema)]
struct Pushed {
    id: String,
    url: String,
}

/// Stores a report that was made elsewhere, under the name of its kind. `--push` calls this.
#[utoipa::path(post, path = "/api/push", request_body = std::collections::HashMap<String, Report>,
    responses((status = 200, body = Pushed), (status = 401, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn push(
    Extension(service): Shared,
    headers: HeaderMap,
    Upload(report): Upload<Box<RawValue>>,
) -> Result<Json<Pushed>> {
    let id = service.accept(report).await?;
    Ok(Json(Pushed { url: format!("{}/runs/{id}", origin(&service, &headers)), id }))
}

/// OTLP/HTTP, in protobuf or JSON. Each trace that holds messages becomes a run.
#[utoipa::path(post, path = "/v1/traces", request_body(content((Object = "application/json"), (String = "application/x-protobuf"))),
    responses((status = 200), (status = 400, body = Refused), (status = 401, body = Refused), (status = 413, body = Refused), (status = 429, body = Refused)))]
async fn export_spans(Extension(service): Shared, headers: HeaderMap, body: Body) -> Result<impl IntoResponse> {
    let has =
        |name, word: &str| headers.get(name).and_then(|own| own.to_str().ok()).is_some_and(|own| own.contains(word));
    let (is_protobuf, is_packed) = (has(header::CONTENT_TYPE, "protobuf"), has(header::CONTENT_ENCODING, "gzip"));
    let bytes = to_bytes(body, LARGEST_EXPORT).await.map_err(|_| too_large(LARGEST_EXPORT))?;
    let taken = async {
        Ok(service
            .take_spans(tokio::task::spawn_blocking(move || decode(&bytes, is_protobuf, is_packed)).await??)
            .await?)
    };
    match taken.await {
        // An empty message, in either encoding.
        Ok(()) => Ok(if is_protobuf {
            ([(header::CONTENT_TYPE, PROTOBUF)], "")
        } else {
            ([(header::CONTENT_TYPE, "application/json")], "{}")
        }),
        // To an exporter, 400 is the status that means not to try again.
        Err(Error::Invalid(_, bad)) => Err(Error::Refused(StatusCode::BAD_REQUEST, bad.to_string())),
        Err(other) => Err(other),
    }
}

fn decode(bytes: &[u8], is_protobuf: bool, is_packed: bool) -> Result<Value> {
    let mut unpacked = Vec::new();
    if is_packed {
        flate2::read::GzDecoder::new(bytes)
            .take(LARGEST_EXPORT as u64 + 1)
            .read_to_end(&mut unpacked)
            .map_err(|_| BadInput::new("body", "is not gzip"))?;
    }
    match if is_packed { &unpacked } else { bytes } {
        plain if plain.len() > LARGEST_EXPORT => Err(too_large(LARGEST_EXPORT)),
        plain if is_protobuf => Ok(crate::verbs::trace_files::from_protobuf("body", plain)?),
        plain => Ok(serde_json::from_str(&crate::config::files::decode("body", plain.into())?)
            .map_err(|error| BadInput::new("body", error))?),
    }
}
