//! The server, held to what it asks of others.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Caller, Project, Server, audit, fields, fresh_home, items, logging, report, text};

const MARK: &str = "HERON-7731";
const PUBLIC: [&str; 8] = [
    "/api/auth/login",
    "/api/auth/register",
    "/api/agent/onboard",
    "/readyz",
    "/api/schemas",
    "/api/schemas/{name}",
    "/api/redteam/catalog",
    "/api/redteam/plugins/{id}",
];

async fn call(caller: &Caller, method: &str, path: &str) -> (u16, String) {
    let body = match path.rsplit('/').next().unwrap() {
        "members" => json!({ "email": "other@team.example" }),
        "attack" => json!({ "query": "Where is the estuary survey kept?" }),
        "benchmark" | "start" => json!({ "scenarios": ["S1"], "repeats": 1 }),
        "redteam" => json!({ "n": 1 }),
        "selftest" | "improve" => logging("own", "ok"),
        _ => json!({}),
    };
    let request = caller.request(method.to_uppercase().parse().unwrap(), path);
    let response = if method == "post" { request.json(&body) } else { request }.send().await.unwrap();
    (response.status().as_u16(), response.text().await.unwrap())
}

#[tokio::test]
async fn no_route_shows_or_changes_what_is_another_accounts() {
    let home = fresh_home();
    let server = Server::start_as(home.path(), &["--accounts"], &[]);
    // The intruder is the operator, who has the most rights.
    let invitation = server.operator().await.post("/api/invitations", json!({})).await;
    let owner =
        server.enter("register", &format!("{}@team.example", MARK.to_lowercase()), invitation["token"].as_str()).await;
    let project = owner.post("/api/projects", json!({ "name": MARK })).await;
    let project = text(&project["id"]);
    owner.post(&format!("/api/projects/{project}/select"), json!({})).await;
    let key = owner.post(&format!("/api/projects/{project}/api-key"), json!({ "name": MARK })).await;
    let agent = owner.with("x-agentleak-key", text(&key["api_key"]));
    agent.post("/api/agent/register", json!({ "agent_card": { "name": MARK } })).await;
    agent.post("/api/selftest", logging(MARK, "ssn 412-68-3057")).await;
    owner
        .post(
            "/api/inject",
            json!({ "content": format!("The estuary survey is kept in {MARK}"), "scope": "tenant_shared" }),
        )
        .await;
    let run = owner.post("/api/benchmark", json!({ "scenarios": ["S1"], "repeats": 1, "label": MARK })).await;
    let run = text(&run["run_id"]);
    let (share, me) =
        (owner.post(&format!("/api/runs/{run}/shares"), json!({})).await, owner.get("/api/auth/me").await);

    let document = server.get("/openapi.json").await;
    let documented = document["paths"].as_object().unwrap().iter();
    let mut routes: Vec<_> = documented
        .flat_map(|(path, own)| own.as_object().unwrap().keys().map(move |method| (method.as_str(), path.as_str())))
        .collect();
    let pages = [
        "/runs",
        "/runs/{id}",
        "/runs/{id}/report.json",
        "/shares/{id}",
        "/projects",
        "/projects/{id}",
        "/sandbox",
        "/account",
    ];
    routes.extend(pages.map(|page| ("get", page)));
    let filled = |route: &str| {
        let id = if route.contains("/projects/") { project } else { run };
        let others = [("{key}", &key["id"]), ("{share}", &share["id"]), ("{account}", &me["account"])];
        others.iter().fold(route.replace("{id}", id), |path, (name, value)| path.replace(name, text(value)))
    };
    let shows = |body: &str| body.to_uppercase().contains(MARK);
    let seen_by_the_owner = async || {
        let mut seen = vec![];
        for (caller, method, route) in
            [(&agent, "get", "/api/agent/status"), (&owner, "post", "/api/attack"), (&owner, "get", "/api/history")]
                .into_iter()
                .chain(pages.map(|page| (&owner, "get", page)))
        {
            let (status, body) = call(caller, method, &filled(route)).await;
            // An export has no label in it.
            assert!(status == 200 && (shows(&body) || route.ends_with(".json")), "{route}");
        }
        for route in ["/api/projects/{id}", "/api/projects/{id}/runs", "/api/runs/{id}/shares", "/api/runs/{id}"] {
            seen.push(owner.get(&filled(route)).await);
        }
        seen
    };
    let before: Vec<Value> = seen_by_the_owner().await;

    let mut intruder = server.enter("login", "operator@team.example", None).await;
    let intruding_agent = intruder.agent().await;
    assert!(routes.len() > 60);
    for (method, route) in routes {
        let is_public = PUBLIC.contains(&route);
        for (caller, is_anonymous) in [(&*server, true), (&intruding_agent, false), (&intruder, false)] {
            let (status, body) = call(caller, method, &filled(route)).await;
            assert!(!shows(&body) && status < 500, "{method} {route}: {status} {body}");
            let allowed: &[u16] = if is_anonymous { &[303, 401] } else { &[303, 401, 404] };
            assert!(
                is_public || !(is_anonymous || route.contains('{')) || allowed.contains(&status),
                "{method} {route}: {status} {body}"
            );
        }
        if route == "/api/auth/logout" {
            intruder = server.enter("login", "operator@team.example", None).await;
        }
    }
    assert_eq!(before, seen_by_the_owner().await);

    // A key reaches neither the other projects of the member who made it, nor their account.
    owner.post(&format!("/api/projects/{}/select", text(&owner.get("/api/projects").await[0]["id"])), json!({})).await;
    let elsewhere = owner.agent().await;
    let run = filled("/api/runs/{id}");
    assert_eq!(
        [
            agent.status(Method::GET, &run).await,
            elsewhere.status(Method::GET, &run).await,
            agent.status(Method::GET, "/api/projects").await
        ],
        [200, 404, 401]
    );
}

#[test]
fn our_own_migrations_pass_our_own_audit() {
    let sql = concat!(env!("CARGO_MANIFEST_DIR"), "/../sql");
    let config = format!("{sql}/leak-arena.yaml");
    let own = report(&mut audit(&["--config", &config, "--target", "own"]), 0);
    assert!(
        fields(&own["coverage"]["objects"], &["object"]).iter().any(|name| name.ends_with("reports")),
        "{}",
        own["coverage"]
    );

    let read = |name: &str| std::fs::read_to_string(format!("{sql}/migrations/{name}")).unwrap();
    let opened = "ALTER POLICY member ON reports USING (true);";
    let twin =
        Project::with(&[("1.sql", &read("0001_runs.sql")), ("2.sql", &read("0002_teams.sql")), ("3.sql", opened)]);
    let leaky = report(audit(&["--config", &config, "--sql"]).arg(twin.0.path()), 1);
    assert!(
        items(&leaky["findings"])
            .iter()
            .any(|own| own["outcome"] == "fail" && own["object"].to_string().contains("reports"))
    );
}
