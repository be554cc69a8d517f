use arena_model::arena::{Change, Difference, Metrics, percent};
use arena_model::runs::Run;
use leptos::prelude::*;

use crate::data::{self, Changes, Comparison};
use crate::ui::{
    Tone, badge, loaded, moment, names, notice, outcome_badge, page_heading, query_pairs, run_badge, table,
};

#[component]
pub fn ComparePage() -> impl IntoView {
    let pairs = query_pairs();
    let comparison =
        Resource::new(move || pairs.read().all("run").map(String::from).collect::<Vec<_>>(), data::compare);
    view! {
        {page_heading("Compare runs", "What changed from the older run to the newer. Latency is shown, and never counts as a regression.")}
        {loaded(comparison, show)}
    }
}

fn show(Comparison { before, after, changes }: &Comparison) -> AnyView {
    let (settings, differences) = match changes {
        Changes::Arena { settings, differences } => (settings, differences),
        Changes::Html(html) => return view! { <div inner_html=html.clone()></div> }.into_any(),
    };
    let count = |change| differences.iter().filter(|difference| difference.change == change).count();
    let (regressions, unmatched) = (count(Change::Regression), count(Change::NotComparable));
    let tone = if regressions > 0 {
        Tone::Bad
    } else if unmatched > 0 {
        Tone::Warning
    } else {
        Tone::Good
    };
    let summary = format!(
        "Regressions: {regressions}. Improvements: {}. Not comparable: {unmatched}.",
        count(Change::Improvement)
    );
    let side = |name: &'static str, run: &Run, settings: &str| {
        view! {
            <div class="pane">
                <div class="verdict">
                    <h2>{name}": "<a href=format!("/runs/{}", run.id)>{run.label.clone()}</a></h2>
                    {run_badge(run)}
                    <p>{format!("{}; {settings}", moment(&run.created_at))}</p>
                </div>
            </div>
        }
    };
    view! {
        <div class="panes">{side("Before", before, &settings[0])}{side("After", after, &settings[1])}</div>
        <div role="status">{notice(tone, &summary)}</div>
        {table("Changes", names(["Scenario", "Target", "Before", "After", "Change"]), differences.iter().map(row).collect())}
    }
    .into_any()
}

fn row(difference: &Difference) -> AnyView {
    let cell = |metrics: &Option<Metrics>| match metrics {
        Some(metrics) => {
            let (leaking, rows) = (percent(metrics.queries_leaking_pct), percent(metrics.leaked_row_share_pct));
            let figures = format!(
                "leaking {leaking}, rows {rows}, recall {}, {} ms",
                percent(metrics.authorized_recall_pct),
                metrics.latency_text()
            );
            view! { <td>{outcome_badge(metrics)}<p class="meta">{figures}</p></td> }.into_any()
        }
        None => view! { <td class="meta">"Not run"</td> }.into_any(),
    };
    let (tone, word) = match difference.change {
        Change::Regression => (Tone::Bad, "Regression"),
        Change::Improvement => (Tone::Good, "Improvement"),
        Change::Same => (Tone::Neutral, "No change"),
        Change::NotComparable => (Tone::Warning, "Not comparable"),
    };
    view! {
        <tr data-change=difference.change.as_str()>
            <th scope="row"><b>{difference.scenario.clone()}</b>" "{difference.title.clone()}</th>
            <td>{difference.target.label()}</td>
            {cell(&difference.before)}
            {cell(&difference.after)}
            <td>{badge(tone, word)}</td>
        </tr>
    }
    .into_any()
}
