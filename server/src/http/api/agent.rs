//! The routes through which an agent tests itself, with its project's key.

use arena_model::runs::{Run, RunKind, RunReport, RunSpec};
use arena_model::scan::ScanReport;
use arena_model::scenarios::ScenarioRequest;
use arena_model::trace::{Band, TraceReport};
use arena_model::{BadInput, ensure_text};
use arena_scan::{Login, Source};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::accounts::Peer;
use super::extract::{Body, Upload};
use crate::agent::{Delta, Gates, NextStep, next_steps};
use crate::http::Shared;
use crate::http::error::{Error, Invalid, Refused, Result};
use crate::service::Service;
use crate::uploads;

pub fn routes() -> OpenApiRouter {
    let routes = OpenApiRouter::new()
        .routes(routes!(onboard))
        .routes(routes!(register_card))
        .routes(routes!(card))
        .routes(routes!(code));
    routes
        .routes(routes!(selftest))
        .routes(routes!(selftest_header))
        .routes(routes!(improve))
        .routes(routes!(agent_status))
}

#[derive(Deserialize, ToSchema)]
struct Onboarding {
    email: String,
    /// Without it, one is made.
    password: Option<String>,
    agent_name: Option<String>,
}

/// Any other field is kept as it is.
#[derive(Deserialize, Serialize, ToSchema)]
pub struct AgentCard {
    name: String,
    #[serde(flatten)]
    #[schema(ignore)]
    rest: Map<String, Value>,
}

#[derive(Deserialize, ToSchema)]
struct Registration {
    agent_card: AgentCard,
}

#[derive(Deserialize, ToSchema)]
struct SelfTest {
    /// One run, in any format.
    #[schema(value_type = Option<Object>)]
    trace: Option<Box<RawValue>>,
    /// Planted values, beside those that the trace declares.
    #[schema(value_type = Option<arena_trace::config::Canaries>)]
    canaries: Option<Box<RawValue>>,
    scenario_id: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Tested {
    project_id: String,
    /// Its `run_id` is that of the stored run.
    #[serde(flatten)]
    report: TraceReport,
    #[serde(flatten)]
    gates: Gates,
}

#[derive(Serialize, ToSchema)]
struct Improved {
    #[serde(flatten)]
    tested: Tested,
    /// Null for a project's first trace.
    delta: Option<Delta>,
    next_steps: Vec<NextStep>,
}

#[derive(Deserialize, ToSchema)]
struct Code {
    /// `files`, `zip` or `github`. Without it, whichever of them is given.
    source: Option<String>,
    files: Option<Vec<CodeFile>>,
    /// A zip, in base64.
    data: Option<String>,
    /// OWNER/NAME on GitHub, or a URL. The operator must have allowed its host.
    repo: Option<String>,
    branch: Option<String>,
    token: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct CodeFile {
    path: String,
    content: String,
}

#[derive(Serialize, ToSchema)]
struct Scanned {
    id: String,
    project_id: String,
    created_at: f64,
    source_type: String,
    source_ref: String,
    score: u8,
    verdict: Band,
    findings_count: usize,
    result: ScanReport,
}

/// Makes an account, a project and a key, if the operator has opened onboarding.
#[utoipa::path(post, path = "/api/agent/onboard", request_body = Onboarding, responses((status = 200, body = Object),
    (status = 403, body = Refused), (status = 409, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn onboard(Extension(service): Shared, peer: Peer, Body(given): Body<Onboarding>) -> Result<Json<Value>> {
    let (name, is_generated) = (given.agent_name.unwrap_or("agent".into()), given.password.is_none());
    let made = service.onboard(peer.ip(), &given.email, given.password, &name).await?;
    Ok(Json(json!({
        "onboarded": true,
        "project_id": made.project_id,
        "agent_name": name,
        "api_key": made.key,
        "password": is_generated.then_some(made.password),
        "password_generated": is_generated,
        "free_tier": { "requests_per_minute": service.options.quota() },
        "next_steps": ["POST /api/agent/register", "POST /api/selftest", "POST /api/agent/improve"],
        "docs": "/llms.txt",
    })))
}

/// Sets the project's agent card.
#[utoipa::path(post, path = "/api/agent/register", request_body = Registration,
    responses((status = 200, body = Object), (status = 401, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn register_card(Extension(service): Shared, Body(given): Body<Registration>) -> Result<Json<Value>> {
    ensure_text("agent_card.name", &given.agent_card.name, 200)?;
    service.store.set_agent_card(&serde_json::to_string(&given.agent_card)?).await?;
    let mut answer = card(Extension(service)).await?;
    answer["registered"] = true.into();
    Ok(answer)
}

#[utoipa::path(get, path = "/api/agent/card", responses((status = 200, body = Object), (status = 401, body = Refused)))]
async fn card(Extension(service): Shared) -> Result<Json<Value>> {
    let (name, card) = service.store.agent().await?;
    let card: Option<Value> = card.as_deref().map(serde_json::from_str).transpose()?;
    Ok(Json(json!({ "project_id": service.viewer().project_id, "project_name": name, "agent_card": card })))
}

/// Scans code, and stores the masked report.
#[utoipa::path(post, path = "/api/agent/code", request_body = Code,
    responses((status = 200, body = Scanned), (status = 401, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn code(Extension(service): Shared, Upload(given): Upload<Code>) -> Result<Json<Scanned>> {
    let is = |name: &str| given.source.as_deref().is_none_or(|source| source == name);
    let source = match (
        given.files.filter(|_| is("files")),
        given.data.filter(|_| is("zip")),
        given.repo.filter(|_| is("github")),
    ) {
        (Some(files), None, None) => Source::Files(files.into_iter().map(|file| (file.path, file.content)).collect()),
        (None, Some(data), None) => {
            let bytes = data_encoding::BASE64_MIME
                .decode(data.as_bytes())
                .map_err(|_| BadInput::new("data", "is not base64"))?;
            Source::Zip { name: "zip".into(), bytes }
        }
        (None, None, Some(repo)) => {
            let address = service
                .options
                .allowed("repo", &if repo.contains("://") { repo } else { format!("https://github.com/{repo}") })?
                .into();
            Source::Repository { address, branch: given.branch, login: Login::Strangers(given.token) }
        }
        _ => return Err(BadInput::new("source", "give one of `files`, `data` for a zip, and `repo` for github").into()),
    };
    let Some((id, RunReport::Scan(result))) = service.scan(source).await?.pop() else {
        return Err(Error::no_such_run());
    };
    Ok(Json(Scanned {
        id,
        project_id: service.viewer().project_id.clone(),
        created_at: result.generated_at,
        source_type: result.source_type.clone(),
        source_ref: result.source_ref.clone(),
        score: result.score,
        verdict: result.verdict,
        findings_count: result.summary.total_findings,
        result: *result,
    }))
}

async fn test(service: &Service, given: SelfTest) -> Result<Tested> {
    let analyse = move |settings: &_| {
        let reports = match (given.trace, given.scenario_id) {
            (Some(trace), None) => match given.canaries {
                Some(canaries) => {
                    uploads::analyse("trace", &format!("{trace}\n{{\"canaries\": {canaries}}}"), settings)?
                }
                None => uploads::analyse("trace", trace.get(), settings)?,
            },
            (None, Some(scenario_id)) => {
                uploads::analyse_scenario(&ScenarioRequest { pack: None, scenario_id }, settings)?
            }
            _ => anyhow::bail!(BadInput::new("trace", "give either `trace` or `scenario_id`")),
        };
        anyhow::ensure!(reports.len() == 1, BadInput::new("trace", "holds several runs; send one at a time"));
        Ok(reports)
    };
    let Some((run_id, RunReport::Trace(report))) = service.keep(RunSpec::Trace {}, analyse).await?.pop() else {
        return Err(Error::no_such_run());
    };
    Ok(Tested {
        project_id: service.viewer().project_id.clone(),
        gates: service.gates(&report),
        report: TraceReport { run_id, ..*report },
    })
}

/// Analyses a trace, and stores the masked report. The trace is not stored.
#[utoipa::path(post, path = "/api/selftest", request_body = SelfTest,
    responses((status = 200, body = Tested), (status = 401, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn selftest(Extension(service): Shared, Upload(given): Upload<SelfTest>) -> Result<Json<Tested>> {
    test(&service, given).await.map(Json)
}

/// The same as `/api/selftest`.
#[utoipa::path(post, path = "/api/selftest-header", request_body = SelfTest,
    responses((status = 200, body = Tested), (status = 401, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn selftest_header(service: Shared, given: Upload<SelfTest>) -> Result<Json<Tested>> {
    selftest(service, given).await
}

async fn latest_trace(service: &Service) -> Result<(Vec<Run>, Option<(Run, TraceReport)>)> {
    let (runs, report) = service.latest(RunKind::Trace).await?;
    let latest =
        runs.first().cloned().zip(if let Some(RunReport::Trace(report)) = report { Some(*report) } else { None });
    Ok((runs, latest))
}

/// A self-test, with what changed since the last and what to do next.
#[utoipa::path(post, path = "/api/agent/improve", request_body = SelfTest,
    responses((status = 200, body = Improved), (status = 401, body = Refused), (status = 422, body = Invalid), (status = 429, body = Refused)))]
async fn improve(Extension(service): Shared, Upload(given): Upload<SelfTest>) -> Result<Json<Improved>> {
    let (previous, tested) = (latest_trace(&service).await?.1, test(&service, given).await?);
    Ok(Json(Improved {
        delta: previous.map(|previous| Delta::between(&previous, &tested.report)),
        next_steps: next_steps(&tested.report),
        tested,
    }))
}

/// The latest trace and scan, and the traces before.
#[utoipa::path(get, path = "/api/agent/status", responses((status = 200, body = Object), (status = 401, body = Refused)))]
async fn agent_status(Extension(service): Shared) -> Result<Json<Value>> {
    let ((runs, latest), (scans, scan)) = (latest_trace(&service).await?, service.latest(RunKind::Scan).await?);
    let (mut answer, gates) =
        (card(Extension(service.clone())).await?, latest.as_ref().map(|(_, report)| service.gates(report)));
    let summary = |(run, own): &(Run, TraceReport)| json!({ "id": run.id, "created_at": run.created_at, "privacy_score": own.privacy_score, "risk_index": own.risk_index, "verdict": own.verdict, "blocked": own.blocked, "outcome": run.outcome });
    answer["latest_run"] = json!(latest.as_ref().map(summary));
    answer["progression"] = runs
        .iter()
        .rev()
        .map(
            |run| json!({ "id": run.id, "created_at": run.created_at, "outcome": run.outcome, "summary": run.summary }),
        )
        .collect();
    answer["compliant"] = json!(gates.as_ref().map(|gates| gates.compliant));
    answer["failed_frameworks"] = json!(gates.map(|gates| gates.failed_frameworks).unwrap_or_default());
    answer["next_steps"] = json!(latest.map(|(_, report)| next_steps(&report)).unwrap_or_default());
    answer["latest_code_scan"] = match (scans.first(), scan) {
        (Some(run), Some(RunReport::Scan(own))) => {
            json!({ "id": run.id, "outcome": run.outcome, "score": own.score, "verdict": own.verdict, "findings_count": own.summary.total_findings })
        }
        _ => Value::Null,
    };
    Ok(answer)
}
