//! What commit 64e797b stored must keep opening. Its binary wrote the files in `tests/format_1`: never edit them.

use arena_model::Progress;
use arena_model::runs::RunProgress;
use arena_postgres::{Cluster, Home, connect};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::Executor;

use crate::support::{Project, Server, fields, fresh_home, report, run, token};

/// Each kind, and the outcome that it was made with.
const KINDS: [(&str, &str); 9] = [
    ("arena", "pass"),
    ("audit", "fail"),
    ("trace", "fail"),
    ("scan", "pass"),
    ("probe", "pass"),
    ("isolation", "pass"),
    ("cache_audit", "incomplete"),
    ("certificate", "pass"),
    ("redteam", "fail"),
];

fn stored(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/format_1/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn stored_report(kind: &str) -> Value {
    serde_json::from_str(&stored(&format!("{kind}.json"))).unwrap()
}

/// `read` may have more keys, and must have each of these with the same value.
#[track_caller]
fn assert_whole(written: &Value, read: &Value, path: &str) {
    match (written, read) {
        (Value::Object(written), Value::Object(read)) => {
            for (key, value) in written {
                assert_whole(value, read.get(key).unwrap_or_else(|| panic!("{path}.{key} is lost")), key);
            }
        }
        (Value::Array(written), Value::Array(read)) if written.len() == read.len() => {
            written.iter().zip(read).for_each(|(written, read)| assert_whole(written, read, path));
        }
        _ => assert_eq!(written, read, "{path}"),
    }
}

/// The tables as migrations 0001 and 0002 leave them, with a run of each kind, a key and a link to the audit.
async fn fill(cluster: &Cluster, key: &str, link: &str) {
    let mut database = connect(&cluster.endpoint().admin).await.unwrap();
    database.execute("CREATE SCHEMA leak_arena; SET search_path = leak_arena").await.unwrap();
    sqlx::migrate!("../sql/migrations").run_to(2, &mut database).await.unwrap();
    let insert = "WITH run AS (
          INSERT INTO runs (id, kind, label, spec, status, outcome, progress, exclusive, runner, finished_at, faults)
          VALUES (rpad($1, 32, '0'), $1, $1, $2::text::json, 'completed', $3, $4::text::json, false, 0, now(), '{x}')
          RETURNING id)
        INSERT INTO reports SELECT id, '', $5 FROM run";
    for (kind, outcome) in KINDS {
        let (spec, body) = (json!({ "pushed": { "kind": kind } }), json!({ kind: stored_report(kind) }));
        let query = sqlx::query(insert).bind(kind).bind(spec.to_string()).bind(outcome);
        query
            .bind(json!(RunProgress::default()).to_string())
            .bind(body.to_string())
            .execute(&mut database)
            .await
            .unwrap();
    }
    let access = "WITH link AS (INSERT INTO shares (id, hash, run_id) VALUES ('l', sha256($2), rpad('audit', 32, '0')))
        INSERT INTO api_keys (id, hash, account_id, project_id, name, start)
        VALUES ('k', sha256($1), 'local', 'local', '', '')";
    sqlx::query(access).bind(key.as_bytes()).bind(link.as_bytes()).execute(&mut database).await.unwrap();
}

#[tokio::test]
async fn a_database_opens_with_its_key_its_link_and_every_field() {
    let (home, key, link) = (fresh_home(), token("ak_", 32), token("", 32));
    let cluster = Cluster::join(&Home::at(&home).unwrap(), &Progress::silent()).await.unwrap();
    fill(&cluster, &key, &link).await;
    let server = Server::start(home.path());
    for (kind, outcome) in KINDS {
        let id = format!("{kind:0<32}");
        let detail = server.with("x-agentleak-key", &key).get(&format!("/api/runs/{id}")).await;
        assert_whole(&stored_report(kind), &detail["report"][kind], kind);
        assert!(kind == "certificate" || detail["report"][kind]["outcome"] == outcome, "{kind}");
        for file in ["", "/report.json", "/report.md", "/report.html", "/report.xml", "/report.sarif"] {
            assert_eq!(server.status(Method::GET, &format!("/runs/{id}{file}")).await, 200, "{kind}{file}");
        }
    }
    assert_whole(&stored_report("audit"), &server.get(&format!("/s/{link}/report.json")).await, "audit");
    let targets = async || fields(&server.get("/api/projects/local").await["surfaces"], &["target", "outcome"]);
    let cache = "http://127.0.0.1:8123/v1/chat/completions incomplete";
    assert_eq!(targets().await, ["schema.sql fail", "desk fail", cache, "src pass", "python3 service.py pass"]);

    // A new run of a target takes the place of the old.
    let project = Project::with(&[("src/a.py", &format!("key = '{}'", token("ghp_", 36)))]);
    run(project.verb(&["scan", "src", "--push", &server.address]).env("LEAK_ARENA_KEY", &key));
    assert_eq!(targets().await, ["schema.sql fail", "desk fail", "src fail", cache, "python3 service.py pass"]);
    let pushed =
        server.with("x-agentleak-key", &key).post("/api/push", json!({ "probe": stored_report("probe") })).await;
    assert_eq!(server.get(&format!("/api/runs/{}", pushed["id"].as_str().unwrap())).await["run"]["outcome"], "pass");
}

#[test]
fn its_report_files_and_baselines_are_still_read() {
    let project = Project::with(&[("schema.sql", &stored("schema.sql")), ("src/a.py", "print(user.ssn)\n")]);
    for (kind, _) in KINDS {
        project.write("booking.json", stored(&format!("{kind}.json")));
        let ran = run(&mut project.verb(&["report", "-i", "booking.json", "-o", "out", "-f", "json,table,sarif"]));
        assert_eq!(ran.code, 0, "{}", ran.stderr);
        assert_whole(&stored_report(kind), &serde_json::from_str(&project.read("out/booking.json")).unwrap(), kind);
    }
    let audit = ["audit", "--sql", "schema.sql", "--role", "app"];
    project.write("before.json", stored("audit.json"));
    project.write("after.json", report(&mut project.verb_with_home(&audit), 1).to_string());
    let compared = report(&mut project.verb(&["compare", "before.json", "after.json"]), 0);
    assert_eq!(fields(&compared["remaining"], &["check", "object"]), ["rls_missing public.files"]);

    for (verb, name) in [(&audit[..], "audit.baseline"), (&["scan", "src", "--fail-under", "100"], "scan.baseline")] {
        project.write(name, stored(name));
        report(project.verb_with_home(verb).args(["--baseline", name, "--write-baseline", name]), 0);
    }
    let key = stored_report("certificate")["public_key"].as_str().unwrap().to_owned();
    project.write("certificate.json", stored("certificate.json"));
    assert_eq!(run(&mut project.verb(&["verify", "certificate.json", "--public-key", &key])).code, 0);
}
