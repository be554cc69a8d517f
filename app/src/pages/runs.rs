use arena_model::runs::{Run, RunFilter, RunStatus};
use arena_model::{ReportOutcome, RunKind};
use leptos::prelude::*;

use crate::data::{self, Problem, RunList};
use crate::ui::{
    Pairs, choices, duration, field, loaded, moment, names, page_heading, query_pairs, run_badge, select, table,
};

#[component]
pub fn RunsPage() -> impl IntoView {
    let pairs = query_pairs();
    let list = Resource::new(move || filter(&pairs.read()), |filter| async { data::runs(filter?).await });
    view! {
        {page_heading("Runs", "The runs of all your projects, the newest first.")}
        {move || filters(&pairs.read())}
        {loaded(list, move |list| runs(list, pairs.get_untracked()))}
    }
}

fn filter(pairs: &Pairs) -> Result<RunFilter, Problem> {
    let (label, before) = (pairs.get("label").map(String::from), pairs.get("before").map(String::from));
    Ok(RunFilter {
        project: pairs.get("project").map(String::from),
        kind: pairs.parse("kind")?,
        status: pairs.parse("status")?,
        outcome: pairs.parse("outcome")?,
        label,
        before,
    })
}

fn filters(pairs: &Pairs) -> AnyView {
    let any_of = |label, name, options: Vec<(String, String)>| {
        select(label, name, [vec![(String::new(), "any".into())], options].concat(), pairs.or(name, ""))
    };
    view! {
        <form class="row" method="get" action="/runs" role="search">
            {field("Label", view! { <input type="search" name="label" value=pairs.or("label", "") /> })}
            {any_of("Kind", "kind", choices(RunKind::ALL))}
            {any_of("Verdict", "outcome", choices(ReportOutcome::ALL))}
            {any_of("Status", "status", choices(RunStatus::ALL))}
            {pairs.get("project").map(|project| view! { <input type="hidden" name="project" value=project.to_owned() /> })}
            <button>"Filter"</button>
        </form>
    }
    .into_any()
}

fn runs(RunList { runs, has_older }: &RunList, pairs: Pairs) -> AnyView {
    let Some(last) = runs.last() else {
        return view! { <p class="staged">"No run matches. "<a href="/benchmark">"Start a benchmark"</a>"."</p> }
            .into_any();
    };
    let older = has_older
        .then(|| view! { <a class="button" href=pairs.with("before", &last.id).href("/runs")>"Older runs"</a> });
    view! {
        <form method="get" action="/compare" aria-label="Compare two runs">
            {table("Runs", names(["Compare", "Run", "Result", "Summary", "Started", "Took"]), runs.iter().map(row).collect())}
            <div class="row"><button>"Compare the two ticked runs"</button>{older}</div>
        </form>
    }
    .into_any()
}

fn row(run: &Run) -> AnyView {
    let tick = run.outcome.filter(|_| run.spec.kind() != RunKind::Certificate).map(|_| {
        view! { <input type="checkbox" name="run" value=run.id.clone() aria-label=format!("Compare {}", run.label) /> }
    });
    view! {
        <tr>
            <td>{tick}</td>
            <th scope="row"><a href=format!("/runs/{}", run.id)>{run.label.clone()}</a><p class="meta">{run.spec.kind().label()}</p></th>
            <td>{run_badge(run)}</td>
            <td class="wide">{run.summary.clone()}</td>
            <td class="figure">{moment(&run.created_at)}</td>
            <td class="figure">{duration(run.elapsed_ms)}</td>
        </tr>
    }
    .into_any()
}
