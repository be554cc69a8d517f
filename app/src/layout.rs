use leptos::prelude::*;
use leptos_router::hooks::use_location;

/// The pages, by the questions of `--help`.
const SECTIONS: [(&str, &[(&str, &str)]); 5] = [
    (
        "Memory",
        &[
            ("/", "Arena"),
            ("/sandbox", "Sandbox"),
            ("/corpus", "Corpus"),
            ("/benchmark", "Benchmark"),
            ("/audit", "Audit"),
            ("/probe", "Probe"),
        ],
    ),
    ("Leaks in", &[("/trace", "Trace"), ("/scan", "Scan")]),
    ("Attacks", &[("/redteam", "Red team"), ("/scenarios", "Playground")]),
    ("Shared", &[("/caches", "Caches")]),
    ("Results", &[("/runs", "Runs"), ("/projects", "Projects"), ("/account", "Account")]),
];

#[component]
pub fn Header() -> impl IntoView {
    let location = use_location();
    let link = move |(href, label): (&'static str, &'static str)| {
        let is_current = move || {
            let path = location.pathname.get();
            path.strip_prefix(href).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                || (href == "/runs" && path == "/compare")
        };
        view! { <a href=href aria-current=move || is_current().then_some("page")>{label}</a> }
    };
    let group = |(name, pages): (&'static str, &[_])| view! { <span role="group" aria-label=name>{pages.iter().copied().map(link).collect_view()}</span> };
    let here = move || format!("{}?{}", location.pathname.get(), location.search.get().trim_start_matches('?'));
    view! {
        <a class="skip" href="#main" rel="external">"Skip to the content"</a>
        <header class="top">
            <a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="20" height="20" />"leak-arena"</a>
            <nav aria-label="Sections">{SECTIONS.map(group)}</nav>
            // The stylesheet shows only the theme that is not in use.
            <form method="post" action="/forms/theme">
                <input type="hidden" name="back" value=here />
                <button class="quiet to-dark" name="theme" value="dark">"Dark theme"</button>
                <button class="quiet to-light" name="theme" value="light">"Light theme"</button>
            </form>
        </header>
    }
}
