use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos_router::hooks::use_params_map;

use crate::data::{self, RunView};
use crate::ui::{Tone, code, duration, loaded_or, moment, notice, problem, query_pairs, run_badge};

const POLL: Duration = Duration::from_millis(250);

#[component]
pub fn RunPage() -> impl IntoView {
    let params = use_params_map();
    let pairs = query_pairs();
    let chosen = move || (params.read().get("id").unwrap_or_default(), pairs.read().parse("attack").ok().flatten());
    let detail = Resource::new(chosen, |(id, attack)| data::run(id, attack, cfg!(feature = "ssr")));
    let show = move |loaded: &RunView| {
        let body = match loaded.run.outcome {
            Some(_) => view! { <div inner_html=loaded.report.html.clone()></div> }.into_any(),
            None if loaded.run.status.is_active() => active(loaded, move || detail.refetch()),
            None => view! { {notice(Tone::Warning, &loaded.run.summary)}{code(&loaded.logs.join("\n"))} }.into_any(),
        };
        view! { {heading(loaded)}{body} }.into_any()
    };
    view! { <leptos_meta::Title text="Run" />{loaded_or(detail, show, |cause| view! { <h1>"Run"</h1>{problem(cause)} }.into_any())} }
}

fn heading(RunView { run, is_certifiable, .. }: &RunView) -> AnyView {
    let export = |(name, extension): (&'static str, &str)| {
        view! { <a class="button" href=format!("/runs/{}/report.{extension}", run.id) download="">{name}</a> }
    };
    let certify = is_certifiable.then(|| {
        view! { <form method="post" action=format!("/forms/certificate/{}", run.id)><button>"Certify the erasure"</button></form> }
    });
    let actions = match run.outcome {
        Some(_) => {
            let exports = [("JSON", "json"), ("Markdown", "md"), ("HTML", "html"), ("SARIF", "sarif")].map(export);
            let share = view! { <a class="button" href=format!("/shares/{}", run.id)>"Share"</a> };
            view! { <nav class="actions" aria-label="Export">{exports}{certify}{share}</nav> }.into_any()
        }
        None => run_badge(run),
    };
    view! {
        <header class="page-heading title-row">
            <div>
                <h1>{run.label.clone()}</h1>
                <p>{format!("{}, {}", run.spec.kind().label(), moment(&run.created_at))}</p>
            </div>
            {actions}
        </header>
    }
    .into_any()
}

/// Live progress. Only its figures change, so the stop button keeps its focus.
fn active(first: &RunView, on_finish: impl Fn() + Copy + 'static) -> AnyView {
    let (latest, id) = (RwSignal::new(first.clone()), StoredValue::new(first.run.id.clone()));
    let poll = move || {
        let Some(id) = id.try_get_value() else { return };
        spawn_local(async move {
            match data::run(id, None, false).await {
                Ok(detail) if detail.run.status.is_active() => drop(latest.try_set(RunView::clone(&detail))),
                Ok(_) if !latest.is_disposed() => on_finish(),
                _ => {}
            }
        });
    };
    Effect::new(move || {
        let timer = set_interval_with_handle(poll, POLL).ok();
        on_cleanup(move || timer.iter().for_each(|timer| timer.clear()));
    });
    #[cfg(feature = "ssr")]
    use_context::<crate::RefreshWithoutWasm>().inspect(|refresh| refresh.0());

    let status = move || {
        let run = &latest.read().run;
        format!(
            "Step {} of {}, {}. {}",
            run.progress.step,
            run.progress.total_steps,
            duration(run.elapsed_ms),
            run.progress.current
        )
    };
    view! {
        <noscript inner_html=r#"<meta http-equiv="refresh" content="1">"#></noscript>
        <section class="controls" aria-label="Progress">
            <progress max="100" value=move || latest.read().run.progress.percent() aria-label="Progress"></progress>
            <form class="title-row" method="post" action=format!("/forms/kill/{}", first.run.id)>
                <p>{status}</p>
                <button class="danger">"Stop the run"</button>
            </form>
        </section>
        <pre class="log" tabindex="0"><code>{move || latest.read().logs.join("\n")}</code></pre>
    }
    .into_any()
}
