use reqwest::Method;
use serde_json::json;

use crate::support::{Server, assert_refused, command, fresh_home, run, text};

#[tokio::test]
async fn the_first_account_needs_the_token_and_the_next_an_invitation() {
    let home = fresh_home();
    assert_refused(command(home.path()).args(["serve", "--host", "0.0.0.0"]), "--accounts");
    let server = Server::start_as(home.path(), &["--accounts"], &[]);
    let register = async |email: &str, token: &str| {
        server
            .try_post("/api/auth/register", json!({ "email": email, "password": Server::PASSWORD, "token": token }))
            .await
            .0
    };
    assert_eq!([register("a@team.example", "").await, register("a@team.example", "guess").await], [403, 403]);
    let operator = server.operator().await;
    assert_eq!(
        [register("a@team.example", "").await, register("a@team.example", &server.first_token()).await],
        [403, 403]
    );
    assert_eq!(server.try_post("/api/agent/onboard", json!({ "email": "a@team.example" })).await.0, 403);

    let invitation = operator.post("/api/invitations", json!({})).await;
    // A refusal does not spend it.
    assert_eq!(
        [
            register("no address", text(&invitation["token"])).await,
            register(" Operator@team.example", text(&invitation["token"])).await
        ],
        [422, 409]
    );
    let member = server.enter("register", "a@team.example", invitation["token"].as_str()).await;
    assert_eq!(register("b@team.example", text(&invitation["token"])).await, 403);
    assert_eq!(member.try_post("/api/invitations", json!({})).await.0, 403);

    let forged = member
        .request(Method::POST, "/api/projects")
        .header("origin", "https://elsewhere.example")
        .json(&json!({ "name": "x" }));
    assert_eq!(Server::answer(forged).await.0, 403);
    operator.post("/api/auth/delete-account", json!({ "password": Server::PASSWORD })).await;
    assert_eq!(member.try_post("/api/invitations", json!({})).await.0, 200);
    let log = server.log.text();
    assert!(log.contains(r#""route":"/api/auth/register""#));
    for secret in [Server::PASSWORD, text(&invitation["token"]), &member.headers["cookie"].to_str().unwrap()[20..]] {
        assert!(!log.contains(secret));
    }
}

#[tokio::test]
async fn a_session_ends_with_a_logout_a_new_password_or_its_account() {
    let home = fresh_home();
    let server = Server::start_as(
        home.path(),
        &["--accounts", "--open-registration", "--public-url", "https://arena.example"],
        &[],
    );
    let log_in = async |password: &str| {
        server
            .request(Method::POST, "/api/auth/login")
            .json(&json!({ "email": "A@team.example", "password": password }))
            .send()
            .await
            .unwrap()
    };
    server.operator().await;
    let (first, second) =
        (server.enter("register", "a@team.example", None).await, server.enter("login", "a@team.example", None).await);
    assert!(
        log_in(Server::PASSWORD).await.headers()["set-cookie"]
            .to_str()
            .unwrap()
            .ends_with("HttpOnly; SameSite=Lax; Secure")
    );
    first.post("/api/auth/logout", json!({})).await;
    assert_eq!(
        [first.status(Method::GET, "/api/auth/me").await, second.status(Method::GET, "/api/auth/me").await],
        [401, 200]
    );

    let change = async |current: &str, new: &str| {
        second
            .try_post("/api/auth/change-password", json!({ "current_password": current, "new_password": new }))
            .await
            .0
    };
    assert_eq!(
        [
            change("not the password", "other words").await,
            change(Server::PASSWORD, "short").await,
            change(Server::PASSWORD, "other words").await
        ],
        [401, 422, 200]
    );
    assert_eq!(second.status(Method::GET, "/api/auth/me").await, 401);
    assert_eq!([log_in(Server::PASSWORD).await.status(), log_in("other words").await.status()], [401, 200]);

    let admin = |arguments: &[&str]| run(command(home.path()).arg("admin").args(arguments)).stdout;
    assert_eq!(log_in(admin(&["reset-password", "a@team.example"]).trim()).await.status(), 200);
    admin(&["reset-password", "a@team.example", "--password", Server::PASSWORD]);
    let third = server.enter("login", "a@team.example", None).await;
    let agent = third.agent().await;
    assert!(admin(&["list-users"]).contains("a@team.example"));
    third.post("/api/auth/delete-account", json!({ "password": Server::PASSWORD })).await;
    assert_eq!(
        [third.status(Method::GET, "/api/auth/me").await, agent.status(Method::GET, "/api/agent/card").await],
        [401, 401]
    );
    assert!(!admin(&["list-users"]).contains("a@team.example"));
}

#[tokio::test]
async fn guessing_a_password_is_cut_short() {
    let home = fresh_home();
    let server = Server::start_as(home.path(), &["--accounts"], &[]);
    server.operator().await;
    let guess = async |email: &str| {
        server.try_post("/api/auth/login", json!({ "email": email, "password": "a wrong guess" })).await.0
    };
    let statuses = futures_util::future::join_all((0..14).map(|_| guess("operator@team.example"))).await;
    assert_eq!([401, 429].map(|status| statuses.iter().filter(|own| **own == status).count()), [10, 4]);
    assert_eq!(guess("other@team.example").await, 401);
}
