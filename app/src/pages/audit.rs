use arena_model::audit::AuditTarget;
use leptos::prelude::*;

use crate::data;
use crate::ui::{code, loaded, names, page_heading, query_pairs, table};

const SAMPLE_CONFIG: &str =
    "targets:\n  migrations: {sql: db/migrations, role: app}\n  staging: {dsn_env: STAGING_DSN, live: true}";

#[component]
pub fn AuditPage() -> impl IntoView {
    let pairs = query_pairs();
    let targets = Resource::new(|| (), |()| data::audit_targets());
    view! {
        {page_heading("Audit", "Prove leaks in your own schema. It is rebuilt in a throwaway database, and yours is never written to.")}
        {move || super::refusal(&pairs.read())}
        {loaded(targets, |targets| table("Targets", names(["Target", "Source", "Action"]), targets.iter().map(row).collect()))}
        <p>"To add a target, name it in a config file and start the server with "<code>"--config"</code>"."</p>
        {code(SAMPLE_CONFIG)}
    }
}

fn row(target: &AuditTarget) -> AnyView {
    view! {
        <tr class="centred">
            <th scope="row"><b>{target.name.clone()}</b></th>
            <td>{target.description.clone()}</td>
            <td>
                <form method="post" action="/forms/audit">
                    <button class="primary" name="target" value=target.name.clone() aria-label=format!("Audit {}", target.name)>"Audit"</button>
                </form>
            </td>
        </tr>
    }
    .into_any()
}
