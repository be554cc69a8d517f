//! One file for each route.

mod arena;
mod benchmark;
mod compare;
mod corpus;
mod redteam;
mod run;
mod runs;
mod sandbox;
mod scenarios;
mod targets;
mod team;
mod upload;

use leptos::prelude::*;

pub use arena::ArenaPage;
pub use benchmark::BenchmarkPage;
pub use compare::ComparePage;
pub use corpus::CorpusPage;
pub use redteam::RedteamPage;
pub use run::RunPage;
pub use runs::RunsPage;
pub use sandbox::SandboxPage;
pub use scenarios::ScenariosPage;
pub use targets::{AuditPage, CachesPage, ProbePage};
pub use team::{AccountPage, LoginPage, ProjectPage, ProjectsPage, RegisterPage, SharesPage};
pub use upload::{ScanPage, TracePage};

use crate::data::Problem;
use crate::ui::{Pairs, Tone, notice, page_heading, problem};

#[component]
pub fn NotFound() -> impl IntoView {
    view! {
        {page_heading("Not found", "")}
        {problem(&Problem { status: 404, message: "There is no page at this address.".into() })}
    }
}

/// Why the server turned a form away. It sends the form's fields back in the address, so nothing typed is lost.
fn refusal(pairs: &Pairs) -> Option<AnyView> {
    pairs.get("error").map(|message| view! { <div role="alert">{notice(Tone::Warning, message)}</div> }.into_any())
}
