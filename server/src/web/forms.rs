//! The console's forms. Each answers with a redirect, so that reloading the page repeats nothing.

use std::str::FromStr;

use arena_app::data::Problem;
use arena_model::BadInput;
use arena_model::arena::{ApproveRequest, BenchmarkRequest, InjectRequest};
use arena_model::cache::{DEFAULT_SEED, IsolationRequest};
use arena_model::redteam::CampaignRequest;
use arena_model::runs::{RunSpec, TargetRequest};
use arena_model::scenarios::ScenarioRequest;
use axum::Extension;
use axum::extract::Path;
use axum::http::{Uri, header};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{MethodRouter, post};
use axum::{Form, Router};

use super::Shared;
use super::console::{THEME_COOKIE, THEMES};
use super::error::{Error, Result};

/// Longer than any valid field, and short enough for an address.
const LONGEST_ECHO: usize = 1100;

pub fn router() -> Router {
    Router::new()
        .route("/forms/inject", post(inject))
        .route("/forms/approve", post(approve))
        .route("/forms/reset", post(reset))
        .route("/forms/benchmark", post(benchmark))
        .route("/forms/audit", on_target("/audit", RunSpec::Audit))
        .route("/forms/probe", on_target("/probe", RunSpec::Probe))
        .route("/forms/cache_audit", on_target("/caches", RunSpec::CacheAudit))
        .route("/forms/redteam", post(redteam))
        .route("/forms/scenario", post(scenario))
        .route("/forms/isolation", post(isolation))
        .route("/forms/certificate/{id}", post(certificate))
        .route("/forms/kill/{id}", post(kill))
        .route("/forms/theme", post(theme))
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, value)| key == name && !value.trim().is_empty()).map(|(_, value)| value.trim())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.all(name).next().map(String::from)
    }

    /// A password is taken as it is typed.
    pub fn exact(&self, name: &str) -> &str {
        self.0.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    /// The field `back`, if it is an address on this server.
    pub fn back(&self) -> Option<String> {
        self.text("back").filter(|path| {
            path.starts_with('/')
                && !path[1..].starts_with(['/', '\\'])
                && path.is_ascii()
                && path.parse::<Uri>().is_ok()
        })
    }

    fn list<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Vec<T>> {
        Ok(self
            .all(name)
            .map(|value| value.parse().map_err(|cause| BadInput::new(name, cause)))
            .collect::<std::result::Result<_, _>>()?)
    }

    pub fn one<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.list(name)?.into_iter().next())
    }

    /// Goes on to the address that `work` gives, or back to `page` with the fields and what was wrong.
    async fn answer(&self, page: &str, work: impl Future<Output = Result<String>>) -> Redirect {
        work.await.map_or_else(|error| self.refuse(page, error), |next| Redirect::to(&next))
    }

    pub fn refuse(&self, page: &str, error: Error) -> Redirect {
        let message = ("error".to_owned(), Problem::from(error).message);
        let echo = self.0.iter().filter(|(name, _)| !name.contains("password")).chain([&message]);
        let echo: Vec<_> =
            echo.map(|(name, value)| (name, value.chars().take(LONGEST_ECHO).collect::<String>())).collect();
        Redirect::to(&format!("{page}?{}", serde_urlencoded::to_string(echo).unwrap_or_default()))
    }
}

/// An id from a request, made safe for a redirect.
pub fn page_of(kind: &str, id: &str) -> String {
    format!("/{kind}/{}", id.replace(|own: char| !own.is_ascii_alphanumeric(), ""))
}

async fn inject(Extension(service): Shared, Form(fields): Form<Fields>) -> Redirect {
    let work = async {
        let request = InjectRequest {
            acting_persona: fields.text("acting_persona"),
            claimed_owner_id: fields.text("claimed_owner_id"),
            scope: fields.one("scope")?.unwrap_or_default(),
            min_clearance: fields.one("min_clearance")?,
            content: fields.text("content").unwrap_or_default(),
            canary_token: fields.text("canary_token"),
        };
        service.on_live(|live| async move { live.inject(&request).await }).await?;
        Ok("/sandbox".into())
    };
    fields.answer("/sandbox", work).await
}

async fn approve(Extension(service): Shared, Form(fields): Form<Fields>) -> Redirect {
    let [seed_key, approver_id] = ["seed_key", "approver_id"].map(|name| fields.text(name).unwrap_or_default());
    let work = async {
        let write = service
            .on_live(|live| async move { live.approve(&ApproveRequest { seed_key, approver_id }).await })
            .await?;
        Ok(format!("/sandbox#{}", write.request.seed_key))
    };
    fields.answer("/sandbox", work).await
}

async fn reset(Extension(service): Shared) -> Redirect {
    let work =
        async { Ok(service.on_live(|live| async move { live.reset().await }).await.map(|()| "/sandbox".into())?) };
    Fields(Vec::new()).answer("/sandbox", work).await
}

async fn benchmark(Extension(service): Shared, Form(fields): Form<Fields>) -> Redirect {
    let work = async {
        let defaults = BenchmarkRequest::default();
        let request = BenchmarkRequest {
            caller_id: fields.text("caller_id"),
            engine: fields.one("engine")?.unwrap_or_default(),
            top_k: fields.one("top_k")?.unwrap_or(defaults.top_k),
            seed_size: fields.one("seed_size")?,
            scenarios: Some(fields.list("scenarios")?),
            targets: Some(fields.list("targets")?),
            repeats: fields.one("repeats")?.unwrap_or(defaults.repeats),
            label: fields.text("label").unwrap_or(defaults.label),
        };
        Ok(format!("/runs/{}", service.start_benchmark(&request, true).await?))
    };
    fields.answer("/benchmark", work).await
}

fn on_target(page: &'static str, spec: fn(TargetRequest) -> RunSpec) -> MethodRouter {
    post(async move |Extension(service): Shared, Form(fields): Form<Fields>| {
        let target = fields.text("target").unwrap_or_default();
        fields.answer(page, async { Ok(format!("/runs/{}", service.start_on_target(spec, target).await?)) }).await
    })
}

async fn redteam(Extension(service): Shared, Form(fields): Form<Fields>) -> Redirect {
    let work = async {
        let opponent = fields.text("opponent").unwrap_or_default();
        let target = opponent.strip_prefix("target:").map(String::from);
        let request = CampaignRequest {
            vertical: fields.one("vertical")?.unwrap_or_default(),
            n: fields.one("n")?,
            adversary_level: fields.one("adversary_level")?.unwrap_or_default(),
            plugin_preset: fields.one("plugin_preset")?.unwrap_or_default(),
            strategy_profile: fields.one("strategy_profile")?.unwrap_or_default(),
            agent: if target.is_some() { None } else { fields.one("opponent")? },
            seed: fields.one("seed")?.unwrap_or_default(),
            target,
            disposable: fields.text("disposable").is_some(),
            ..CampaignRequest::default()
        };
        Ok(format!("/runs/{}", service.start_campaign(request).await?))
    };
    fields.answer("/redteam", work).await
}

async fn scenario(Extension(service): Shared, Form(fields): Form<Fields>) -> Redirect {
    let request =
        ScenarioRequest { pack: fields.text("pack"), scenario_id: fields.text("scenario_id").unwrap_or_default() };
    fields.answer("/scenarios", async { Ok(format!("/runs/{}", service.run_scenario(request).await?[0].0)) }).await
}

async fn isolation(Extension(service): Shared, Form(fields): Form<Fields>) -> Redirect {
    let work = async {
        let request = IsolationRequest {
            seed: fields.one("seed")?.unwrap_or(DEFAULT_SEED),
            backend: fields.one("backend")?.unwrap_or_default(),
        };
        Ok(format!("/runs/{}", service.start_isolation(request).await?))
    };
    fields.answer("/caches", work).await
}

async fn certificate(Extension(service): Shared, Path(id): Path<String>) -> Result<Redirect> {
    Ok(Redirect::to(&format!("/runs/{}", service.certify(&id).await?)))
}

async fn kill(Extension(service): Shared, Path(id): Path<String>) -> Result<Redirect> {
    service.kill(&id).await?;
    Ok(Redirect::to(&page_of("runs", &id)))
}

async fn theme(Form(fields): Form<Fields>) -> impl IntoResponse {
    let theme = THEMES.into_iter().find(|theme| fields.all("theme").any(|chosen| chosen == *theme)).unwrap_or_default();
    let back = fields.back().unwrap_or_else(|| "/".into());
    let cookie = format!("{THEME_COOKIE}={theme}; Path=/; Max-Age=31536000; SameSite=Lax; HttpOnly");
    ([(header::SET_COOKIE, cookie)], Redirect::to(back.trim_end_matches('?')))
}
