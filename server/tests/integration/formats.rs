//! What every format owes its reader, for every verb.

use serde_json::{Value, json};

use crate::probe::SERVICE;
use crate::support::{
    OWN_TENANT, Project, Server, fields, fresh_home, items, logging, report, run, schema, table, text, token,
};

const AUDIT: [&str; 5] = ["audit", "--sql", "schema.sql", "--role", "app"];

fn in_a_checkout(files: &[(&str, &str)]) -> (Project, String) {
    let project = Project::with(files);
    let git = |arguments: &[&str]| {
        let mut git = std::process::Command::new("git");
        git.current_dir(&project.0).args(["-c", "user.name=test", "-c", "user.email=test@team.example"]);
        run(git.args(arguments)).stdout
    };
    let commit = [&["init"][..], &["commit", "--allow-empty", "-m", "Start"], &["rev-parse", "HEAD"]].map(git);
    (project, commit[2][..12].into())
}

fn sarif(project: &Project, file: &str) -> Value {
    serde_json::from_str::<Value>(&project.read(file)).unwrap()["runs"][0].take()
}

#[test]
fn every_verbs_json_is_rendered_again_and_compared_and_names_its_run() {
    let (trace, tables) = (logging("one", "ssn 412-68-3057")["trace"].to_string(), schema(&[table("files", None)]));
    let (project, commit) =
        in_a_checkout(&[("t/one.json", &trace), ("schema.sql", &tables), ("src/a.py", "print(a.ssn)")]);
    let bridge = format!("python3 '{SERVICE}' cross_user");
    let verbs: [(&[&str], _); 8] = [
        (&AUDIT, 1),
        (&["run", "t/one.json"], 1),
        (&["scan", "src"], 0),
        (&["probe", "--settle", "0.3", "--command", &bridge], 1),
        (&["redteam", "-n", "2"], 1),
        (&["eval", "--scenarios", "S1"], 0),
        (&["isolation-bench"], 0),
        (&["audit", "--example"], 1),
    ];
    for (position, (verb, code)) in verbs.into_iter().enumerate() {
        let made = report(&mut project.verb_with_home(verb), code);
        let (about, is_demo) = (&made["about"], position >= 4);
        assert_eq!((&about["verb"], &about["demo"]), (&json!(verb[0]), &json!(is_demo)));
        project.write("one.json", made.to_string());
        let again =
            run(&mut project.verb(&["report", "-i", "one.json", "-o", "out", "-f", "table,md,html,junit,sarif,json"]));
        assert_eq!(serde_json::from_str::<Value>(&project.read("out/one.json")).unwrap(), made, "{}", again.stderr);
        assert!(again.stdout.trim_end().ends_with(text(&made["conclusion"])), "{}", again.stdout);
        let files = ["md", "html", "xml", "sarif"].map(|extension| project.read(&format!("out/one.{extension}")));
        for shown in files.iter().chain([&again.stdout]) {
            let target = text(&about["target"]).rsplit(['/', '_']).next().unwrap().trim_end_matches('\'');
            assert!([target, text(&about["time"]), &commit].iter().all(|fact| shown.contains(fact)), "{shown}");
            assert_eq!(shown.contains("(demo)") || shown.contains("\"demo\": true"), is_demo, "{verb:?}");
        }
        assert_eq!(files[2].contains("<failure"), code == 1);
        assert_eq!(report(&mut project.verb(&["compare", "one.json", "out/one.json"]), 0)["direction"], "unchanged");
    }
}

#[test]
fn the_terminal_fits_a_screen_and_keeps_proofs_for_verbose() {
    let faults = [None, Some("true"), Some(OWN_TENANT), Some("tenant_id IS NOT NULL")];
    let tables: Vec<_> = (0..20).map(|number| table(&format!("t{number}"), faults[number % 4])).collect();
    let project = Project::with(&[("schema.sql", &schema(&tables))]);
    let short = run(&mut project.verb_with_home(&AUDIT)).stdout;
    assert!(short.starts_with("CRITICAL") && short.lines().count() <= 24 && !short.contains("INSERT"), "{short}");
    assert!(short.lines().last().unwrap().starts_with("FAIL: 15 leaks in 15 of 21 objects, as 1 caller"), "{short}");
    assert!(run(project.verb_with_home(&AUDIT).arg("--verbose")).stdout.contains("INSERT"));
}

#[test]
fn the_verdicts_word_follows_the_exit_code() {
    let low_score = logging("one", "write to ilse.brandt@posteo.de")["trace"].to_string();
    let project = Project::with(&[("t.json", &low_score), ("src/a.py", &"print(user.ssn)\n".repeat(20))]);
    let verbs: [(&[&str], _, _); 3] = [
        (&["run", "t.json", "--fail-under", "0"], 0, "PASS"),
        (&["scan", "src"], 0, "PASS"),
        (&["scan", "src", "--fail-under", "50"], 1, "FAIL"),
    ];
    for (verb, code, word) in verbs {
        let ran = run(&mut project.verb(verb));
        let last = ran.stdout.lines().last().unwrap();
        assert_eq!((ran.code, last.split(':').next().unwrap(), ran.stdout.contains("FAIL")), (code, word, code == 1));
    }
}

#[tokio::test]
async fn a_secret_in_a_policy_or_an_error_is_in_no_output_and_only_the_migration_keeps_it() {
    let (in_policy, in_error, person) = (token("ghp_", 36), token("sk_live_", 24), "ilse.brandt@posteo.de");
    let condition = format!("body <> '{in_policy}' AND body <> '{person}'");
    let failing = format!("CREATE TABLE broken (tenant_id uuid, weight int DEFAULT '{in_error}');");
    let project = Project::with(&[("schema.sql", &schema(&[table("files", Some(&condition)), failing]))]);
    let home = fresh_home();
    let server = Server::start(home.path());
    let mut shown = String::new();
    for format in ["table", "json", "markdown", "html", "junit"] {
        let mut audit = project.verb_with_home(&AUDIT);
        audit.args(["-v", "-f", format, "--fix", "fix.sql", "--sarif", "a.sarif", "--push", &server.address]);
        let ran = run(audit.env("LEAK_ARENA_KEY", server.new_key().await));
        let link = ran.stderr.split_once(&format!("Pushed: {}", server.address)).unwrap().1.trim();
        shown += &[ran.stdout.clone(), ran.stderr.clone(), project.read("a.sarif")].concat();
        shown += &server.get(&format!("/api{link}")).await.to_string();
    }
    assert!(shown.contains("gh****") && shown.contains("sk****") && shown.contains("il****"));
    assert!(!shown.contains(&in_policy) && !shown.contains(&in_error));
    assert!(!project.read("fix.sql").contains("****"));

    project.write("policy.sql", format!("CREATE POLICY own ON memories USING (min_clearance = '{in_error}')"));
    let refused = run(&mut project.verb_with_home(&["eval", "--policy", "policy.sql"]));
    assert!(refused.stderr.contains("sk****") && !refused.stderr.contains(&in_error), "{}", refused.stderr);
}

#[test]
fn no_name_can_make_a_line_a_command_of_a_ci_runner() {
    let name = "\"a\n::error::b ##[error]c\"";
    let file = format!("src/{}\n::error::d.py", "long-".repeat(22));
    let project = Project::with(&[("schema.sql", &schema(&[table(name, None)])), (&file, "print(user.ssn)")]);
    project.write("t/a.json", logging("::error::e", "ssn 412-68-3057")["trace"].to_string());
    project.write("t/b.json", logging("x\n::error::f", "Hello.")["trace"].to_string());
    for verb in [&AUDIT[..], &["scan", "src"], &["run", "t"]] {
        for flags in [&["-v"][..], &[], &["-f", "markdown"], &["-f", "junit"], &["-f", "html"], &["-f", "json"]] {
            let ran = run(project.verb_with_home(verb).args(flags));
            let all = ran.stdout + &ran.stderr;
            assert!(all.contains("error") && !all.contains("##["), "{all}");
            assert!(!all.lines().any(|line| line.trim_start().starts_with("::")), "{all}");
        }
    }
}

#[test]
fn sarif_has_a_file_for_every_result_and_no_alert_for_what_is_accepted() {
    let broken = table("broken", None).replace("body text", "body no_such_type");
    let open = table("posts", Some(&format!("{OWN_TENANT} OR is_public")));
    let (project, _) = in_a_checkout(&[("db/schema.sql", &schema(&[table("files", None), open, broken]))]);
    let audit = |flags: &[&str]| {
        run(project.verb_with_home(&AUDIT).current_dir(project.path("db")).args(["--sarif", "../a.sarif"]).args(flags));
        sarif(&project, "a.sarif")
    };
    let found = audit(&["--write-baseline", "known"]);
    let results = fields(&found["results"], &["ruleId", "level"]);
    for expected in ["rls_missing error", "self_set_identity note", "question/public_rows warning"] {
        assert!(results.contains(&expected.into()), "{results:?}");
    }
    for result in items(&found["results"]) {
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "db/schema.sql");
        let rule = items(&found["tool"]["driver"]["rules"]).iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
        assert!(["shortDescription", "fullDescription", "help"].iter().all(|key| !text(&rule[key]["text"]).is_empty()));
    }
    let invocation = &found["invocations"][0];
    assert!(invocation["executionSuccessful"] == true && invocation.to_string().contains("no_such_type"));
    assert!(!fields(&audit(&["--baseline", "known"])["results"], &["ruleId"]).contains(&"rls_missing".into()));
}

#[test]
fn sarif_and_a_summary_stay_within_what_github_takes() {
    let project = Project::with(&[("src/a.py", &"print(user.ssn)\n".repeat(25_100))]);
    run(&mut project.verb(&["scan", "src", "--sarif", "a.sarif"]));
    let found = sarif(&project, "a.sarif");
    assert_eq!(items(&found["results"]).len(), 25_000);
    assert!(found["invocations"].to_string().contains("100 more results"));

    let trace = |number: usize| logging(&format!("run-{number}"), "ssn 412-68-3057")["trace"].to_string();
    (0..800).for_each(|number| project.write(&format!("t/{number}.json"), trace(number)));
    run(&mut project.verb(&["run", "t", "-f", "table", "--summary", "summary.md"]));
    let summary = project.read("summary.md");
    assert!(summary.len() <= 1 << 20 && summary.starts_with("# 800 of 800") && summary.contains("There is no room"));
}
