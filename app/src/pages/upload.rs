//! The two pages that take a file: a trace to analyse, and a zip to scan.

use leptos::ev::{DragEvent, SubmitEvent};
use leptos::html::{Form, Input};
use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::hooks::use_navigate;

use crate::ui::{field, page_heading, query_pairs};

const KEPT: &str = "It is analysed in this server's memory. Only the report is stored, with its values masked.";

#[component]
pub fn TracePage() -> impl IntoView {
    let lead = "See what one run of your agent leaked. It reads OpenTelemetry, Langfuse, LangSmith, ADK sessions and chat logs.";
    let text = view! { <textarea name="text" rows="12" spellcheck="false" placeholder=r#"{"events": [{"channel": "tool_call", "content": "..."}]}"#></textarea> };
    let example = view! { <button name="example" value="1">"Try the example"</button> };
    view! {
        {page_heading("Trace", lead)}
        {upload("/trace", field("Paste JSON or JSON Lines", text), "Or drop a file", "Analyse", example.into_any())}
    }
}

#[component]
pub fn ScanPage() -> impl IntoView {
    view! {
        {page_heading("Scan", "Find credentials and personal data in source code, and the calls that send them to logs, memory or other services.")}
        {upload("/scan", ().into_any(), "Drop a zip of the code", "Scan", ().into_any())}
    }
}

/// With WASM the form is sent in the background, so what was pasted stays if it is turned away.
fn upload(page: &'static str, first: AnyView, file_label: &'static str, verb: &'static str, more: AnyView) -> AnyView {
    let (pairs, navigate) = (query_pairs(), use_navigate());
    let (form, file, is_busy) = (NodeRef::<Form>::new(), NodeRef::<Input>::new(), RwSignal::new(false));
    let submit = move |event: SubmitEvent| {
        let is_example = event.submitter().is_some_and(|button| button.has_attribute("name"));
        let Some(fields) =
            form.get().filter(|_| !is_example).and_then(|form| web_sys::FormData::new_with_form(&form).ok())
        else {
            return;
        };
        event.prevent_default();
        is_busy.set(true);
        let navigate = navigate.clone();
        spawn_local(async move {
            let send = async { gloo_net::http::Request::post(&format!("/forms{page}")).body(fields)?.send().await };
            let origin = window().location().origin().unwrap_or_default();
            let next = match send.await {
                Ok(response) if response.redirected() => response.url().trim_start_matches(&origin).to_owned(),
                _ => format!("{page}?error=The+server+did+not+take+it.+The+limit+is+128+MiB."),
            };
            is_busy.try_set(false);
            navigate(&next, Default::default());
        });
    };
    let drop = move |event: DragEvent| {
        let dropped = event.data_transfer().and_then(|transfer| transfer.files()).filter(|files| files.length() > 0);
        if let Some((input, files)) = file.get().zip(dropped) {
            event.prevent_default();
            input.set_files(Some(&files));
        }
    };
    view! {
        {move || super::refusal(&pairs.read())}
        <form class="controls" node_ref=form method="post" action=format!("/forms{page}") enctype="multipart/form-data"
            on:submit=submit on:drop=drop on:dragover=|event| event.prevent_default()>
            {first}
            {field(file_label, view! { <input node_ref=file type="file" name="file" /> })}
            <div class="row"><button class="primary" disabled=is_busy>{verb}</button>{more}<p class="meta">{KEPT}</p></div>
        </form>
    }
    .into_any()
}
