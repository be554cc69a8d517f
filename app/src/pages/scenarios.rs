//! The playground: every ready trace, a click from its report.

use arena_model::scenarios::{PackInfo, ScenarioInfo};
use leptos::prelude::*;

use crate::data;
use crate::ui::{field, loaded, page_heading, query_pairs};

#[component]
pub fn ScenariosPage() -> impl IntoView {
    let (pairs, packs) = (query_pairs(), Resource::new(|| (), |()| data::packs()));
    view! {
        {page_heading("Playground", "Analyse a ready trace, to see what a report shows.")}
        {move || super::refusal(&pairs.read())}
        {loaded(packs, |packs| packs.iter().map(pack).collect_view().into_any())}
    }
}

fn pack(pack: &PackInfo) -> AnyView {
    let option =
        |own: &ScenarioInfo| view! { <option value=own.id.clone()>{format!("{}: {}", own.id, own.title)}</option> };
    let body = match &pack.import_with {
        Some(command) => view! { <p>{format!("Run {}.", command.replace('`', ""))}</p> }.into_any(),
        None => view! {
            <form class="row" method="post" action="/forms/scenario">
                {field("Scenario", view! { <select class="long" name="scenario_id">{pack.scenarios.iter().map(option).collect_view()}</select> })}
                <button class="primary" name="pack" value=pack.id.clone()>"Analyse"</button>
            </form>
        }
        .into_any(),
    };
    view! {
        <section class="controls" aria-label=pack.id.clone()>
            <h2>{pack.id.clone()}" "<span class="meta">{pack.description.clone()}</span></h2>
            {body}
            {pack.credits.iter().map(|credit| view! { <p class="meta">{format!("Credit: {credit}.")}</p> }).collect_view()}
        </section>
    }
    .into_any()
}
