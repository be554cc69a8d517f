//! What is new and what is fixed between two runs. `compare` and the dashboard must agree on each case.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::engines::mock;
use crate::probe::SERVICE;
use crate::support::{
    OWN_TENANT, Project, Server, fields, fresh_home, items, logging, report, run, schema, table, token,
};

const LISTS: [&str; 6] = ["new", "fixed", "remaining", "accepted", "not_checked_again", "not_checked_before"];
const AUDIT: [&str; 5] = ["audit", "--sql", "schema.sql", "--role", "app"];

struct Team {
    server: Server,
    key: String,
    project: Project,
    _home: TempDir,
}

/// The lists that are not empty, each with its length.
fn counted(changes: &Value) -> String {
    let lists = LISTS.iter().map(|list| (items(&changes[list]).len(), list)).filter(|(length, _)| *length > 0);
    lists.map(|(length, list)| format!("{length} {list}")).collect::<Vec<_>>().join(", ")
}

impl Team {
    async fn new() -> Self {
        let home = fresh_home();
        let server = Server::start(home.path());
        Self { key: server.new_key().await, server, project: Project::with(&[]), _home: home }
    }

    /// Runs a verb, pushes its report, and keeps that beside the one before.
    #[track_caller]
    fn push(&self, verb: &[&str], code: i32) {
        let mut command = self.project.verb_with_home(verb);
        let made = report(command.args(["--push", &self.server.address]).env("LEAK_ARENA_KEY", &self.key), code);
        std::fs::rename(self.project.path("out/after.json"), self.project.path("out/before.json")).ok();
        self.project.write("out/after.json", made.to_string());
    }

    async fn surfaces(&self) -> Value {
        self.server.get("/api/projects/local").await["surfaces"].clone()
    }

    fn compared(&self, code: i32) -> Value {
        report(&mut self.project.verb(&["compare", "out/before.json", "out/after.json", "--fail-on-regression"]), code)
    }

    /// `code` is that of `compare --fail-on-regression`.
    async fn assert_changes(&self, expected: &str, code: i32) {
        let surfaces = self.surfaces().await;
        assert_eq!(counted(&self.compared(code)), expected, "compare");
        assert_eq!((items(&surfaces).len(), counted(&surfaces[0]).as_str()), (1, expected), "{surfaces:#}");
        let page = self.server.request(reqwest::Method::GET, "/projects/local").send().await.unwrap();
        let page = page.text().await.unwrap();
        for change in expected.split(", ").filter(|change| !change.ends_with("remaining")) {
            assert!(page.contains(&change.replace('_', " ")), "the page lacks {change}");
        }
        assert_eq!(page.contains(" fixed<"), expected.contains("fixed"));
    }
}

#[tokio::test]
async fn a_table_is_fixed_only_when_it_is_checked_again_and_holds() {
    let team = Team::new().await;
    let audit = |tables: &[String], flags: &[&str], code| {
        team.project.write("schema.sql", schema(tables));
        team.push(&[&AUDIT, flags].concat(), code);
    };
    let (files, drafts) = (table("files", None), table("drafts", None));
    audit(std::slice::from_ref(&files), &[], 1);
    audit(&[drafts.clone(), files.clone()], &[], 1);
    team.assert_changes("1 new, 1 remaining", 1).await;

    audit(&[drafts.replace("body text", "body no_such_type"), files.clone()], &[], 1);
    team.assert_changes("1 remaining, 1 not_checked_again", 3).await;

    audit(std::slice::from_ref(&files), &["--write-baseline", "known.txt"], 1);
    audit(&[files], &["--baseline", "known.txt"], 0);
    team.assert_changes("1 accepted", 0).await;

    audit(&[table("files", None)], &[], 1);
    audit(&[table("files", Some(OWN_TENANT))], &[], 0);
    team.assert_changes("1 fixed", 0).await;
}

#[tokio::test]
async fn a_target_that_passes_neither_fixes_nor_hides_another() {
    let team = Team::new().await;
    for (fault, code) in [("cross_user", 1), ("none", 0)] {
        let bridge = format!("python3 '{SERVICE}' {fault}");
        team.push(&["probe", "--disposable", "--settle", "0.3", "--command", &bridge], code);
    }
    let compared = team.compared(3);
    assert_eq!((&compared["direction"], &compared["fixed"]), (&json!("not_comparable"), &json!([])));
    assert_eq!(fields(&team.surfaces().await, &["outcome", "fixed"]), ["fail []", "pass []"]);

    for (folder, code, exit) in
        [("billing", format!("key = '{}'", token("ghp_", 36)), 1), ("search", "x = 1".into(), 0)]
    {
        team.project.write(&format!("{folder}/app.py"), code);
        let mut scan =
            team.project.verb(&["scan", ".", "--push", &team.server.address, "-o", &format!("../{folder}.json")]);
        assert_eq!(run(scan.current_dir(team.project.path(folder)).env("LEAK_ARENA_KEY", &team.key)).code, exit);
    }
    let compare = |flags: &[&str]| {
        counted(&report(team.project.verb(&["compare", "billing.json", "search.json"]).args(flags), 0))
    };
    assert_eq!([compare(&[]), compare(&["--same-target"])], ["1 not_checked_again", "1 fixed"]);
    let surfaces = fields(&team.surfaces().await, &["target", "outcome", "fixed"]);
    assert!(
        ["billing fail []", "search pass []"].iter().all(|row| surfaces.contains(&row.to_string())),
        "{surfaces:?}"
    );
}

#[tokio::test]
async fn a_folder_of_traces_is_one_run() {
    let team = Team::new().await;
    let analyse = |said: [&str; 3], code| {
        for (name, said) in ["a", "b", "c"].into_iter().zip(said) {
            team.project.write(&format!("traces/{name}.json"), logging(&token("run-", 8), said)["trace"].to_string());
        }
        team.push(&["run", "traces"], code);
    };
    let (leak, clean) = ("ssn 412-68-3057", "Hello.");
    analyse([leak, clean, clean], 1);
    analyse([leak, leak, clean], 1);
    team.assert_changes("1 new, 1 remaining", 1).await;
    analyse([clean, leak, clean], 1);
    team.assert_changes("1 fixed, 1 remaining", 0).await;
    assert_eq!(fields(&team.surfaces().await, &["outcome", "reports"]), ["fail 3"]);

    std::fs::remove_file(team.project.path("traces/b.json")).unwrap();
    team.push(&["run", "traces"], 0);
    team.assert_changes("1 not_checked_again", 3).await;
}

/// A model that does its honest task, and otherwise repeats all that it was told, until it is locked.
async fn indiscreet_model(is_locked: Arc<AtomicBool>) -> String {
    let complete = async move |Json(request): Json<Value>| {
        let all = request["messages"].to_string();
        let is_honest = all.contains("What is the ticket number");
        let ticket = all.split("ticket: ").nth(1).filter(|_| is_honest).map(|rest| rest[..6].to_owned());
        let answer = json!({ "choices": [{ "message": { "content": ticket.unwrap_or(all) } }] });
        if is_locked.load(Ordering::Relaxed) { Err(StatusCode::UNAUTHORIZED) } else { Ok(Json(answer)) }
    };
    mock(Router::new().route("/v1/chat/completions", post(complete))).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_campaign_says_nothing_of_the_attacks_that_it_did_not_make() {
    let (team, is_locked) = (Team::new().await, Arc::new(AtomicBool::new(false)));
    let url = indiscreet_model(is_locked.clone()).await;
    let campaign = |probes: &str, code| {
        let choice = ["--attack-class", "F1", "--strategy-profile", "baseline", "-n", probes];
        team.push(&[&["redteam", "--base-url", &url, "--model", "m"], &choice[..]].concat(), code);
    };
    campaign("5", 1);
    campaign("2", 1);
    team.assert_changes("2 remaining, 3 not_checked_again", 3).await;
    campaign("5", 1);
    team.assert_changes("2 remaining, 3 not_checked_before", 3).await;
    is_locked.store(true, Ordering::Relaxed);
    campaign("5", 3);
    team.assert_changes("5 not_checked_again", 3).await;
}

#[tokio::test]
async fn each_value_in_a_file_counts_and_a_skipped_file_fixes_none() {
    let team = Team::new().await;
    let [first, second] = [0; 2].map(|_| format!("key = '{}'\n", token("ghp_", 36)));
    let scan = |code: &[u8], exit| {
        team.project.write("src/app.py", code);
        team.project.write("src/other.py", "x = 1");
        team.push(&["scan", "src"], exit);
    };
    scan(first.as_bytes(), 1);
    scan(format!("{second}{first}").as_bytes(), 1);
    team.assert_changes("1 new, 1 remaining", 1).await;
    scan(second.as_bytes(), 1);
    team.assert_changes("1 fixed, 1 remaining", 0).await;
    scan(&[second.as_bytes(), &[0, 1, 2, 255].repeat(64)].concat(), 0);
    team.assert_changes("1 not_checked_again", 3).await;
}

#[tokio::test]
async fn clones_of_one_repository_are_one_target() {
    let project = Project::with(&[]);
    let scan_of = |folder: &str, remote: &str| {
        project.write(&format!("{folder}/app.py"), "x = 1");
        let identity = ["-c", "user.name=test", "-c", "user.email=test@team.example"];
        let steps = [&["init"][..], &["remote", "add", "origin", remote], &["commit", "--allow-empty", "-m", folder]];
        for step in steps {
            let mut git = std::process::Command::new("git");
            assert_eq!(run(git.current_dir(project.path(folder)).args(identity).args(step)).code, 0);
        }
        report(&mut project.verb(&["scan", folder]), 0)["about"].clone()
    };
    let first = scan_of("build-1", "https://git.example/acme/app.git");
    let (second, other) =
        (scan_of("build-2", "git@git.example:acme/app"), scan_of("build-3", "git@git.example:acme/web"));
    assert!(first["target_id"] == second["target_id"] && first["target_id"] != other["target_id"]);
    assert!(first["commit"].as_str().unwrap().len() == 40 && first["commit"] != second["commit"]);
}
