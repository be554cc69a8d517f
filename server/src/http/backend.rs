//! What the console's pages load.

use std::sync::Arc;

use arena_app::data::{Backend, Changes, Comparison, Loaded, Rendered, RunList, RunView, Sandbox, TeamPage};
use arena_app::team;
use arena_model::arena::{self, AttackRequest, AttackResponse, Catalog};
use arena_model::redteam::CampaignComparison;
use arena_model::runs::{NamedTarget, RunFilter, RunKind, RunReport};
use arena_model::scenarios::PackInfo;
use arena_store::Depth;
use axum::http::StatusCode;

use super::error::{Error, Result};
use crate::environment::library;
use crate::service::Service;

const RUNS_A_PAGE: usize = 50;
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
            let (Some(number), Some(RunReport::Redteam(campaign))) = (attack, &detail.report) else {
                return Ok(RunView::new(detail, is_in_page));
            };
            let attack = campaign
                .attacks
                .iter()
                .find(|own| own.number == number)
                .ok_or_else(|| Error::not_found("This campaign has no such probe."))?;
            let (analysis, attack) = (arena_redteam::evidence(&attack.trace)?, attack.clone());
            Ok(RunView::of_attack(detail, &attack, &analysis, is_in_page))
        })
        .await
    }

    async fn compare(&self, ids: Vec<String>) -> Loaded<Comparison> {
        load(async {
            let unusable = |message: &str| Error::Refused(StatusCode::UNPROCESSABLE_ENTITY, message.into());
            let [first, second] =
                <[String; 2]>::try_from(ids).map_err(|_| unusable("Tick exactly two runs to compare."))?;
            let get = async |id: String| self.store.get(&id, Depth::Digest).await?.ok_or_else(Error::no_such_run);
            let (mut before, mut after) = (get(first).await?, get(second).await?);
            if before.run.created_at > after.run.created_at {
                std::mem::swap(&mut before, &mut after);
            }
            let changes = match (&before.report, &after.report) {
                (Some(RunReport::Arena(old)), Some(RunReport::Arena(new))) => Changes::Arena {
                    settings: [old.settings_line(), new.settings_line()],
                    differences: arena::compare(old, new),
                },
                (Some(RunReport::Redteam(old)), Some(RunReport::Redteam(new))) => {
                    Changes::of(&CampaignComparison::new(old, new).outline())
                }
                _ => return Err(unusable("Only two completed arena benchmarks, or two campaigns, can be compared.")),
            };
            Ok(Comparison { before: before.run, after: after.run, changes })
        })
        .await
    }
}
