//! The pages that run what the operator's config names.

use arena_model::RunKind;
use arena_model::cache::{DEFAULT_SEED, OwnStore};
use arena_model::runs::NamedTarget;
use leptos::prelude::*;

use crate::data;
use crate::ui::{choices, code, field, loaded, names, page_heading, query_pairs, select, table};

const SCHEMAS: &str =
    "targets:\n  migrations: {sql: db/migrations, role: app}\n  staging: {dsn_env: STAGING_DSN, live: true}";
const SERVICES: &str =
    "targets:\n  memory: {command: python mem0_bridge.py}\n  agent: {adk: \"http://localhost:8000\"}";
const SERVERS: &str = "targets:\n  gateway:\n    cache: {url: \"http://localhost:8000/v1\", model: NAME, a: {key_env: KEY_A}, b: {key_env: KEY_B}}";

#[component]
pub fn AuditPage() -> impl IntoView {
    let lead = "Prove leaks in your own schema. It is rebuilt in a throwaway database, and yours is never written to.";
    view! { {page_heading("Audit", lead)}{refusal()}{targets(RunKind::Audit, "Audit", SCHEMAS)} }
}

#[component]
pub fn ProbePage() -> impl IntoView {
    let lead = "Plant canaries in your own app or memory service as several users, and look for them as the others. \
        It deletes what it wrote where the target has a way to, and the report lists the rest.";
    view! { {page_heading("Probe", lead)}{refusal()}{targets(RunKind::Probe, "Probe", SERVICES)} }
}

#[component]
pub fn CachesPage() -> impl IntoView {
    let pairs = query_pairs().get_untracked();
    view! {
        {page_heading("Caches", "Find out whether one tenant can reach what another has put in a shared cache.")}
        {refusal()}
        <h2>"A model server's prefix cache"</h2>
        {targets(RunKind::CacheAudit, "Audit", SERVERS)}
        <h2>"The gate of a shared page store"</h2>
        <p>"Fourteen cases, a random workload and an erasure, against the gate and against a store with none."</p>
        <form class="row" method="post" action="/forms/isolation">
            {select("Store", "backend", choices(OwnStore::ALL), pairs.or("backend", OwnStore::default().as_str()))}
            {field("Seed", view! { <input type="number" name="seed" min="0" value=pairs.or("seed", &DEFAULT_SEED.to_string()) /> })}
            <button class="primary">"Run the benchmark"</button>
        </form>
    }
}

fn refusal() -> impl IntoView {
    let pairs = query_pairs();
    move || super::refusal(&pairs.read())
}

fn targets(kind: RunKind, verb: &'static str, sample_config: &'static str) -> AnyView {
    let row = move |target: &NamedTarget| {
        view! {
            <tr class="centred">
                <th scope="row"><b>{target.name.clone()}</b></th>
                <td class="breakable">{target.description.clone()}</td>
                <td>
                    <form method="post" action=format!("/forms/{kind}")>
                        <button class="primary" name="target" value=target.name.clone() aria-label=format!("{verb} {}", target.name)>{verb}</button>
                    </form>
                </td>
            </tr>
        }
        .into_any()
    };
    let list = move |targets: &Vec<NamedTarget>| match targets.as_slice() {
        [] => view! { <p class="staged">"This server has no such target yet."</p> }.into_any(),
        _ => table("Targets", names(["Target", "Source", "Action"]), targets.iter().map(row).collect()),
    };
    view! {
        {loaded(Resource::new(move || kind, data::targets), list)}
        <p>"To add a target, name it in a config file and start the server with "<code>"--config"</code>"."</p>
        {code(sample_config)}
    }
    .into_any()
}
