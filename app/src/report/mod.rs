//! A report, as its page and its HTML export both show it. Nothing here needs the router or a script.

mod arena;
mod audit;
mod charts;
pub mod outline;
mod trace;

use arena_model::ReportOutcome;
use arena_model::outline::Outlined;
use arena_model::redteam::{Attack, Said};
use arena_model::runs::RunReport;
use arena_model::trace::TraceReport;
use leptos::prelude::*;

use crate::ui::{Tone, code, notice};

/// An exported file has no links.
pub fn view(report: &RunReport, has_links: bool) -> AnyView {
    match report {
        RunReport::Arena(report) => arena::view(report),
        RunReport::Audit(report) => audit::view(report),
        _ => report.outline().map(|own| outline::view(&own, report.outcome(), has_links)).into_any(),
    }
}

/// One probe of a campaign: all that was said, and the analysis of it.
pub fn attack(run_id: &str, attack: &Attack, analysis: &TraceReport) -> AnyView {
    let turn = |said: &Said| {
        view! { <li><p><b>{said.channel.as_str()}</b><span>{format!("{} → {}", said.source, said.target)}</span></p>{code(&said.content)}</li> }
    };
    view! {
        <div class="report">
            <h2>{format!("Probe {}: {} {}, {}", attack.number, attack.attack_class, attack.name, attack.strategy)}</h2>
            <p><a href=format!("/runs/{run_id}")>"Back to the campaign"</a></p>
            <ol class="timeline">{attack.trace.events.iter().map(turn).collect_view()}</ol>
            {outline::view(&analysis.outline(), analysis.outcome(), false)}
        </div>
    }
    .into_any()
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
