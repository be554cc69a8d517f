use arena_model::Report;
use arena_store::Depth;
use axum::Extension;
use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderName, header};
use axum::response::{Html, IntoResponse};
use axum::routing::get;

use super::Shared;
use super::error::{Error, Result};
use crate::verbs::export::{self, Format};
use crate::web::service::Service;

const FILES: [(&str, Format, &str); 5] = [
    ("report.sarif", Format::Sarif, "application/sarif+json"),
    ("report.json", Format::Json, "application/json"),
    ("report.md", Format::Markdown, "text/markdown; charset=utf-8"),
    ("report.html", Format::Html, "text/html; charset=utf-8"),
    ("report.xml", Format::Junit, "application/xml"),
];

/// A document that has its style inside, and nothing else.
pub const STANDALONE: [(HeaderName, &str); 1] =
    [(header::CONTENT_SECURITY_POLICY, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")];

pub fn router() -> Router {
    Router::new()
        .route("/runs/{id}/{file}", get(own_file))
        .route("/s/{token}", get(shared_page))
        .route("/s/{token}/{file}", get(shared_file))
}

async fn own_file(Extension(service): Shared, Path((id, file)): Path<(String, String)>) -> Result<impl IntoResponse> {
    let detail = service.run(&id, Depth::Whole).await?;
    // Not the whole id, which on a server without accounts would pass the run's address on with the file.
    download(&detail.report.ok_or_else(|| Error::not_found("This run has no report."))?, &file, &detail.run.id[..8])
}

async fn shared(service: &Service, token: &str) -> Result<Report> {
    service.store.shared_report(token).await?.ok_or_else(|| Error::not_found("This link is wrong, expired or revoked."))
}

async fn shared_page(Extension(service): Shared, Path(token): Path<String>) -> Result<impl IntoResponse> {
    Ok((
        STANDALONE,
        [("x-robots-tag", "noindex")],
        Html(export::render(&shared(&service, &token).await?, Format::Html)?),
    ))
}

async fn shared_file(
    Extension(service): Shared,
    Path((token, file)): Path<(String, String)>,
) -> Result<impl IntoResponse> {
    download(&shared(&service, &token).await?, &file, "shared")
}

fn download(report: &Report, file: &str, stem: &str) -> Result<impl IntoResponse + use<>> {
    let found = FILES.into_iter().find(|(name, ..)| *name == file);
    let (name, format, content_type) = found.ok_or_else(|| Error::not_found("There is no such export."))?;
    let disposition = format!("attachment; filename=\"leak-arena-{stem}-{name}\"");
    Ok((
        [(header::CONTENT_TYPE, content_type.into()), (header::CONTENT_DISPOSITION, disposition)],
        export::render(report, format)?,
    ))
}
