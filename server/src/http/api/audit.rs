//! Audits of the targets that the operator's config names, and runs of any kind.

use std::sync::Arc;

use arena_model::audit::{AuditRequest, AuditTarget};
use arena_model::runs::RunDetail;
use arena_store::Depth;
use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::extract::Body;
use crate::http::Shared;
use crate::http::error::{Error, Invalid, Refused, Result};
use crate::service::Service;

pub fn routes() -> OpenApiRouter<Arc<Service>> {
    OpenApiRouter::new().routes(routes!(targets, start_audit)).routes(routes!(run))
}

/// The targets that can be audited.
#[utoipa::path(get, path = "/api/audit", responses((status = 200, body = Vec<AuditTarget>)))]
async fn targets(State(service): Shared) -> Json<Vec<AuditTarget>> {
    Json(service.config.audit_targets())
}

/// Queues an audit.
#[utoipa::path(post, path = "/api/audit", request_body = AuditRequest,
    responses((status = 200, body = RunDetail), (status = 422, body = Invalid)))]
async fn start_audit(State(service): Shared, Body(request): Body<AuditRequest>) -> Result<Json<RunDetail>> {
    let id = service.start_audit(request).await?;
    run(State(service), Ok(Path(id))).await
}

/// A run of any kind: its progress, and then its report.
#[utoipa::path(get, path = "/api/runs/{id}", params(("id" = String, Path)),
    responses((status = 200, body = RunDetail), (status = 404, body = Refused)))]
async fn run(State(service): Shared, id: std::result::Result<Path<String>, PathRejection>) -> Result<Json<RunDetail>> {
    let Path(id) = id.map_err(|_| Error::no_such_run())?;
    Ok(Json(service.store.get(&id, Depth::Whole).await?.ok_or_else(Error::no_such_run)?))
}
