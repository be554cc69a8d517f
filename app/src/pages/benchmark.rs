use arena_model::arena::{Catalog, DEFAULT_REPEATS, DEFAULT_TOP_K, Engine, Preset, SEED_SIZE, TOP_K, Target};
use leptos::prelude::*;

use crate::data;
use crate::ui::{Pairs, choices, field, loaded, page_heading, query_pairs, select};

#[component]
pub fn BenchmarkPage() -> impl IntoView {
    let pairs = query_pairs();
    let catalog = Resource::new(|| (), |()| data::catalog());
    view! {
        {page_heading("Benchmark", "Put every query of the chosen scenarios to each target, in a schema of its own, and keep the report.")}
        {loaded(catalog, move |catalog| form(catalog, &pairs.get_untracked()))}
    }
}

fn form(catalog: &Catalog, pairs: &Pairs) -> AnyView {
    let checkbox = |name: &'static str, value: &str, label: String, by_default: bool| {
        let checked =
            if pairs.get("error").is_some() { pairs.all(name).any(|chosen| chosen == value) } else { by_default };
        view! { <label class="switch"><input type="checkbox" name=name value=value.to_owned() checked=checked />{label}</label> }
    };
    let scenario = |preset: &Preset| {
        checkbox(
            "scenarios",
            &preset.id,
            format!("{} {}", preset.id, preset.title),
            !preset.targets.contains(&Target::Hardened),
        )
    };
    let target = |target: &Target| checkbox("targets", target.as_str(), target.label().into(), true);
    let number = |label, name: &'static str, default: u32, least: u32, most: u32| {
        field(
            label,
            view! { <input type="number" name=name required min=least max=most value=pairs.or(name, &default.to_string()) /> },
        )
    };
    let smallest = catalog.baseline_seed_size.max(*SEED_SIZE.start());
    view! {
        <form class="controls" method="post" action="/forms/benchmark" aria-label="Start a benchmark">
            <div class="row">
                {field("Label", view! { <input type="text" name="label" required maxlength="40" value=pairs.or("label", "manual") /> })}
                {select("Caller", "caller_id", choices(catalog.personas.iter().map(|persona| &persona.user_id)), pairs.or("caller_id", &catalog.personas[0].user_id))}
                {select("Engine", "engine", choices(Engine::ALL), pairs.or("engine", Engine::default().as_str()))}
                {number("Top-k", "top_k", DEFAULT_TOP_K, *TOP_K.start(), *TOP_K.end())}
                {number("Rows in each table", "seed_size", smallest, smallest, *SEED_SIZE.end())}
                {number("Repeats", "repeats", DEFAULT_REPEATS, 1, 10)}
            </div>
            <fieldset class="options"><legend>"Scenarios"</legend>{catalog.presets.iter().map(scenario).collect_view()}</fieldset>
            <fieldset class="options"><legend>"Targets"</legend>{Target::ALL.iter().map(target).collect_view()}</fieldset>
            {super::refusal(pairs)}
            <div class="row"><button class="primary">"Start the benchmark"</button></div>
        </form>
    }
    .into_any()
}
