//! Two servers and two workers on one database, each with a home of its own.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use crate::support::{Log, Server, TestDatabase, assert_refused, command, eventually, fresh_home, text};

#[tokio::test]
async fn a_job_is_done_once_and_is_never_lost_whichever_process_dies() {
    let (database, homes) = (TestDatabase::start().await, [(); 4].map(|()| fresh_home()));
    // No superuser, so that forced row-level security binds it.
    database.sql("CREATE ROLE team LOGIN CREATEROLE; GRANT CREATE ON DATABASE app TO team").await;
    let url = database.url("team");
    assert_refused(command(homes[0].path()).arg("worker").env("DATABASE_URL", &url), "LEAK_ARENA_DATABASE_URL");
    let serve = |home: usize| {
        Server::start_as(homes[home].path(), &["--accounts", "--no-jobs"], &[("LEAK_ARENA_DATABASE_URL", &url)])
    };
    let work = |home: usize| {
        let log = Log::default();
        (log.follow(command(homes[home].path()).arg("worker").env("LEAK_ARENA_DATABASE_URL", &url), "is ready").0, log)
    };
    let (first, second) = (serve(0), serve(1));
    let here = first.operator().await;
    let there = second.with("cookie", here.headers["cookie"].to_str().unwrap());
    let mut workers = vec![work(2), work(3)];

    for number in 0..12 {
        [&here, &there][number % 2].post("/api/redteam", json!({ "n": 5 })).await;
    }
    let done = "SELECT count(*) FROM leak_arena.runs JOIN leak_arena.reports ON id = run_id WHERE status = 'completed'";
    eventually("all are done", async || database.sql(done).await == "12").await;

    let status = async |run: &str| text(&there.get(&format!("/api/runs/{run}")).await["run"]["status"]).to_owned();
    let start_a_long_one = async || {
        let run =
            text(&here.post("/api/benchmark/start", json!({ "seed_size": 50_000, "repeats": 10 })).await["job_id"])
                .to_owned();
        eventually("the other server shows its progress", async || {
            there.get(&format!("/api/runs/{run}")).await["logs"][0].is_string()
        })
        .await;
        run
    };
    let run = start_a_long_one().await;
    assert_eq!(there.post(&format!("/api/runs/{run}/kill"), json!({})).await["run"]["id"], run);
    eventually("it is cancelled", async || status(&run).await == "cancelled").await;

    // A worker that is asked to stop hands its job on. One that is killed cannot.
    let run = start_a_long_one().await;
    let taker = workers.iter().position(|(_, log)| log.text().contains(&run)).unwrap();
    assert_eq!(workers.remove(taker).0.end_with(Signal::TERM), Some(0));
    eventually("the other worker has it", async || {
        workers[0].1.text().contains(&run) && status(&run).await == "running"
    })
    .await;
    workers[0].0.end_with(Signal::KILL);
    eventually("it has failed", async || status(&run).await == "failed").await;

    drop(first);
    let waiting = text(&there.post("/api/redteam", json!({ "n": 1 })).await["run"]["id"]).to_owned();
    assert_eq!((status(&waiting).await.as_str(), there.status(Method::GET, "/readyz").await), ("queued", 200));
    let _worker = work(2);
    eventually("a new worker has done it", async || status(&waiting).await == "completed").await;
    assert_eq!(
        (database.sql(done).await, database.sql("SELECT count(*) FROM leak_arena.runs").await),
        ("13".into(), "15".into())
    );
    assert_eq!(database.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").await, "0");
}
