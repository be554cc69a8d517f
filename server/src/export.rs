//! A report in each format, for the command line and for downloads alike.

use anyhow::Result;
use arena_model::runs::RunReport;
use arena_report::{junit, markdown, terminal};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Json,
    Junit,
    Html,
}

pub fn render(report: &RunReport, format: Format) -> Result<String> {
    Ok(match (report, format) {
        (_, Format::Html) => arena_app::report_document(report),
        (RunReport::Arena(report), Format::Table) => terminal::render(report),
        (RunReport::Arena(report), Format::Markdown) => markdown::render(report),
        (RunReport::Arena(report), Format::Json) => serde_json::to_string_pretty(report)? + "\n",
        (RunReport::Arena(report), Format::Junit) => junit::render(report)?,
    })
}
