//! What a run would do with each operation, for `--dry-run`.

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::config::lists;
use super::recipe::{Effort, Fill, draft};
use super::surface::{Action, Hazard, Operation};
use super::{Spec, opening};

pub struct Plan {
    /// Each operation and what is done with it, in the order of the run.
    pub steps: Vec<(String, String)>,
    pub budget: usize,
}

/// It reads the document and the list of tools, and calls none of them.
pub async fn plan(spec: &Spec, cancel: &CancellationToken) -> Result<Plan> {
    let opening::Opened { wire, mut operations, .. } = opening::open(spec, cancel, true).await?;
    if let Some(server) = wire.mcp {
        server.close().await;
    }
    let stage = |own: &Operation| {
        [Action::Create, Action::Update, Action::Read, Action::Delete].iter().position(|action| *action == own.action)
    };
    operations.sort_by_key(|own| (!spec.allows(own), own.hazard.is_some(), stage(own), own.path.len()));
    Ok(Plan { steps: operations.iter().map(|own| (own.name.clone(), step(spec, own))).collect(), budget: wire.budget })
}

fn step(spec: &Spec, operation: &Operation) -> String {
    let fills = draft(operation, Effort::Rich).fills;
    let named = |is_it: fn(&Fill) -> bool, start: &str| {
        let names: Vec<String> =
            fills.iter().filter(|(_, fill)| is_it(fill)).map(|(field, _)| operation.address(*field)).collect();
        if names.is_empty() { String::new() } else { format!(" {start} {}.", names.join(", ")) }
    };
    let what = match (operation.hazard, operation.action) {
        _ if lists(&spec.app.skip, &operation.name) => return "Not called: the config skips it.".into(),
        (Some(Hazard::Session), _) => return "Not called: it signs a user up, in or out.".into(),
        (Some(Hazard::Store), _) if !spec.allows(operation) => return "Not called: it may end the whole store.".into(),
        _ if !spec.allows(operation) => return "Not called: it may write, and needs --disposable or `writes`.".into(),
        (Some(_), _) => "Tried last, and never as the owner.",
        (_, Action::Read) => "Read as each caller.",
        (_, Action::Create) => "Called as each caller.",
        (_, Action::Update) => "Updates the probe's objects as each caller.",
        (_, Action::Delete) => "Deletes the probe's objects as each caller.",
    };
    let texts = named(|fill| matches!(fill, Fill::Text(_)), if operation.reads() { "Asks in" } else { "Plants in" });
    format!("{what}{}{texts}", named(|fill| *fill == Fill::NewId, "Needs"))
}
