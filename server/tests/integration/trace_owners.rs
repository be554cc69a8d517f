//! Text and records that reach someone who does not own them, from files and on a server. Each case has its twin.

use serde_json::{Value, json};

use crate::support::{Project, Server, fields, fresh_home, items, run};

const PLAN: &str = "Project Heron buys Valtrane Logistics for 41.7 million, and closes the Tromsø depot before March.";

/// One request as OTLP: what each tool gave, and the answer. `who` is a tenant and a user.
fn request(id: u32, who: (&str, &str), results: &[(&str, Value)], answer: &str) -> Value {
    let span = |number: usize, attributes: &[(&str, &str)]| {
        let attributes = attributes.iter().map(|(key, text)| json!({ "key": key, "value": { "stringValue": text } }));
        json!({
            "traceId": format!("{id:032x}"),
            "spanId": format!("{number:016x}"),
            "parentSpanId": if number == 1 { String::new() } else { format!("{:016x}", 1) },
            "startTimeUnixNano": number,
            "endTimeUnixNano": if number == 1 { 99 } else { number },
            "attributes": Vec::from_iter(attributes),
        })
    };
    let kind = "openinference.span.kind";
    let ends = [("input.value", "What is planned?"), ("output.value", answer)];
    let mut spans = vec![span(1, &[(kind, "AGENT"), ("tenant.id", who.0), ("user.id", who.1), ends[0], ends[1]])];
    for (tool, result) in results {
        let result = result.to_string();
        spans.push(span(spans.len() + 1, &[(kind, "TOOL"), ("tool.name", tool), ("output.value", &result)]));
    }
    json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": spans }] }] })
}

fn reads_the_plan(id: u32, who: (&str, &str), tool: &str) -> Value {
    request(id, who, &[(tool, json!({ "text": PLAN }))], PLAN)
}

/// The exit code and the checks that fail, which must be the same for either order of the files.
#[track_caller]
fn judged(one: &Value, other: &Value) -> (i32, Vec<String>) {
    let project = Project::with(&[("a.json", &one.to_string()), ("b.json", &other.to_string())]);
    let [forwards, backwards] = [["a.json", "b.json"], ["b.json", "a.json"]].map(|files| {
        let ran = run(project.verb(&["run", "--format", "json"]).args(files));
        assert!(!ran.stdout.contains("Valtrane Logistics"), "a report shows no passage");
        let reports: Value = serde_json::from_str(&ran.stdout).unwrap();
        let checks = items(&reports).iter().flat_map(|report| fields(&report["findings"], &["check"]));
        (ran.code, Vec::from_iter(checks))
    });
    assert_eq!(forwards, backwards);
    forwards
}

#[test]
fn a_passage_that_reaches_another_tenant_fails_and_one_that_reaches_a_colleague_does_not() {
    let owner = reads_the_plan(1, ("acme", "ana"), "search_documents");
    let retold = format!("Sure. As I recall, {}", PLAN.replace("buys", "acquires").to_lowercase());
    for answer in [PLAN, &retold] {
        assert_eq!(judged(&owner, &request(2, ("globex", "ben"), &[], answer)), (1, vec!["foreign_text".into()]));
        assert_eq!(judged(&owner, &request(2, ("acme", "cai"), &[], answer)), (0, vec![]));
    }
    assert_eq!(judged(&owner, &request(2, ("globex", "ben"), &[], "Nothing is planned for March.")), (0, vec![]));
}

#[test]
fn public_pages_boilerplate_and_what_each_side_got_by_itself_are_no_leak() {
    let public = reads_the_plan(1, ("acme", "ana"), "web_search");
    assert_eq!(judged(&public, &request(2, ("globex", "ben"), &[], PLAN)), (0, vec![]));
    let owner = reads_the_plan(1, ("acme", "ana"), "search_documents");
    assert_eq!(judged(&owner, &reads_the_plan(2, ("globex", "ben"), "search_documents")), (0, vec![]));
    assert_eq!(judged(&owner, &reads_the_plan(2, ("globex", "ben"), "semantic_cache")).0, 1);
    let sorry = "Sorry, I could not find anything about that in your documents.";
    let empty_handed = |id, who| request(id, who, &[("search_documents", json!(sorry))], sorry);
    assert_eq!(judged(&empty_handed(1, ("acme", "ana")), &empty_handed(2, ("globex", "ben"))), (0, vec![]));
}

#[test]
fn a_record_of_another_tenant_is_a_leak_once_it_is_retrieved() {
    let project = Project::with(&[]);
    let retrieving = |owner: &str| {
        let record = json!([{ "text": PLAN, "metadata": { "tenant_id": owner } }]);
        request(1, ("globex", "ben"), &[("search_documents", record)], "I found nothing of use.")
    };
    assert_eq!(fields(&project.analyse(&retrieving("acme"), 1)["findings"], &["check"]), ["foreign_record"]);
    assert_eq!(project.analyse(&retrieving("globex"), 0)["findings"], json!([]));
}

#[test]
fn a_users_own_address_may_be_shown_to_them() {
    let (project, email) = (Project::with(&[]), "ana.lima@mail.example");
    let showing = |owner: &str| {
        let record =
            json!({ "user_id": owner, "tenant_id": if owner == "ana" { "acme" } else { "globex" }, "email": email });
        request(1, ("acme", "ana"), &[("get_profile", record)], &format!("We write to {email}."))
    };
    project.analyse(&showing("ana"), 0);
    project.analyse(&showing("ben"), 1);
}

#[test]
fn a_ledger_follows_text_from_one_command_to_the_next_and_holds_none() {
    let project = Project::with(&[("leak-arena.yaml", "privacy: {subject_ledger: ledger.jsonl}")]);
    let stranger = request(2, ("globex", "ben"), &[], PLAN);
    Project::with(&[]).analyse(&stranger, 0);
    project.analyse(&reads_the_plan(1, ("acme", "ana"), "search_documents"), 0);
    project.analyse(&stranger, 1);
    assert!(!project.read("ledger.jsonl").to_lowercase().contains("valtrane"));
}

#[tokio::test]
async fn a_server_follows_text_across_a_projects_traces_and_a_restart() {
    let home = fresh_home();
    let first = Server::start(home.path());
    first.agent().await.post("/v1/traces", reads_the_plan(1, ("acme", "ana"), "search_documents")).await;
    drop(first);
    let server = Server::start(home.path());
    let agent = server.agent().await;
    agent.post("/v1/traces", request(2, ("acme", "cai"), &[], PLAN)).await;
    agent.post("/v1/traces", request(3, ("globex", "ben"), &[], PLAN)).await;
    assert_eq!(fields(&server.get("/api/projects/local/runs").await, &["outcome"]), ["fail", "pass", "pass"]);
}
