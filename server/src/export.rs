//! A report in each format, for the command line and for downloads alike.

use anyhow::{Result, bail};
use arena_model::BadInput;
use arena_model::runs::RunReport;
use arena_report::{arena, audit};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Table,
    #[value(alias = "md")]
    Markdown,
    Json,
    Junit,
    Html,
    Sarif,
}

impl Format {
    /// The flag's parser, for a verb that lacks one format.
    pub fn except(missing: Self) -> impl TypedValueParser<Value = Self> {
        let names =
            Self::value_variants().iter().filter(|format| **format != missing).filter_map(Self::to_possible_value);
        PossibleValuesParser::new(names).try_map(|name| Self::from_str(&name, true))
    }
}

pub fn render(report: &RunReport, format: Format) -> Result<String> {
    Ok(match (report, format) {
        (_, Format::Html) => arena_app::report_document(report),
        (RunReport::Arena(report), Format::Table) => arena::terminal::render(report),
        (RunReport::Arena(report), Format::Markdown) => arena::markdown::render(report),
        (RunReport::Arena(report), Format::Json) => serde_json::to_string_pretty(report)? + "\n",
        (RunReport::Arena(report), Format::Junit) => arena::junit::render(report)?,
        (RunReport::Arena(_), Format::Sarif) => bail!(BadInput::new("format", "a benchmark has no SARIF")),
        (RunReport::Audit(report), Format::Table) => audit::terminal::render(report),
        (RunReport::Audit(report), Format::Markdown) => audit::markdown::render(report),
        (RunReport::Audit(report), Format::Json) => serde_json::to_string_pretty(report)? + "\n",
        (RunReport::Audit(report), Format::Junit) => audit::junit::render(report)?,
        (RunReport::Audit(report), Format::Sarif) => audit::sarif::render(report),
    })
}
