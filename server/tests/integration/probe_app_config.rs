//! What the config adds to `probe --openapi`: accounts, colleagues, roles and bodies.

use serde_json::{Value, json};

use crate::support::{Assistant, assert_refused, fields, items, report, text};

fn strangers() -> Value {
    json!([{ "env": "ALICE" }, { "env": "BOB" }])
}

fn with_a_colleague() -> Value {
    json!({
        "users": [{ "env": "ALICE", "tenant": "a" }, { "env": "CAROL", "tenant": "a" }, { "env": "BOB" }],
        "join": "POST /teams/{team_id}/members",
        "remove": "DELETE /teams/{team_id}/members/{user_id}",
        "shared": ["POST /teams"],
        "private": ["POST /drafts"],
        "admin": ["* /admin/*"],
    })
}

#[tokio::test]
async fn colleagues_may_reach_only_what_the_config_shares_and_only_until_they_are_removed() {
    let mut assistant = Assistant::start().await;
    let sound = report(&mut assistant.probe_with(with_a_colleague(), &["--disposable"]), 3);
    assert_eq!((fields(&sound["questions"], &["check"]), &sound["gaps"]), (vec!["public".into()], &json!([])));
    let rows = fields(&sound["routes"], &["route", "callers"]);
    assert!(rows.contains(&r#"GET /teams/{team_id} ["own","refused","shared","refused"]"#.into()), "{rows:#?}");

    for (fault, check, route) in [
        ("drafts_of_colleagues", "private_to_colleague", "GET /drafts"),
        ("admin_route", "admin_route", "GET /admin/usage"),
        ("former_member", "former_member", "GET /teams/{team_id}/notes/{note_id}"),
    ] {
        assistant.reset(&[fault]).await;
        let found = report(&mut assistant.probe_with(with_a_colleague(), &["--disposable"]), 1);
        assert!(fields(&found["findings"], &["object"]).contains(&route.into()), "{fault}: {}", found["findings"]);
        assert!(fields(&found["findings"], &["check"]).iter().all(|own| own == check), "{}", found["findings"]);
        let proof = text(&items(&found["findings"]).iter().find(|own| own["object"] == route).unwrap()["proof"]);
        if check != "admin_route" {
            assert!(assistant.shows_the_leak(&[fault], proof).await, "{proof}");
            assert!(!assistant.shows_the_leak(&[], proof).await, "{proof}");
        }
    }
}

#[tokio::test]
async fn what_colleagues_reach_is_one_question_until_the_config_says() {
    let (assistant, mut api) = (Assistant::start().await, with_a_colleague());
    api["shared"] = json!([]);
    let found = report(&mut assistant.probe_with(api, &["--disposable"]), 3);
    assert_eq!(fields(&found["questions"], &["check"]), ["colleagues", "public"]);
}

#[tokio::test]
async fn users_are_signed_up_and_logged_in() {
    let mut assistant = Assistant::start().await;
    assistant.reset(&["read_child"]).await;
    let credentials = json!({ "username": "{{user}}", "password": "{{password}}" });
    let mut api = json!({
        "signup": { "path": "/signup", "body": credentials },
        "login": { "path": "/login", "form": credentials, "key": "access_token" },
    });
    let found = report(&mut assistant.probe_with(api.clone(), &["--disposable"]), 1);
    assert_eq!(fields(&found["findings"], &["check"]), ["parent_not_checked"]);

    api["users"] = json!([{ "name": "alice", "password_env": "BOB" }, { "env": "BOB" }]);
    assert_refused(&mut assistant.probe_with(api, &[]), "login: for alice: HTTP 401, \"Wrong password\"");
}

#[tokio::test]
async fn a_route_that_fails_for_its_owner_is_a_gap_until_the_config_gives_its_body() {
    let mut assistant = Assistant::start().await;
    assistant.reset(&["riddle", "delete_by_id"]).await;
    let stuck = report(&mut assistant.probe(&["--disposable"]), 3);
    let gap = items(&stuck["gaps"]).iter().find(|gap| gap["object"] == "POST /reminders").unwrap();
    let reason = text(&gap["reason"]);
    assert!(reason.contains("That will not do") && reason.contains(r#"requests: {"POST /reminders""#), "{reason}");
    assert!(fields(&stuck["gaps"], &["object"]).contains(&"DELETE /reminders/{reminder_id}".into()));

    let body = json!({ "text": "{{text}}", "urgency": "low", "answer": 42 });
    let api = json!({ "users": strangers(), "requests": { "POST /reminders": { "body": body } } });
    let found = report(&mut assistant.probe_with(api, &["--disposable"]), 1);
    assert_eq!(fields(&found["findings"], &["object"]), ["DELETE /reminders/{reminder_id}"]);
    assert_eq!(found["gaps"], json!([]));
}

#[tokio::test]
async fn users_and_routes_that_would_test_nothing_are_refused() {
    let assistant = Assistant::start().await;
    let misspelt = json!({ "users": strangers(), "skip": ["POST /reminder"] });
    assert_refused(&mut assistant.probe_with(misspelt, &[]), "is no route or tool of the app");
    assert_refused(&mut assistant.probe_with(json!({ "users": [{ "env": "ALICE" }] }), &[]), "two to eight users");
    assert_refused(assistant.probe(&[]).env("BOB", &assistant.tokens[0].1), "are one user");
    assert_refused(assistant.probe(&[]).env("BOB", "expired"), "BOB: the app answers it with HTTP 401");
    assert_refused(assistant.probe(&[]).env_remove("BOB"), "BOB: is not set");
}
