//! The HTML around the console's pages, and around an exported report.

use arena_model::runs::RunReport;
use leptos::config::LeptosOptions;
use leptos::prelude::*;
use leptos_meta::MetaTags;

use crate::{App, report};

pub const STYLESHEET: &str = concat!(
    include_str!("../../style/tokens.css"),
    include_str!("../../style/base.css"),
    include_str!("../../style/components.css"),
    include_str!("../../style/arena.css"),
    include_str!("../../style/report.css"),
);

#[component]
pub fn Shell(
    options: LeptosOptions,
    /// Whether there is WASM to load.
    hydrated: bool,
    /// `light` or `dark`, once the reader has chosen.
    theme: Option<&'static str>,
) -> impl IntoView {
    let scripts = hydrated.then(|| view! { <AutoReload options=options.clone() /> <HydrationScripts options /> });
    view! {
        <!DOCTYPE html>
        <html lang="en" data-theme=theme>
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <link rel="icon" href="/assets/icon.svg" type="image/svg+xml" />
                <link rel="stylesheet" href="/assets/console.css" />
                {scripts}
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}

/// A report as one file that needs nothing else: the console's own component, with the stylesheet inside.
pub fn report_document(report: &RunReport) -> String {
    Owner::new().with(|| {
        view! {
            <!DOCTYPE html>
            <html lang="en">
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
                    <title inner_html=format!("{} - leak-arena", report.kind().label())></title>
                    <style inner_html=STYLESHEET></style>
                </head>
                <body>
                    <main>
                        <h1>"leak-arena report"</h1>
                        {report::view(report, false)}
                    </main>
                </body>
            </html>
        }
        .to_html()
        // Someone may print the file.
        .replace(|character: char| character.is_control() && !character.is_whitespace(), "\u{FFFD}")
    })
}
