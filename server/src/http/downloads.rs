use std::sync::Arc;

use arena_store::Depth;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;

use super::Shared;
use super::error::{Error, Result};
use crate::export::{self, Format};
use crate::service::Service;

const FILES: [(&str, Format, &str); 5] = [
    ("report.sarif", Format::Sarif, "application/sarif+json"),
    ("report.json", Format::Json, "application/json"),
    ("report.md", Format::Markdown, "text/markdown; charset=utf-8"),
    ("report.html", Format::Html, "text/html; charset=utf-8"),
    ("report.xml", Format::Junit, "application/xml"),
];

pub fn router() -> Router<Arc<Service>> {
    Router::new().route("/runs/{id}/{file}", get(download))
}

async fn download(State(service): Shared, Path((id, file)): Path<(String, String)>) -> Result<impl IntoResponse> {
    let found = FILES.into_iter().find(|(name, ..)| *name == file);
    let (name, format, content_type) = found.ok_or_else(|| Error::not_found("There is no such export."))?;
    let detail = service.store.get(&id, Depth::Whole).await?.ok_or_else(Error::no_such_run)?;
    let report = detail.report.ok_or_else(|| Error::not_found("This run has no report."))?;
    // Not the whole id, which would pass the share link on with the file.
    let disposition = format!("attachment; filename=\"leak-arena-{}-{name}\"", &detail.run.id[..8]);
    Ok((
        [(header::CONTENT_TYPE, content_type.into()), (header::CONTENT_DISPOSITION, disposition)],
        export::render(&report, format)?,
    ))
}
