use std::fmt::Display;

use leptos::prelude::*;

pub fn field(label: &'static str, control: impl IntoView + 'static) -> AnyView {
    view! { <label class="field"><span>{label}</span>{control}</label> }.into_any()
}

/// Options whose labels are their values.
pub fn choices<T: Display>(values: impl IntoIterator<Item = T>) -> Vec<(String, String)> {
    values.into_iter().map(|value| (value.to_string(), value.to_string())).collect()
}

/// A labelled list of `(value, label)` options. A chosen value that is not among them is added.
pub fn select(
    label: &'static str,
    name: &'static str,
    mut options: Vec<(String, String)>,
    chosen: impl Into<Signal<String>>,
) -> AnyView {
    let chosen = chosen.into();
    let at_first = chosen.get_untracked();
    if options.iter().all(|(value, _)| *value != at_first) {
        options.push((at_first.clone(), at_first));
    }
    let option = move |(value, label): (String, String)| {
        let own = value.clone();
        let is_chosen = Signal::derive(move || chosen.get() == own);
        // The attribute is for the server's HTML; once a user has picked, only the property counts.
        view! { <option value=value selected=is_chosen prop:selected=is_chosen>{label}</option> }
    };
    field(label, view! { <select name=name>{options.into_iter().map(option).collect_view()}</select> })
}
