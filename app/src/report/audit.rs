use arena_model::Outcome;
use arena_model::audit::{Access, Finding, FixResult, LiveCheck, ObjectResult, Report};
use leptos::prelude::*;

use crate::ui::{Tone, badge, code, duration, facts, names, notice, table};

pub fn view(report: &Report) -> AnyView {
    let coverage = &report.coverage;
    let (failures, limits): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| finding.fails());
    let skipped = coverage
        .unloaded
        .iter()
        .filter(|unloaded| !unloaded.could_hide_a_leak)
        .map(|unloaded| (Tone::Neutral, unloaded.describe()));
    let gaps = report.gaps().into_iter().map(|gap| (Tone::Warning, gap)).chain(skipped);
    let columns = [names(["Object", "Owner"]), coverage.roles.clone()].concat();
    view! {
        <div class="report">
            {super::verdict(report.outcome, &report.summary, &report.notes)}
            {facts("strip", [
                ("Source", report.source.clone()),
                ("Role", report.role.clone()),
                ("Rows planted", coverage.rows_planted.to_string()),
                ("Probes", coverage.probes.to_string()),
                ("Took", duration(report.elapsed_ms)),
            ])}
            <h2>"Who reaches what"</h2>
            <p>{report.identity.join(" ")}</p>
            {table("Access by role and object", columns, coverage.objects.iter().map(row).collect())}
            {section("Not checked", gaps.map(|(tone, (subject, reason))| notice(tone, &format!("{subject}: {reason}"))).collect())}
            {section("Leaks", failures.into_iter().map(finding).collect())}
            {section("The migration", report.fix.iter().filter(|fix| !fix.closed.is_empty() || !fix.remaining.is_empty()).map(migration).collect())}
            {section("The real database", report.live.iter().map(live).collect())}
            {section("Known limits and accepted findings", limits.into_iter().map(finding).collect())}
        </div>
    }
    .into_any()
}

fn section(title: &'static str, parts: Vec<AnyView>) -> Option<AnyView> {
    (!parts.is_empty()).then(|| view! { <h2>{title}</h2>{parts} }.into_any())
}

fn row(object: &ObjectResult) -> AnyView {
    let cell = |access: &Access| {
        let tone = if access.outcome == Outcome::Pass && access.own.is_empty() {
            Tone::Neutral
        } else {
            access.outcome.into()
        };
        let limit = if access.outcome == Outcome::Boundary { " (known limit)" } else { "" };
        view! { <td>{badge(tone, &format!("{}{limit}", access.label))}<p class="meta">{access.own.join(", ")}</p></td> }
    };
    view! {
        <tr data-outcome=object.outcome.as_str()>
            <th scope="row">{object.object.clone()}<p class="meta">{object.kind.clone()}</p></th>
            <td>{object.ownership.clone()}</td>
            {object.access.iter().map(cell).collect_view()}
        </tr>
    }
    .into_any()
}

fn finding(finding: &Finding) -> AnyView {
    let (tone, word) = match finding {
        Finding { accepted: true, .. } => (Tone::Neutral, "Accepted"),
        _ if finding.fails() => (Tone::Bad, "Proven"),
        _ => (Tone::Warning, "Known limit"),
    };
    let place = [finding.check.clone(), finding.object.clone()]
        .into_iter()
        .chain(finding.location.as_ref().map(ToString::to_string));
    let parts = [
        ("Cause", finding.cause.clone()),
        ("Shown", finding.evidence.join("\n")),
        ("Also affects", finding.affects.join(", ")),
        ("Fix", finding.fix.clone()),
    ];
    view! {
        <div class=format!("pane finding {}", tone.class()) data-check=finding.check.clone()>
            <div class="verdict"><h3>{finding.title.clone()}</h3>{badge(tone, word)}<p>{place.collect::<Vec<_>>().join(", ")}</p></div>
            <div>{facts("pairs", parts.into_iter().filter(|(_, text)| !text.is_empty()))}{finding.fix_sql.as_deref().map(code)}</div>
            <details open=finding.fails()><summary>"Proof, for psql"</summary>{code(&finding.proof_sql)}</details>
        </div>
    }
    .into_any()
}

fn migration(fix: &FixResult) -> AnyView {
    view! {
        <p>"It was applied to a copy, which was then audited again."</p>
        <ul class="points">{fix.lines().into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}</ul>
        {code(&fix.migration)}
    }
    .into_any()
}

fn live(check: &LiveCheck) -> AnyView {
    view! {
        {notice(check.outcome.into(), &format!("{}: {}", check.object, check.detail))}
        {check.plan.as_deref().map(code)}
        {check.remedy.clone().map(|remedy| view! { <p><b>"Fix: "</b>{remedy}</p> })}
    }
    .into_any()
}
