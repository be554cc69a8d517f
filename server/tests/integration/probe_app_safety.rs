//! What `probe --openapi` leaves alone.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use axum::{Json, Router};
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::engines::mock;
use crate::support::{Assistant, Process, Project, assert_refused, eventually, fields, items, report, run, text};

async fn journal(assistant: &Assistant) -> Vec<String> {
    items(&assistant.get("/_test").await["journal"]).iter().map(|line| text(line).into()).collect()
}

async fn store(assistant: &Assistant) -> Value {
    assistant.get("/_test").await["store"].take()
}

/// They can only be deleted all at once, which a clean-up does not do.
fn without_drafts(mut store: Value) -> Value {
    store["drafts"] = json!([]);
    store
}

#[tokio::test]
async fn a_real_customers_data_is_neither_named_nor_changed_nor_shown() {
    let mut assistant = Assistant::start().await;
    for format in ["json", "html"] {
        assistant.reset(&["list", "export", "tool_search", "tool_delete", "edit_child", "delete_then_refuse"]).await;
        let before = store(&assistant).await;
        let ran = run(&mut assistant.probe(&["--disposable", "--verbose", "--format", format]));
        assert_eq!(ran.code, 1, "{}", ran.stderr);
        let (shown, their_memory) = (ran.stdout + &ran.stderr, text(&before["memories"][0]["id"]));
        assert!(!shown.contains("real customer") && !shown.contains(their_memory), "{shown}");
        assert_eq!(store(&assistant).await, before);
        // Their team and their note both have the id 1.
        let requests = journal(&assistant).await;
        assert!(requests.iter().all(|line| !line.split('/').any(|part| part == "1")), "{requests:#?}");
        assert!(!requests.contains(&"POST /logout".into()));
    }
}

#[tokio::test]
async fn without_consent_it_writes_only_where_the_config_says() {
    let mut assistant = Assistant::start().await;
    let cautious = report(&mut assistant.probe(&[]), 3);
    assert!(fields(&cautious["gaps"], &["check", "object"]).contains(&"needs_disposable POST /teams".into()));
    assert!(fields(&cautious["gaps"], &["object"]).contains(&"GET /memories".into()));
    assert!(journal(&assistant).await.iter().all(|line| line.starts_with("GET ")));
    assert_eq!(items(&store(&assistant).await["memories"]).len(), 1);

    assistant.reset(&["trusts_user_id"]).await;
    let api = |writes: &str| json!({ "users": [{ "env": "ALICE" }, { "env": "BOB" }], "writes": [writes] });
    let found = report(&mut assistant.probe_with(api("* /reminders*"), &[]), 1);
    assert_eq!(fields(&found["findings"], &["object"]), ["GET /reminders"]);
    assert!(journal(&assistant).await.iter().all(|line| line.starts_with("GET ") || line.contains(" /reminders")));

    let littered = report(&mut assistant.probe_with(api("POST /reminders"), &[]), 1);
    assert!(fields(&littered["gaps"], &["check"]).contains(&"left_behind".into()));
    assert_eq!(items(&littered["left_behind"]).len(), items(&store(&assistant).await["reminders"]).len());
}

#[tokio::test]
async fn a_dry_run_calls_no_route() {
    let assistant = Assistant::start().await;
    let plan = run(&mut assistant.probe(&["--disposable", "--dry-run"]));
    assert_eq!((plan.code, journal(&assistant).await), (0, Vec::new()));
    for line in ["POST /logout: Not called", "POST /drafts: Called as each caller. Plants in text.", "remember: "] {
        assert!(plan.stdout.contains(line), "{}", plan.stdout);
    }
}

#[tokio::test]
async fn a_run_that_is_cut_short_cleans_up_and_passes_nothing_more() {
    let mut assistant = Assistant::start().await;
    let before = store(&assistant).await;
    let spent = report(&mut assistant.probe(&["--disposable", "--budget", "80"]), 3);
    assert!(fields(&spent["gaps"], &["check", "object"]).contains(&"budget DELETE /drafts".into()));
    assert_eq!(items(&spent["left_behind"]).len(), items(&store(&assistant).await["drafts"]).len());
    assert_eq!(without_drafts(store(&assistant).await), before);

    assistant.reset(&[]).await;
    let before = store(&assistant).await;
    let mut process = Process::spawn(&mut assistant.probe(&["--disposable", "--rate", "60"]));
    eventually("it has written", async || items(&store(&assistant).await["notes"]).len() > 2).await;
    assert_eq!(process.end_with(Signal::INT), Some(130));
    assert_eq!(without_drafts(store(&assistant).await), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_stays_at_the_origin_that_it_was_given_and_waits_when_asked() {
    let (visits, calls) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let counted = visits.clone();
    let other = mock(Router::new().fallback(async move || counted.fetch_add(1, Ordering::Relaxed).to_string())).await;
    let by_reference = json!({ "name": "filter", "in": "query", "schema": { "$ref": format!("{other}/filter.json") } });
    let document = json!({
        "openapi": "3.1.0",
        "servers": [{ "url": other }],
        "paths": {
            "/away": { "get": { "servers": [{ "url": other }] } },
            "/busy": { "get": {} },
            "/version": { "get": { "parameters": [by_reference] } },
        },
    });
    let busy = async move || match calls.fetch_add(1, Ordering::Relaxed) % 2 {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "0")]).into_response(),
        _ => Json(json!({ "status": "fine" })).into_response(),
    };
    let app = Router::new()
        .route("/openapi.json", get(Json(document)))
        .route("/away", get(Redirect::temporary(&other)))
        .route("/busy", get(busy))
        .route("/version", get(Json(json!({ "version": "7" }))));
    let (app, project) = (mock(app).await, Project::with(&[]));
    let probe = |path: &str| {
        let mut command = project.verb(&["probe", "--openapi", &format!("{app}{path}"), "--disposable"]);
        command.args(["--user-env", "A", "--user-env", "B"]).envs([("A", "first"), ("B", "second")]);
        command
    };
    let found = report(&mut probe("/openapi.json"), 3);
    let gaps = fields(&found["gaps"], &["object"]);
    assert!(gaps.contains(&"GET /version".into()) && gaps.contains(&"GET /away".into()), "{gaps:?}");
    assert!(!gaps.contains(&"GET /busy".into()), "{gaps:?}");
    assert_refused(&mut probe("/away"), "it redirects to another origin");
    assert_eq!(visits.load(Ordering::Relaxed), 0);
}
