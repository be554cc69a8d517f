use anyhow::Result;
use arena_model::{Report, RunKind};
use arena_scan::Source;
use arena_trace::Settings;

use super::checkout::repository;
use super::frame::{Frame, Subject};
use super::traces::turned_off;
use crate::config::Terms;

/// A credential fails it, and so does a score under `floor`.
pub fn run(source: &Source, settings: &Settings, floor: Option<f64>, terms: &Terms) -> Result<Report> {
    let (subject, terms) = match source {
        Source::Path(path) => {
            (Subject { findings_from: path.is_dir().then(|| path.clone()), ..Subject::at(path) }, terms.clone())
        }
        // It is no part of the checkout that the command runs in.
        Source::Repository { address, branch, .. } => {
            let identity = format!("{} {}", repository(address), branch.as_deref().unwrap_or_default());
            (Subject { identity, ..Subject::named(source.name()) }, Terms { folder: None, ..terms.clone() })
        }
        Source::Zip { .. } | Source::Files(_) => (Subject::named(source.name()), terms.clone()),
    };
    let frame = Frame::new(RunKind::Scan, Subject { turned_off: turned_off(settings), ..subject }, &terms);
    let (head, detail) = arena_scan::scan(source, settings, floor, &frame.acceptance)?;
    Ok(frame.conclude(head, detail))
}
