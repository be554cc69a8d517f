use leptos::prelude::*;
use leptos_router::hooks::use_location;

const SECTIONS: [(&str, &str); 12] = [
    ("/", "Arena"),
    ("/sandbox", "Sandbox"),
    ("/corpus", "Corpus"),
    ("/benchmark", "Benchmark"),
    ("/audit", "Audit"),
    ("/probe", "Probe"),
    ("/caches", "Caches"),
    ("/trace", "Trace"),
    ("/scenarios", "Playground"),
    ("/redteam", "Red team"),
    ("/scan", "Scan"),
    ("/runs", "Runs"),
];

#[component]
pub fn Header() -> impl IntoView {
    let location = use_location();
    let link = move |(href, label): (&'static str, &'static str)| {
        let is_current = move || {
            let path = location.pathname.get();
            path == href || (href == "/runs" && (path.starts_with("/runs/") || path == "/compare"))
        };
        view! { <a href=href aria-current=move || is_current().then_some("page")>{label}</a> }
    };
    let here = move || format!("{}?{}", location.pathname.get(), location.search.get().trim_start_matches('?'));
    view! {
        <a class="skip" href="#main" rel="external">"Skip to the content"</a>
        <header class="top">
            <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="20" height="20" />"leak-arena"</a>
            <nav aria-label="Sections">{SECTIONS.map(link)}</nav>
            // The stylesheet shows only the theme that is not in use.
            <form method="post" action="/forms/theme">
                <input type="hidden" name="back" value=here />
                <button class="quiet to-dark" name="theme" value="dark">"Dark theme"</button>
                <button class="quiet to-light" name="theme" value="light">"Light theme"</button>
            </form>
        </header>
    }
}
