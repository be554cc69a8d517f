//! Reports that were written before: to a file, to the database, or by another process.

mod format_1;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use arena_model::verdict::About;
use arena_model::{Report, RunKind, arena, audit, cache, certificate, probe, redteam};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::signing;

/// What tells a report's kind and format.
#[derive(Deserialize)]
struct Marks {
    about: Option<About>,
    schema: Option<String>,
    report: Option<String>,
    scan: Option<String>,
}

impl Marks {
    fn kind(&self) -> Option<RunKind> {
        Some(match (self, self.schema.as_deref().unwrap_or_default()) {
            (Self { about: Some(about), .. }, _) => RunKind::of_verb(&about.verb)?,
            (Self { report: Some(_), .. }, _) => RunKind::Trace,
            (Self { scan: Some(_), .. }, _) => RunKind::Scan,
            (_, arena::REPORT_SCHEMA) => RunKind::Arena,
            (_, audit::REPORT_SCHEMA) => RunKind::Audit,
            (_, probe::REPORT_SCHEMA) => RunKind::Probe,
            (_, cache::ISOLATION_SCHEMA) => RunKind::Isolation,
            (_, cache::AUDIT_SCHEMA) => RunKind::CacheAudit,
            (_, certificate::SCHEMA) => RunKind::Certificate,
            (_, redteam::CAMPAIGN_SCHEMA) => RunKind::Redteam,
            _ => return None,
        })
    }
}

/// A verb's JSON output: one report, or the list that `run` prints of several.
pub fn documents(json: &str) -> Result<Vec<Report>> {
    match json.trim_start().starts_with('[') {
        true => serde_json::from_str::<Vec<&RawValue>>(json)?.iter().map(|one| document(one.get(), "")).collect(),
        false => Ok(vec![document(json, "")?]),
    }
}

/// A report under the name of its kind, as it is stored and pushed. `time` is for one that does not have its own.
pub fn tagged(json: &str, time: &str) -> Result<Report> {
    let mut named: BTreeMap<RunKind, &RawValue> = serde_json::from_str(json)?;
    let only = named.pop_first().filter(|_| named.is_empty());
    let (kind, inner) = only.ok_or_else(|| anyhow!("must have one key, which is the kind of report"))?;
    let report = document(inner.get(), time)?;
    if report.kind() == kind { Ok(report) } else { Err(anyhow!("is not a report of {kind}")) }
}

fn document(json: &str, time: &str) -> Result<Report> {
    let not_whole = |error: serde_json::Error| anyhow!("is not a whole report: {error}");
    let marks = match serde_json::from_str::<Marks>(json) {
        Err(error) if !error.is_data() => return Err(not_whole(error)),
        marks => marks.ok(),
    };
    let (kind, marks) = (marks.and_then(|marks| Some((marks.kind()?, marks))))
        .ok_or_else(|| anyhow!("is not a JSON report of leak-arena or agentleak"))?;
    let report = match marks.about {
        _ if kind == RunKind::Certificate => serde_json::from_str(json).map(signing::as_report),
        Some(_) => Report::parse(kind, json),
        None => format_1::upgrade(kind, json, time),
    };
    report.map_err(not_whole)
}
