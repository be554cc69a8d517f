//! What the console's pages load.

use std::sync::Arc;

use arena_app::data::{Backend, Comparison, Loaded, Rendered, RunList, RunView, Sandbox, TeamPage};
use arena_app::team;
use arena_model::arena::{AttackRequest, AttackResponse, Catalog};
use arena_model::runs::{NamedTarget, RunFilter};
use arena_model::scenarios::PackInfo;
use arena_model::{Detail, Report, RunKind};
use arena_store::Depth;
use axum::http::StatusCode;

use super::error::{Error, Result};
use crate::config::environment::library;
use crate::verbs::{compare, redteam};
use crate::web::service::Service;

const RUNS_A_PAGE: usize = 50;
const UNFINISHED: &str = "Only two completed runs of one kind can be compared.";
const WRITES_SHOWN: usize = 20;

async fn load<T>(work: impl Future<Output = Result<T>>) -> Loaded<T> {
    Ok(Arc::new(work.await?))
}

#[async_trait::async_trait]
impl Backend for Service {
    async fn catalog(&self) -> Loaded<Catalog> {
        load(async { Ok(self.live().await?.catalog().await) }).await
    }

    async fn attack(&self, request: AttackRequest, seed_size: Option<u32>) -> Loaded<AttackResponse> {
        load(async {
            request.validate()?;
            let current = self.live().await?.seed_size().await;
            if let Some(size) = seed_size.filter(|size| *size != current) {
                self.on_live(move |live| async move { live.scale(size).await }).await?;
            }
            Ok(Service::attack(self, request).await?)
        })
        .await
    }

    async fn sandbox(&self) -> Loaded<Sandbox> {
        load(async {
            let live = self.live().await?;
            let catalog = live.catalog().await;
            Ok(Sandbox { catalog, writes: live.injections().iter().rev().take(WRITES_SHOWN).cloned().collect() })
        })
        .await
    }

    async fn team_page(&self, page: TeamPage, is_in_page: bool) -> Loaded<Rendered> {
        load(async {
            let html = match page {
                TeamPage::Projects => team::projects(&self.store.projects().await?, self.viewer()),
                TeamPage::Project(id) => team::dashboard(&self.store.dashboard(&id).await?, self.viewer()),
                TeamPage::Account => team::account(self.viewer()),
                TeamPage::Shares(id) => {
                    team::shares(&Service::run(self, &id, Depth::Digest).await?.run, &self.store.shares(&id).await?)
                }
            };
            Ok(Rendered::new(html, is_in_page))
        })
        .await
    }

    async fn targets(&self, kind: RunKind) -> Loaded<Vec<NamedTarget>> {
        Ok(Arc::new(Service::targets(self, kind)))
    }

    async fn runs(&self, filter: RunFilter) -> Loaded<RunList> {
        load(async {
            let mut runs = self.store.list(&filter, RUNS_A_PAGE as u32 + 1).await?;
            let has_older = runs.len() > RUNS_A_PAGE;
            runs.truncate(RUNS_A_PAGE);
            Ok(RunList { runs, has_older })
        })
        .await
    }

    async fn packs(&self) -> Loaded<Vec<PackInfo>> {
        load(async { Ok(tokio::task::spawn_blocking(|| library().list()).await??) }).await
    }

    async fn run(&self, id: String, attack: Option<usize>, is_in_page: bool) -> Loaded<RunView> {
        load(async {
            let detail = self.store.get(&id, Depth::Whole).await?.ok_or_else(Error::no_such_run)?;
            let (Some(number), Some(report @ Report { detail: Detail::Redteam(campaign), .. })) =
                (attack, &detail.report)
            else {
                return Ok(RunView::new(detail, is_in_page));
            };
            let attack = campaign
                .attacks
                .iter()
                .find(|own| own.number == number)
                .ok_or_else(|| Error::not_found("This campaign has no such probe."))?;
            let (analysis, attack) = (redteam::evidence(report, &attack.trace)?, attack.clone());
            Ok(RunView::of_attack(detail, &attack, &analysis, is_in_page))
        })
        .await
    }

    async fn compare(&self, ids: Vec<String>) -> Loaded<Comparison> {
        load(async {
            let unusable = |message: &str| Error::Refused(StatusCode::UNPROCESSABLE_ENTITY, message.into());
            let [first, second] =
                <[String; 2]>::try_from(ids).map_err(|_| unusable("Tick exactly two runs to compare."))?;
            let get = async |id: String| match self.store.tally(&id).await? {
                Some(found) => Ok(found),
                None => {
                    Service::run(self, &id, Depth::Digest).await.map_err(Error::from).and(Err(unusable(UNFINISHED)))
                }
            };
            let (mut before, mut after) = (get(first).await?, get(second).await?);
            if before.0.created_at > after.0.created_at {
                std::mem::swap(&mut before, &mut after);
            }
            let changes = compare::run(vec![before.1], vec![after.1], false).map_err(|_| unusable(UNFINISHED))?;
            Ok(Comparison::new(before.0, after.0, &changes))
        })
        .await
    }
}
