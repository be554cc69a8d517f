use anyhow::Result;
use arena_cache::prefix;
use arena_model::{Report, RunKind};

use super::Setting;
use super::frame::{Frame, Subject};

pub async fn run(server: &prefix::Config, setting: Setting<'_>) -> Result<Option<Report>> {
    let address = arena_http::shown(&arena_http::parse_url("url", &server.url)?);
    let subject = Subject::named(format!("{} at {address}", server.model));
    let frame = Frame::new(RunKind::CacheAudit, subject, setting.terms);
    let audited = prefix::audit(server, setting.progress, setting.cancel).await?;
    Ok(audited.map(|(head, detail)| frame.conclude(head, detail)))
}
