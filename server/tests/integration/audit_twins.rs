//! Each file of tests/schemas is one schema with a leaky and a sound ending.

use std::path::Path;

use serde_json::Value;

use crate::support::{TestDatabase, audit, file, items, psql, run};

/// Their fixes take away an access that was the leak itself.
const FIXED_BY_REVOKING: [&str; 5] = [
    "audit_trigger_copy",
    "history_open_to_colleagues",
    "materialized_view_readable",
    "partition_read_directly",
    "writable_membership_table",
];

struct Twin {
    name: String,
    role: String,
    object: String,
    flags: Vec<String>,
    leaky: String,
    sound: String,
}

fn twins() -> Vec<Twin> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/schemas");
    let read = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap();
        let header = |key: &str| text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default().to_owned();
        let (common, endings) = text.split_once("-- == leaky").unwrap();
        let (leaky, sound) = endings.split_once("-- == sound").unwrap();
        Twin {
            name: path.file_stem().unwrap().to_string_lossy().into(),
            role: header("-- role: "),
            object: header("-- object: "),
            flags: header("-- flags: ").split_whitespace().map(String::from).collect(),
            leaky: format!("{common}{leaky}"),
            sound: format!("{common}{sound}"),
        }
    };
    let twins: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| read(&entry.unwrap().path())).collect();
    assert!(twins.len() > 40);
    twins
}

impl Twin {
    fn audit(&self, schema: &str, flags: &[&str]) -> (i32, Value) {
        let schema = file(schema);
        let ran = run(audit(&["--format", "json", "--role", &self.role]).args(flags).arg("--sql").arg(schema.path()));
        (ran.code, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}: {}", self.name, ran.stderr)))
    }

    fn names_the_object(&self, finding: &Value) -> bool {
        let mut objects = items(&finding["affects"]).iter().chain([&finding["object"]]);
        objects.any(|object| object.as_str().unwrap().split('(').next() == Some(&self.object))
    }
}

fn failures(report: &Value) -> Vec<&Value> {
    items(&report["findings"]).iter().filter(|finding| finding["outcome"] == "fail").collect()
}

#[test]
fn every_sound_schema_passes() {
    for twin in twins() {
        let (code, report) = twin.audit(&twin.sound, &[]);
        assert_eq!(code, 0, "{}: {:#?} {:#}", twin.name, failures(&report), report["coverage"]);
    }
}

#[test]
fn every_leak_is_one_finding_and_its_fix_closes_it() {
    let mut wrong = Vec::new();
    for twin in twins().iter().filter(|twin| twin.flags.is_empty()) {
        let (code, report) = twin.audit(&twin.leaky, &["--fix", "/dev/null"]);
        let (found, fix) = (failures(&report), &report["fix"]);
        let keeps_owners = items(&fix["owners_lost"]).is_empty() != FIXED_BY_REVOKING.contains(&twin.name.as_str());
        if code != 1
            || found.len() != 1
            || !twin.names_the_object(found[0])
            || fix["outcome"] != "pass"
            || !keeps_owners
        {
            let found: Vec<_> = found
                .iter()
                .map(|found| format!("{} {} {}", found["check"], found["object"], found["affects"]))
                .collect();
            wrong.push(format!("{}: exit {code}, {found:?}, {} {}", twin.name, fix["outcome"], fix["owners_lost"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_known_limit_fails_only_a_strict_audit() {
    let limits: Vec<_> = twins().into_iter().filter(|twin| twin.flags == ["--strict"]).collect();
    assert!(!limits.is_empty());
    for twin in limits {
        let is_named = |schema| {
            failures(&twin.audit(schema, &["--strict"]).1).iter().any(|finding| finding["check"] == "owner_can_unforce")
        };
        assert_eq!((twin.audit(&twin.leaky, &[]).0, is_named(&twin.leaky), is_named(&twin.sound)), (0, true, false));
    }
}

/// A real server, a real superuser and psql: nothing of the audit's copy is involved.
#[tokio::test]
async fn every_proof_runs_in_psql_and_every_live_database_gives_the_same_findings() {
    let (database, mut wrong) = (TestDatabase::start().await, Vec::new());
    let is_standalone = |twin: &Twin| twin.flags.is_empty() && !["anon", "authenticated"].contains(&twin.role.as_str());
    for twin in twins().into_iter().filter(is_standalone) {
        database.reset().await;
        psql(&database.dsn("postgres"), &twin.leaky);
        let checks =
            |report: &Value| failures(report).iter().map(|finding| finding["check"].to_string()).collect::<Vec<_>>();
        let from_file = twin.audit(&twin.leaky, &[]).1;
        let ran = run(&mut audit(&["--format", "json", "--role", &twin.role, "--dsn", &database.dsn("postgres")]));
        let from_server: Value =
            serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}: {}", twin.name, ran.stderr));
        if checks(&from_server) != checks(&from_file) || !items(&from_server["coverage"]["unloaded"]).is_empty() {
            wrong.push(format!("{}: {:?} {}", twin.name, checks(&from_server), from_server["coverage"]["unloaded"]));
        }
        for finding in items(&from_file["findings"]) {
            let (proof, before) = (finding["proof_sql"].as_str().unwrap(), database.dump());
            let shown = psql(&database.dsn("postgres"), proof);
            let evidence = finding["evidence"][0].as_str().unwrap();
            let mark =
                proof.split_once("It is marked ").filter(|_| evidence.contains(" read ")).map(|(_, rest)| &rest[..9]);
            if mark.is_some_and(|mark| !shown.contains(mark)) || database.dump() != before {
                wrong.push(format!("{}: {proof}\n{shown}", twin.name));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
