use arena_model::runs::Run;
use leptos::prelude::*;

use crate::data::{self, Comparison};
use crate::ui::{loaded, moment, page_heading, query_pairs, run_badge};

#[component]
pub fn ComparePage() -> impl IntoView {
    let pairs = query_pairs();
    let comparison =
        Resource::new(move || pairs.read().all("run").map(String::from).collect::<Vec<_>>(), data::compare);
    view! {
        {page_heading("Compare runs", "What changed from the older run to the newer.")}
        {loaded(comparison, show)}
    }
}

fn show(Comparison { before, after, changes }: &Comparison) -> AnyView {
    let side = |name: &'static str, run: &Run| {
        view! {
            <div class="pane">
                <div class="verdict">
                    <h2>{name}": "<a href=format!("/runs/{}", run.id)>{run.label.clone()}</a></h2>
                    {run_badge(run)}
                    <p>{moment(&run.created_at)}</p>
                </div>
            </div>
        }
    };
    view! {
        <div class="panes">{side("Before", before)}{side("After", after)}</div>
        <div inner_html=changes.clone()></div>
    }
    .into_any()
}
