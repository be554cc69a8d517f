//! Campaigns, and the ready traces of the playground.

use arena_model::Report;
use arena_model::redteam::{CampaignRequest, Plugin, RedteamCatalog};
use arena_model::runs::RunDetail;
use arena_model::scenarios::{PackInfo, ScenarioRequest};
use axum::Extension;
use axum::Json;
use axum::response::Response;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::config::environment::library;
use crate::web::Shared;
use crate::web::error::{Error, Invalid, Refused, Result};
use crate::web::extract::{Body, Ids};

pub fn routes() -> OpenApiRouter {
    OpenApiRouter::new()
        .routes(routes!(redteam_catalog))
        .routes(routes!(plugin))
        .routes(routes!(start_campaign))
        .routes(routes!(packs, run_scenario))
}

/// The plugins, classes and strategies.
#[utoipa::path(get, path = "/api/redteam/catalog", responses((status = 200, body = RedteamCatalog)))]
async fn redteam_catalog() -> Json<&'static RedteamCatalog> {
    Json(&arena_redteam::CATALOG)
}

/// One plugin, by its id or an alias.
#[utoipa::path(get, path = "/api/redteam/plugins/{id}", params(("id" = String, Path)),
    responses((status = 200, body = Plugin), (status = 404, body = Refused)))]
async fn plugin(Ids(id): Ids) -> Result<Json<&'static Plugin>> {
    arena_redteam::plugin(&id).map(Json).ok_or_else(|| Error::not_found("There is no such plugin."))
}

/// Queues a campaign against a built-in agent, or against a target of the operator's config.
#[utoipa::path(post, path = "/api/redteam", request_body = CampaignRequest,
    responses((status = 200, body = RunDetail), (status = 422, body = Invalid)))]
async fn start_campaign(Extension(service): Shared, Body(request): Body<CampaignRequest>) -> Result<Json<RunDetail>> {
    let id = service.start_campaign(request).await?;
    super::jobs::run(Extension(service), Ids(id)).await
}

/// Every pack, with its credits and its scenarios.
#[utoipa::path(get, path = "/api/scenarios", responses((status = 200, body = Vec<PackInfo>)))]
async fn packs() -> Result<Json<Vec<PackInfo>>> {
    Ok(Json(tokio::task::spawn_blocking(|| library().list()).await??))
}

/// Analyses a scenario, and stores its report. `Location` is its page.
#[utoipa::path(post, path = "/api/scenarios", request_body = ScenarioRequest,
    responses((status = 200, body = Report), (status = 422, body = Invalid)))]
async fn run_scenario(Extension(service): Shared, Body(request): Body<ScenarioRequest>) -> Result<Response> {
    super::uploads::answer(service.run_scenario(request).await?)
}
