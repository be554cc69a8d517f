//! Jobs on the targets that the operator's config names, and runs of any kind.

use std::sync::Arc;

use arena_model::cache::IsolationRequest;
use arena_model::runs::{NamedTarget, RunDetail, RunKind, RunSpec, TargetRequest};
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
    OpenApiRouter::new()
        .routes(routes!(targets, start_audit))
        .routes(routes!(probe_targets, start_probe))
        .routes(routes!(cache_targets, start_cache_audit))
        .routes(routes!(start_isolation))
        .routes(routes!(run))
        .routes(routes!(certify))
}

/// The two routes of a kind of run that needs a named target.
macro_rules! on_targets {
    ($path:literal, $kind:ident, #[$list_doc:meta] $list:ident, #[$start_doc:meta] $start:ident) => {
        #[$list_doc]
        #[utoipa::path(get, path = $path, responses((status = 200, body = Vec<NamedTarget>)))]
        async fn $list(State(service): Shared) -> Json<Vec<NamedTarget>> {
            Json(service.config.named_targets(RunKind::$kind))
        }

        #[$start_doc]
        #[utoipa::path(post, path = $path, request_body = TargetRequest,
                                    responses((status = 200, body = RunDetail), (status = 422, body = Invalid)))]
        async fn $start(State(service): Shared, Body(request): Body<TargetRequest>) -> Result<Json<RunDetail>> {
            let id = service.start_on_target(RunSpec::$kind, request.target).await?;
            run(State(service), Ok(Path(id))).await
        }
    };
}

on_targets!("/api/audit", Audit,
    /// The targets that can be audited.
    targets,
    /// Queues an audit.
    start_audit
);
on_targets!("/api/probe", Probe,
    /// The targets that can be probed.
    probe_targets,
    /// Queues a probe that is safe on real data.
    start_probe
);
on_targets!("/api/cache-audit", CacheAudit,
    /// The model servers that can be audited, each with its token budget.
    cache_targets,
    /// Queues an audit of a prefix cache.
    start_cache_audit
);

/// Queues the isolation benchmark.
#[utoipa::path(post, path = "/api/isolation-bench", request_body = IsolationRequest,
    responses((status = 200, body = RunDetail), (status = 422, body = Invalid)))]
async fn start_isolation(State(service): Shared, Body(request): Body<IsolationRequest>) -> Result<Json<RunDetail>> {
    let id = service.start_isolation(request).await?;
    run(State(service), Ok(Path(id))).await
}

/// Certifies the erasure that a run witnessed. The certificate is a run of its own.
#[utoipa::path(post, path = "/api/runs/{id}/certificate", params(("id" = String, Path)),
    responses((status = 200, body = RunDetail), (status = 404, body = Refused), (status = 422, body = Invalid)))]
async fn certify(
    State(service): Shared,
    id: std::result::Result<Path<String>, PathRejection>,
) -> Result<Json<RunDetail>> {
    let id = service.certify(run(State(service.clone()), id).await?.0).await?;
    run(State(service), Ok(Path(id))).await
}

/// A run of any kind: its progress, and then its report.
#[utoipa::path(get, path = "/api/runs/{id}", params(("id" = String, Path)),
    responses((status = 200, body = RunDetail), (status = 404, body = Refused)))]
pub async fn run(
    State(service): Shared,
    id: std::result::Result<Path<String>, PathRejection>,
) -> Result<Json<RunDetail>> {
    let Path(id) = id.map_err(|_| Error::no_such_run())?;
    Ok(Json(service.store.get(&id, Depth::Whole).await?.ok_or_else(Error::no_such_run)?))
}
