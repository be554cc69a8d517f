//! Signing in, and the frames of the pages that the server makes whole.

use leptos::prelude::*;
use leptos_router::hooks::use_params_map;

use crate::data::{self, Rendered, TeamPage};
use crate::ui::{Tone, field, loaded_or, notice, page_heading, problem, query_pairs};

#[component]
pub fn ProjectsPage() -> impl IntoView {
    frame("Projects", |_| TeamPage::Projects)
}

#[component]
pub fn ProjectPage() -> impl IntoView {
    frame("Project", TeamPage::Project)
}

#[component]
pub fn SharesPage() -> impl IntoView {
    frame("Share", TeamPage::Shares)
}

#[component]
pub fn AccountPage() -> impl IntoView {
    frame("Account", |_| TeamPage::Account)
}

fn frame(title: &'static str, page: fn(String) -> TeamPage) -> AnyView {
    let (params, pairs) = (use_params_map(), query_pairs());
    let content = Resource::new(
        move || page(params.read().get("id").unwrap_or_default()),
        |page| data::team_page(page, cfg!(feature = "ssr")),
    );
    let show = |content: &Rendered| view! { <div inner_html=content.html.clone()></div> }.into_any();
    view! {
        <leptos_meta::Title text=title />
        {move || super::refusal(&pairs.read())}
        {move || pairs.read().get("done").map(|_| notice(Tone::Good, "Your password is changed, and your other sessions are ended."))}
        {loaded_or(content, show, |cause| view! { <h1>"Not available"</h1>{problem(cause)} }.into_any())}
    }
    .into_any()
}

#[component]
pub fn LoginPage() -> impl IntoView {
    let back = view! { <input type="hidden" name="back" value=query_pairs().get_untracked().or("back", "") /> };
    credentials("Sign in", "/forms/login", "current-password", back.into_any(), ("/register", "Register"))
}

#[component]
pub fn RegisterPage() -> impl IntoView {
    let token = view! { <input type="text" name="token" autocomplete="off" value=query_pairs().get_untracked().or("token", "") /> };
    credentials(
        "Register",
        "/forms/register",
        "new-password",
        field("Token or invitation, if you have one", token),
        ("/login", "Sign in"),
    )
}

fn credentials(
    verb: &'static str,
    action: &'static str,
    autocomplete: &'static str,
    more: AnyView,
    (other, other_verb): (&'static str, &'static str),
) -> AnyView {
    let pairs = query_pairs().get_untracked();
    view! {
        {page_heading(verb, "")}
        <form class="controls narrow" method="post" action=action aria-label=verb>
            {field("Email", view! { <input type="email" name="email" required autocomplete="username" value=pairs.or("email", "") /> })}
            {field("Password", view! { <input type="password" name="password" required minlength="8" autocomplete=autocomplete /> })}
            {more}
            {super::refusal(&pairs)}
            <div class="row"><button class="primary">{verb}</button><p class="meta"><a href=other>{other_verb}</a></p></div>
        </form>
    }
    .into_any()
}
