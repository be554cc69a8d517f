//! Small parts that every page uses. They take references and return finished views, so nothing is cloned twice.

mod badge;
mod form;
mod loading;
mod query;

use leptos::prelude::*;

#[cfg(feature = "ssr")]
pub use badge::verdict_of;
pub use badge::{Tone, badge, run_badge, verdict_badge};
pub use form::{choices, field, select};
pub use loading::{loaded, loaded_or, problem};
pub use query::{Pairs, query_pairs};

pub fn page_heading(title: &str, lead: &str) -> AnyView {
    view! {
        <leptos_meta::Title text=title.to_owned() />
        <header class="page-heading">
            <h1>{title.to_owned()}</h1>
            <p>{lead.to_owned()}</p>
        </header>
    }
    .into_any()
}

pub fn notice(tone: Tone, text: &str) -> AnyView {
    view! { <p class=format!("notice {}", tone.class())>{tone.icon()}<span>{text.to_owned()}</span></p> }.into_any()
}

/// Focusable, so that a keyboard can scroll it.
pub fn code(text: &str) -> AnyView {
    view! { <pre tabindex="0"><code>{text.to_owned()}</code></pre> }.into_any()
}

pub fn facts<N: Into<String>>(class: &'static str, facts: impl IntoIterator<Item = (N, String)>) -> AnyView {
    let fact = |(name, value): (N, String)| view! { <div><dt>{name.into()}</dt><dd>{value}</dd></div> };
    view! { <dl class=class>{facts.into_iter().map(fact).collect_view()}</dl> }.into_any()
}

/// A table that scrolls sideways by itself on a narrow screen.
pub fn table(caption: &str, columns: Vec<String>, rows: Vec<AnyView>) -> AnyView {
    view! {
        <div class="table" role="region" aria-label=caption.to_owned() tabindex="0">
            <table>
                <thead><tr>{columns.into_iter().map(|name| view! { <th scope="col">{name}</th> }).collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}

pub fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(String::from).into()
}

/// `2027-01-31T09:30:00Z` as `2027-01-31 09:30 UTC`.
pub fn moment(rfc3339: &str) -> String {
    format!("{} UTC", rfc3339.get(..16).unwrap_or(rfc3339).replace('T', " "))
}

pub fn duration(milliseconds: f64) -> String {
    if milliseconds < 1000.0 { format!("{milliseconds:.0} ms") } else { format!("{:.1} s", milliseconds / 1000.0) }
}
