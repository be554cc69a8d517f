use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    Process, Project, TestDatabase, assert_refused, command, eventually, fields, free_port, report, shared_home,
};

const PROOF: &str = include_str!("../../../docs/proofs/isolation-bench-result.json");

/// Without what changes from one run to the next.
fn steady(mut result: Value) -> Value {
    let of_the_run = ["/generated_at", "/git_commit", "/about/time", "/about/commit"];
    for field in of_the_run.into_iter().chain(["/backend", "/workload/decisions_per_second", "/erasure/system"]) {
        result.pointer_mut(field).unwrap().take();
    }
    result
}

fn assert_as_published(result: Value) {
    assert_eq!(
        steady(result),
        steady(serde_json::from_str(PROOF).unwrap()),
        "docs/proofs/isolation-bench-result.json is out of date"
    );
}

#[test]
fn the_gate_holds_where_the_baseline_leaks() {
    let project = Project::with(&[]);
    let result = report(&mut project.verb(&["isolation-bench", "--out", "result.json"]), 0);
    assert_eq!(result, serde_json::from_str::<Value>(&project.read("result.json")).unwrap());
    assert_eq!(
        fields(&json!([result]), &["corpus_size", "passed_cases", "baseline_failed_cases", "valid"]),
        ["14 14 3 true"]
    );
    assert_ne!(report(&mut project.verb(&["isolation-bench", "--seed", "7"]), 0)["cases"], result["cases"]);
    assert_as_published(result);
    assert_refused(&mut project.verb(&["isolation-bench", "--backend", "disk"]), "must be memory, postgres");
}

#[tokio::test]
async fn a_real_redis_gives_the_same_result_and_keeps_only_its_own_keys() {
    let (project, port) = (Project::with(&[]), free_port().to_string());
    let mut redis = Command::new(std::env::var_os("REDIS").unwrap_or_else(|| "redis-server".into()));
    let _server =
        Process::spawn(redis.args(["--port", &port, "--bind", "127.0.0.1", "--save", ""]).current_dir(&project.0));
    let url = format!("redis://127.0.0.1:{port}");
    let client = redis::Client::open(url.as_str()).unwrap();
    eventually("Redis listens", async || client.get_connection().is_ok()).await;
    let mut connection = client.get_connection().unwrap();
    redis::cmd("SET").arg("case-0").arg("theirs").exec(&mut connection).unwrap();
    assert_as_published(report(&mut project.verb(&["isolation-bench", "--backend", &url]), 0));
    assert_eq!(redis::cmd("KEYS").arg("*").query::<Vec<String>>(&mut connection).unwrap(), ["case-0"]);
    let closed = format!("redis://127.0.0.1:{}", free_port());
    assert_eq!(crate::support::run(&mut project.verb(&["isolation-bench", "--backend", &closed])).code, 3);
}

#[tokio::test]
async fn so_does_postgresql() {
    let database = TestDatabase::start().await;
    assert_as_published(report(
        command(shared_home()).args(["isolation-bench", "--backend", &database.dsn("postgres")]),
        0,
    ));
    assert_eq!(database.sql("SELECT count(*) FROM pg_stat_user_tables").await, "0");
    let embedded =
        report(command(shared_home()).args(["isolation-bench", "--backend", "postgres", "--operations", "100"]), 0);
    assert_eq!(embedded["backend"], "postgresql");
}
