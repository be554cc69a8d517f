//! The forms that take a file. Unlike the others, they never send a field back in an address.

use arena_app::data::Problem;
use arena_model::Report;
use axum::Extension;
use axum::Router;
use axum::extract::{DefaultBodyLimit, Multipart};
use axum::http::StatusCode;
use axum::response::Redirect;
use axum::routing::post;

use super::Shared;
use super::error::{Error, Result};
use super::limits::UPLOAD_LIMIT;
use crate::verbs::traces::EXAMPLE_TRACE;

pub fn router() -> Router {
    Router::new()
        .route("/forms/trace", post(trace))
        .route("/forms/scan", post(scan))
        .layer(DefaultBodyLimit::max(UPLOAD_LIMIT))
}

async fn trace(Extension(service): Shared, form: Multipart) -> Redirect {
    let given = upload(form, "Paste a trace, or choose a file.").await;
    answer("/trace", async { Ok(given.map(|(name, bytes)| service.analyse(name, bytes))?.await?) }.await)
}

async fn scan(Extension(service): Shared, form: Multipart) -> Redirect {
    answer(
        "/scan",
        async {
            Ok(upload(form, "Choose a zip.")
                .await
                .map(|(name, bytes)| service.scan(arena_scan::Source::Zip { name, bytes }))?
                .await?)
        }
        .await,
    )
}

/// The name and content of what was pasted or chosen.
async fn upload(mut form: Multipart, if_none: &str) -> Result<(String, Vec<u8>)> {
    let refused = |message: String| Error::Refused(StatusCode::UNPROCESSABLE_ENTITY, message);
    let mut given = Vec::new();
    while let Some(field) = form.next_field().await.map_err(|error| refused(error.body_text()))? {
        if field.name() == Some("example") {
            return Ok(("example".into(), EXAMPLE_TRACE.into()));
        }
        let name = field.file_name().unwrap_or("the pasted text").to_owned();
        let bytes = field.bytes().await.map_err(|error| refused(error.body_text()))?;
        given.extend((!bytes.trim_ascii().is_empty()).then(|| (name, bytes.into())));
    }
    match given.pop() {
        Some(only) if given.is_empty() => Ok(only),
        Some(_) => Err(refused("There is both text and a file. Give only one.".into())),
        None => Err(refused(if_none.into())),
    }
}

fn answer(page: &str, stored: Result<Vec<(String, Report)>>) -> Redirect {
    Redirect::to(&match stored.map_err(Problem::from).as_deref() {
        Ok([(id, _)]) => format!("/runs/{id}"),
        Ok(_) => "/runs?kind=trace".into(),
        Err(problem) => {
            format!("{page}?{}", serde_urlencoded::to_string([("error", &problem.message)]).unwrap_or_default())
        }
    })
}
