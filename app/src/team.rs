//! The pages of projects and accounts, as HTML.

use arena_model::runs::Run;
use arena_model::team::{Dashboard, KeyInfo, LOCAL, Member, ProjectInfo, ShareInfo, Surface, TrendPoint, Viewer};
use leptos::prelude::*;

use crate::data::html;
use crate::ui::{Tone, badge, field, moment, names, table, verdict_of};

const MOST_CHANGES: usize = 6;

fn page(title: &str, lead: &str, body: impl IntoView + 'static) -> AnyView {
    view! { <div class="report"><header class="page-heading"><h1>{title.to_owned()}</h1><p>{lead.to_owned()}</p></header>{body}</div> }.into_any()
}

fn input(label: &'static str, kind: &'static str, name: &'static str) -> AnyView {
    field(label, view! { <input type=kind name=name required /> })
}

fn form(action: String, fields: impl IntoView + 'static, verb: &'static str) -> AnyView {
    view! { <form class="row" method="post" action=action>{fields}<button class:danger=verb.starts_with("Delete")>{verb}</button></form> }.into_any()
}

/// A button that acts on one row.
fn act_on(action: String, id: &str, verb: &'static str) -> AnyView {
    form(action, view! { <input type="hidden" name="id" value=id.to_owned() /> }, verb)
}

fn working(project: &ProjectInfo, viewer: &Viewer) -> AnyView {
    match project.id == viewer.project_id {
        true => badge(Tone::Good, "Your runs go here"),
        false => form(format!("/forms/projects/{}/select", project.id), (), "Send my runs here"),
    }
}

pub fn projects(projects: &[ProjectInfo], viewer: &Viewer) -> String {
    let row = |own: &ProjectInfo| {
        let role = if own.is_owner { "Owner" } else { "Member" };
        view! { <tr class="centred"><th scope="row"><a href=format!("/projects/{}", own.id)>{own.name.clone()}</a></th><td>{role}</td><td>{working(own, viewer)}</td></tr> }.into_any()
    };
    html(|| {
        let list = table("Projects", names(["Project", "You are", "Runs"]), projects.iter().map(row).collect());
        page(
            "Projects",
            "A project holds runs, and only its members see them.",
            (list, form("/forms/projects".into(), input("Name", "text", "name"), "Create a project")),
        )
    })
}

pub fn dashboard(Dashboard { project, surfaces, members, keys }: &Dashboard, viewer: &Viewer) -> String {
    let action = |name: &str| format!("/forms/projects/{}/{name}", project.id);
    let member = |own: &Member| {
        let is_self = own.account == viewer.account;
        let remove = (project.is_owner != is_self)
            .then(|| act_on(action("remove-member"), &own.account, if is_self { "Leave" } else { "Remove" }));
        view! { <tr class="centred"><th scope="row">{own.email.clone()}</th><td>{if own.is_owner { "Owner" } else { "Member" }}</td><td>{remove}</td></tr> }.into_any()
    };
    let key = |own: &KeyInfo| {
        let revoke = act_on(action("revoke-key"), &own.id, "Revoke");
        view! { <tr class="centred"><th scope="row">{own.name.clone()}</th><td><code>{format!("{}…", own.start)}</code></td><td class="figure">{moment(&own.created_at)}</td><td>{revoke}</td></tr> }.into_any()
    };
    html(|| {
        let verdicts = match surfaces.as_slice() {
            [] => {
                let advice = "No runs yet, other than demos. Start one here, or make a key and add --push to any verb.";
                view! { <p class="staged">{advice}</p> }.into_any()
            }
            _ => table(
                "Latest verdicts",
                names(["Target", "Verdict", "Latest run", "Trend", "Since the last run"]),
                surfaces.iter().map(surface).collect(),
            ),
        };
        let team = (viewer.account != LOCAL).then(|| {
            let add = project.is_owner.then(|| form(action("add-member"), input("Email of an account", "email", "email"), "Add a member"));
            view! { <h2>"Members"</h2>{table("Members", names(["Account", "Role", "Action"]), members.iter().map(member).collect())}{add} }
        });
        let body = view! {
            <div class="row"><a class="button" href=format!("/runs?project={}", project.id)>"All its runs"</a>{working(project, viewer)}</div>
            {verdicts}
            <h2>"API keys"</h2>
            {(!keys.is_empty()).then(|| table("Keys", names(["Name", "Key", "Made", "Action"]), keys.iter().map(key).collect()))}
            {form(action("key"), input("What it is for", "text", "name"), "Make a key")}
            {team}
            {project.is_owner.then(|| view! { <h2>"Delete it, with its runs and keys"</h2>{form(action("delete"), input("The project's name", "text", "name"), "Delete the project")} })}
        };
        page(&project.name, "The latest verdict for each target.", body)
    })
}

fn surface(own: &Surface) -> AnyView {
    let latest = &own.latest;
    let changes = |word: &str, tone: Tone, faults: &[String]| {
        let more = faults.len().checked_sub(MOST_CHANGES + 1).map(|more| format!("and {} more", more + 1));
        let listed: Vec<_> = faults.iter().take(MOST_CHANGES).cloned().chain(more).collect();
        (!faults.is_empty())
            .then(|| view! { <p>{badge(tone, &format!("{} {word}", faults.len()))}" "{listed.join(", ")}</p> })
    };
    let groups = [
        ("new", Tone::Bad, &own.new),
        ("not checked before", Tone::Warning, &own.not_checked_before),
        ("not checked again", Tone::Warning, &own.not_checked_again),
        ("fixed", Tone::Good, &own.fixed),
        ("accepted", Tone::Neutral, &own.accepted),
    ];
    let is_same = groups.iter().all(|(.., leaks)| leaks.is_empty());
    let same = is_same.then_some(if own.previous_run_id.is_some() { "No change" } else { "The first run" });
    let among = (own.reports > 1).then(|| format!(", the worst of {} reports", own.reports));
    view! {
        <tr data-outcome=own.outcome.as_str()>
            <th scope="row"><b>{own.target.clone()}</b><p class="meta">{latest.spec.kind().label()}</p></th>
            <td>{verdict_of(latest, own.outcome)}</td>
            <td class="wide">
                <a href=format!("/runs/{}", latest.id)>{latest.label.clone()}</a>" "
                <span class="meta">{moment(&latest.created_at)}{among}</span>
                <p>{latest.summary.clone()}</p>
            </td>
            <td>{trend(&own.trend)}</td>
            <td class="wide">{groups.map(|(word, tone, leaks)| changes(word, tone, leaks))}{same}</td>
        </tr>
    }
    .into_any()
}

/// A bar for each run, as high as its leaks are many.
fn trend(points: &[TrendPoint]) -> AnyView {
    let most = points.iter().filter_map(|point| point.faults).max().unwrap_or(0).max(1) as f64;
    let bar = |(position, point): (usize, &TrendPoint)| {
        let height = 4.0 + 24.0 * point.faults.unwrap_or(0) as f64 / most;
        view! { <rect class=Tone::from(point.outcome).class() x=5 * position y=28.0 - height width="4" height=height /> }
    };
    let label = format!(
        "Leaks in each run, the oldest first: {}",
        points
            .iter()
            .map(|own| own.faults.map_or("unknown".into(), |count| count.to_string()))
            .collect::<Vec<_>>()
            .join(", ")
    );
    view! { <svg class="trend" width="150" height="28" role="img" aria-label=label>{points.iter().enumerate().map(bar).collect_view()}</svg> }.into_any()
}

pub fn account(viewer: &Viewer) -> String {
    let action = |name: &str| format!("/forms/account/{name}");
    html(|| {
        if viewer.account == LOCAL {
            return page(
                "Account",
                "This server has one user and no login. Start it with --accounts to share it with a team.",
                (),
            );
        }
        let passwords = (
            input("Current password", "password", "current_password"),
            input("New password", "password", "new_password"),
        );
        let body = view! {
            {form(action("logout"), (), "Sign out")}
            {viewer.is_operator.then(|| view! { <h2>"Invitations"</h2><p>"Each admits one account, within a week."</p>{form(action("invite"), (), "Make an invitation")} })}
            <h2>"Password"</h2>
            {form(action("password"), passwords, "Change the password")}
            <h2>"Leaving"</h2>
            <p>"This also deletes each project that has no other member."</p>
            {form(action("delete"), input("Your password", "password", "password"), "Delete the account")}
        };
        page("Account", &viewer.email, body)
    })
}

pub fn shares(run: &Run, shares: &[ShareInfo]) -> String {
    let action = |name: &str| format!("/forms/shares/{}/{name}", run.id);
    let row = |own: &ShareInfo| {
        let expiry = own.expires_at.as_deref().map_or("Never".into(), moment);
        view! { <tr class="centred"><th scope="row">{moment(&own.created_at)}</th><td>{expiry}</td><td>{act_on(action("revoke"), &own.id, "Revoke")}</td></tr> }.into_any()
    };
    html(|| {
        let days = field(
            "Days until it expires",
            view! { <input type="number" name="days" min="1" max="3650" placeholder="never" /> },
        );
        let body = view! {
            {(!shares.is_empty()).then(|| table("Links", names(["Made", "Expires", "Action"]), shares.iter().map(row).collect()))}
            {form(action("create"), days, "Make a link")}
            <p><a href=format!("/runs/{}", run.id)>"Back to the run"</a></p>
        };
        page(&format!("Share {}", run.label), "Anyone who has a link can read this one report, with no account.", body)
    })
}
