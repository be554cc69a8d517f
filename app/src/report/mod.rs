//! A report, as its page and its HTML export both show it. Nothing here needs the router or a script.

mod arena;
mod audit;
mod outline;
mod trace;

use arena_model::ReportOutcome;
use arena_model::runs::RunReport;
use leptos::prelude::*;

use crate::ui::{Tone, notice};

pub fn view(report: &RunReport) -> AnyView {
    match report {
        RunReport::Arena(report) => arena::view(report),
        RunReport::Audit(report) => audit::view(report),
        _ => report.outline().map(|own| outline::view(&own, report.outcome())).into_any(),
    }
}

fn verdict(outcome: ReportOutcome, summary: &str, notes: &[String]) -> AnyView {
    headline(outcome, outcome.into(), outcome.label(), summary, notes)
}

fn headline(outcome: ReportOutcome, tone: Tone, word: &str, summary: &str, notes: &[String]) -> AnyView {
    view! {
        <section class=format!("headline {}", tone.class()) aria-label="Verdict" data-outcome=outcome.as_str()>
            <strong>{tone.icon()}{word.to_owned()}</strong>
            <p>{summary.to_owned()}</p>
        </section>
        {notes.iter().map(|note| notice(Tone::Warning, note)).collect_view()}
    }
    .into_any()
}
