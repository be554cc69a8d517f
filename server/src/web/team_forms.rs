//! The forms of accounts, projects and share links. A new secret is shown once, on a page of its own, and is never in an
//! address.

use std::time::Duration;

use axum::extract::Path;
use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Extension, Form, Router};

use super::Shared;
use super::access::{origin, session, set_session};
use super::api::Peer;
use super::downloads::STANDALONE;
use super::error::{Error, Result};
use super::forms::{Fields, page_of};
use crate::web::service::Service;

pub fn router() -> Router {
    Router::new()
        .route("/forms/login", post(log_in))
        .route("/forms/register", post(register))
        .route("/forms/account/{action}", post(account))
        .route("/forms/projects", post(create_project))
        .route("/forms/projects/{id}/{action}", post(project))
        .route("/forms/shares/{run}/{action}", post(shares))
}

async fn answer(fields: &Fields, page: &str, work: impl Future<Output = Result<Response>>) -> Response {
    work.await.unwrap_or_else(|error| fields.refuse(page, error).into_response())
}

fn with_session(service: &Service, token: Option<&str>, next: &str) -> Response {
    (set_session(service, token), Redirect::to(next)).into_response()
}

fn reveal(what: &str, secret: &str, back: &str) -> Response {
    (STANDALONE, Html(arena_app::secret_document(what, secret, back))).into_response()
}

fn no_such_form() -> Error {
    Error::not_found("There is no such form.")
}

async fn log_in(Extension(service): Shared, peer: Peer, Form(fields): Form<Fields>) -> Response {
    let work = async {
        let token = service.log_in(peer.ip(), fields.exact("email"), fields.exact("password")).await?;
        Ok(with_session(&service, Some(&token), &fields.back().unwrap_or("/projects".into())))
    };
    answer(&fields, "/login", work).await
}

async fn register(Extension(service): Shared, peer: Peer, Form(fields): Form<Fields>) -> Response {
    let work = async {
        let token = service
            .register(peer.ip(), fields.exact("email"), fields.exact("password"), Some(fields.exact("token")))
            .await?;
        Ok(with_session(&service, Some(&token), "/projects"))
    };
    answer(&fields, "/register", work).await
}

async fn account(
    Extension(service): Shared,
    peer: Peer,
    Path(action): Path<String>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Response {
    let work = async {
        Ok(match action.as_str() {
            "logout" => service
                .store
                .log_out(session(&headers).unwrap_or_default())
                .await
                .map(|()| with_session(&service, None, "/login"))?,
            "delete" => service
                .delete_account(peer.ip(), fields.exact("password"))
                .await
                .map(|()| with_session(&service, None, "/login"))?,
            "password" => {
                let token = service
                    .change_password(peer.ip(), fields.exact("current_password"), fields.exact("new_password"))
                    .await?;
                with_session(&service, Some(&token), "/account?done=password")
            }
            "invite" => reveal(
                "The invitation",
                &format!("{}/register?token={}", origin(&service, &headers), service.invite().await?),
                "/account",
            ),
            _ => return Err(no_such_form()),
        })
    };
    answer(&fields, "/account", work).await
}

async fn create_project(Extension(service): Shared, Form(fields): Form<Fields>) -> Response {
    let work = async {
        let project = service.store.create_project(fields.exact("name")).await?;
        service.store.work_in(&project.id).await?;
        Ok(Redirect::to(&page_of("projects", &project.id)).into_response())
    };
    answer(&fields, "/projects", work).await
}

async fn project(
    Extension(service): Shared,
    Path((id, action)): Path<(String, String)>,
    Form(fields): Form<Fields>,
) -> Response {
    let (page, store) = (page_of("projects", &id), &service.store);
    let work = async {
        match action.as_str() {
            "select" => store.work_in(&id).await?,
            "add-member" => store.add_member(&id, fields.exact("email")).await?,
            "remove-member" => store.remove_member(&id, fields.exact("id")).await?,
            "revoke-key" => store.revoke_key(&id, fields.exact("id")).await?,
            "key" => return Ok(reveal("The key", &store.create_key(&id, fields.exact("name")).await?.1, &page)),
            "delete" if fields.text("name") == Some(store.project(&id).await?.name) => {
                store.delete_project(&id).await?
            }
            "delete" => return Err(arena_model::BadInput::new("name", "type the project's name to delete it").into()),
            _ => return Err(no_such_form()),
        }
        Ok(Redirect::to(if store.project(&id).await.is_ok() { &page } else { "/projects" }).into_response())
    };
    answer(&fields, &page, work).await
}

async fn shares(
    Extension(service): Shared,
    Path((run, action)): Path<(String, String)>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Response {
    let page = page_of("shares", &run);
    let work = async {
        match action.as_str() {
            "create" => {
                let life = fields.one::<u16>("days")?.map(|days| Duration::from_hours(24) * days.into());
                Ok(reveal(
                    "The link",
                    &format!("{}/s/{}", origin(&service, &headers), service.store.share(&run, life).await?.1),
                    &page,
                ))
            }
            "revoke" => Ok(service
                .store
                .revoke_share(&run, fields.exact("id"))
                .await
                .map(|()| Redirect::to(&page).into_response())?),
            _ => Err(no_such_form()),
        }
    };
    answer(&fields, &page, work).await
}
