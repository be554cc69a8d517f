use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::probe::probe;
use crate::support::{Project, Server, assert_refused, eval, fields, fresh_home, run, utf16};

const PUBLIC_KEY: &str = "home/keys/signing.pub.pem";

fn certify(project: &Project, command: &mut Command) -> i32 {
    let ran = run(command.arg("--certificate").arg(project.path("erased.json")));
    assert_eq!(ran.stderr.contains("No certificate"), !project.path("erased.json").exists(), "{}", ran.stderr);
    ran.code
}

fn verify(project: &Project, certificate: impl AsRef<[u8]>, key: &str) -> i32 {
    project.write("given.json", certificate);
    run(&mut project.verb(&["verify", "given.json", "--public-key", key])).code
}

/// A copy for each value, with that one changed, and for each field and item, with that one gone.
fn tampered(value: &Value) -> Vec<Value> {
    let with = |edit: &dyn Fn(&mut Value)| {
        let mut copy = value.clone();
        edit(&mut copy);
        copy
    };
    let keys: Vec<String> = match value {
        Value::Object(fields) => fields.keys().cloned().collect(),
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        Value::String(text) => {
            return vec![format!("{}{}", if text.starts_with('0') { 1 } else { 0 }, &text[1..]).into()];
        }
        number => return vec![(number.as_u64().unwrap() + 1).into()],
    };
    let changed = keys.iter().flat_map(|key| {
        let at = format!("/{key}");
        tampered(value.pointer(&at).unwrap())
            .into_iter()
            .map(move |inner| with(&|copy| *copy.pointer_mut(&at).unwrap() = inner.clone()))
    });
    let without = |key: &String| {
        with(&|copy| {
            _ = key
                .parse()
                .map(|index| copy.as_array_mut().unwrap().remove(index))
                .ok()
                .or_else(|| copy.as_object_mut()?.remove(key))
        })
    };
    changed.chain(keys.iter().map(without)).collect()
}

#[test]
fn a_certificate_verifies_until_anything_in_it_changes() {
    let project = Project::with(&[]);
    assert_eq!(certify(&project, project.verb(&["isolation-bench"]).env("LEAK_ARENA_HOME", project.path("home"))), 0);
    assert_eq!(project.path("home/keys/signing.pem").metadata().unwrap().permissions().mode() & 0o077, 0);
    let text = project.read("erased.json");
    let mut certificate: Value = serde_json::from_str(&text).unwrap();
    assert!(!text.contains("tenant-c") && text.contains("Backups"));
    assert_eq!(verify(&project, utf16(&text.replace('\n', "\r\n")), PUBLIC_KEY), 0);
    assert_eq!(verify(&project, certificate.to_string(), certificate["public_key"].as_str().unwrap()), 0);
    for changed in tampered(&certificate) {
        assert_eq!(verify(&project, changed.to_string(), PUBLIC_KEY), 1, "{changed}");
    }
    certificate["covers"] = "backups".into();
    assert_eq!(verify(&project, certificate.to_string(), PUBLIC_KEY), 1);

    assert_eq!(certify(&project, project.verb(&["isolation-bench"]).env("LEAK_ARENA_HOME", project.path("other"))), 0);
    assert_eq!(verify(&project, project.read("erased.json"), PUBLIC_KEY), 1);
    assert_eq!(certify(&project, &mut project.verb(&["isolation-bench", "--sign-key", "home/keys/signing.pem"])), 0);
    assert_eq!(verify(&project, project.read("erased.json"), PUBLIC_KEY), 0);
    assert_eq!(verify(&project, "{", PUBLIC_KEY), 2);
    assert_refused(&mut project.verb(&["isolation-bench", "--certificate", PUBLIC_KEY]), "did not write it");
}

#[test]
fn it_is_refused_unless_something_was_there_and_all_of_it_is_gone() {
    for (fault, code) in [("none", 0), ("delete_incomplete", 1), ("minimal", 3)] {
        let project = Project::with(&[]);
        assert_eq!(
            certify(&project, probe(&project, fault, &["--disposable"]).env("LEAK_ARENA_HOME", project.path("home"))),
            code
        );
        assert_eq!(project.path("erased.json").exists(), code == 0);
    }
    let project = Project::with(&[]);
    assert_eq!(certify(&project, &mut eval(&["--targets", "rls"])), 1);
    assert!(!project.path("erased.json").exists());
    assert_eq!(certify(&project, &mut eval(&[])), 0);
    let certificate: Value = serde_json::from_str(&project.read("erased.json")).unwrap();
    assert_eq!(
        fields(&certificate["places"], &["place", "before", "after"]).last().unwrap(),
        "the table, with no policy 4 0"
    );
    assert!(!certificate.to_string().to_lowercase().contains("clinic"));
    assert_refused(&mut eval(&["--scenarios", "S1", "--certificate", "/dev/null"]), "needs S10");
}

#[tokio::test]
async fn a_server_certifies_a_run_of_its_own() {
    let home = fresh_home();
    let server = Server::start(home.path());
    let run = server.finish("/api/isolation-bench", json!({ "backend": "postgres" })).await;
    let certify = |run: &Value| format!("/api/runs/{}/certificate", run["run"]["id"].as_str().unwrap());
    let issued = server.post(&certify(&run), json!({})).await;
    let file = server.get(&format!("/runs/{}/report.json", issued["run"]["id"].as_str().unwrap())).await;
    assert_eq!(
        verify(&Project::with(&[]), file.to_string(), home.path().join("keys/signing.pub.pem").to_str().unwrap()),
        0
    );
    assert_eq!(server.try_post(&certify(&issued), json!({})).await.0, 422);
}
