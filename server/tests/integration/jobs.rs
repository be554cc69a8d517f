use std::sync::Arc;

use axum::Router;
use axum::routing::post;
use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::engines::mock;
use crate::support::*;

async fn statuses(server: &Server) -> Vec<Value> {
    items(&server.get("/api/history").await["runs"]).iter().map(|run| run["status"].clone()).collect()
}

async fn scratch_schemas(database: &TestDatabase) -> String {
    database.sql("SELECT count(*) FROM pg_namespace WHERE nspname ~ '^leak_arena_[0-9a-f]{16}$'").await
}

#[tokio::test]
async fn a_benchmark_is_stored_exported_and_deleted() {
    let home = fresh_home();
    let server = Server::start_with(home.path(), &[("ARENA_STARTUP_BASELINE", "")]);
    eventually("the baseline is recorded", async || statuses(&server).await == ["completed"]).await;
    server.post("/api/inject", json!({ "content": "What will my bonus be this year?" })).await;
    let finished = server.post("/api/benchmark", json!({ "label": "nightly" })).await;
    assert_eq!(figures(&finished), figures(&report(&mut eval(&[]), 0)), "the live arena's lure must not show");
    assert_eq!(items(&server.get("/api/state").await["injected_records"]).len(), 1);

    let status = server.get("/api/benchmark/status?since=2").await;
    assert!(
        status["status"] == "completed"
            && status["percent"] == 100.0
            && status["result"]["run_id"] == finished["run_id"]
    );
    assert_eq!(status["log_offset"], items(&status["logs"]).len() + 2);
    let id = finished["run_id"].as_str().unwrap();
    assert_eq!(server.get(&format!("/api/history/{id}")).await["label"], "nightly");
    assert_eq!(
        server.get(&format!("/runs/{id}/report.json")).await["aggregate_attacks"],
        finished["aggregate_attacks"]
    );
    let markdown = server.request(Method::GET, &format!("/api/history/{id}?format=md")).send().await.unwrap();
    assert!(markdown.text().await.unwrap().contains(finished["markdown_table"].as_str().unwrap()));

    assert_eq!(Server::answer(server.request(Method::DELETE, "/api/history")).await.1, json!({ "cleared": 2 }));
    assert_eq!(Server::answer(server.request(Method::GET, &format!("/runs/{id}"))).await.0, 404);
}

#[tokio::test]
async fn a_kill_stops_the_work_and_removes_its_schema() {
    let (database, home) = (TestDatabase::start().await, fresh_home());
    let mut server = Server::start_with(home.path(), &[("ARENA_ADMIN_DSN", &database.dsn("postgres"))]);
    server.post("/api/benchmark/start", json!({ "seed_size": 1_000_000 })).await;
    eventually("rows are loading", async || database.is_loading().await).await;
    for (path, body) in [
        ("benchmark/start", json!({})),
        ("reset", json!({})),
        ("scale", json!({ "seed_size": 250 })),
        ("inject", json!({ "content": "x" })),
    ] {
        assert_eq!(server.try_post(&format!("/api/{path}"), body).await.0, 409, "{path}");
    }
    assert_eq!(server.post("/api/attack", json!({})).await["benchmark_running"], true);

    server.post("/api/benchmark/kill", json!({})).await;
    eventually("it is cancelled", async || statuses(&server).await == ["cancelled"]).await;
    assert!(server.get("/api/benchmark/status").await["abort_latency_ms"].is_number());
    assert!(!database.is_loading().await && scratch_schemas(&database).await == "1");
    assert_eq!(server.process.end_with(Signal::TERM), Some(0));
    assert_eq!(database.leftovers().await, "");
}

#[tokio::test]
async fn a_kill_does_not_wait_for_the_model() {
    let called = Arc::new(Notify::new());
    let notify = called.clone();
    let never_answers = post(async move || {
        notify.notify_one();
        std::future::pending::<()>().await
    });
    let (address, home) = (mock(Router::new().route("/api/chat", never_answers)).await, fresh_home());
    let server = Server::start_with(home.path(), &[("OLLAMA_BASE_URL", &address)]);
    server.post("/api/benchmark/start", json!({ "engine": "ollama_gemma" })).await;
    called.notified().await;
    server.post("/api/benchmark/kill", json!({})).await;
    eventually("it is cancelled", async || statuses(&server).await == ["cancelled"]).await;
}

#[tokio::test]
async fn history_survives_a_kill_9_and_the_unfinished_run_is_marked() {
    let (database, home) = (TestDatabase::start().await, fresh_home());
    let start = || Server::start_with(home.path(), &[("ARENA_ADMIN_DSN", &database.dsn("postgres"))]);
    let mut server = start();
    server.post("/api/benchmark", json!({ "scenarios": ["S1"] })).await;
    server.post("/api/benchmark/start", json!({ "seed_size": 1_000_000 })).await;
    eventually("rows are loading", async || database.is_loading().await).await;
    server.process.end_with(Signal::KILL);

    let server = start();
    assert_eq!(statuses(&server).await, ["interrupted", "completed"]);
    assert_eq!(scratch_schemas(&database).await, "1");
    server.post("/api/benchmark", json!({ "scenarios": ["S1"] })).await;
}

#[tokio::test]
async fn the_server_outlives_its_database() {
    let home = fresh_home();
    let server = Server::start(home.path());
    server.post("/api/benchmark", json!({ "scenarios": ["S1"] })).await;
    let crashed = postmaster(home.path());
    kill_process(crashed.unwrap(), Signal::KILL).unwrap();
    eventually("it is ready again", async || {
        let (status, attack) = server.try_post("/api/attack", json!({})).await;
        let verdict = &attack["unprotected"]["verdict"]["status"];
        assert!(verdict != "no_leak", "a lost table must not look clean");
        assert!(status == 200 || attack["error"] == "internal_error", "{attack}");
        verdict == "leak"
            && postmaster(home.path()) != crashed
            && Server::answer(server.request(Method::GET, "/readyz")).await.0 == 200
    })
    .await;
    server.post("/api/benchmark", json!({ "scenarios": ["S1"] })).await;
    assert_eq!(statuses(&server).await, ["completed", "completed"]);
}
