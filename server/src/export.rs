//! A report in each format, for the command line and for downloads alike.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use arena_model::BadInput;
use arena_model::runs::RunReport;
use arena_report::{arena, audit, junit, markdown, sarif, terminal};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    #[value(alias = "text")]
    Table,
    #[value(alias = "md")]
    Markdown,
    Json,
    Junit,
    Html,
    Sarif,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Table => "txt",
            Self::Markdown => "md",
            Self::Json => "json",
            Self::Junit => "xml",
            Self::Html => "html",
            Self::Sarif => "sarif",
        }
    }

    /// The flag's parser, for a verb that lacks one format.
    pub fn except(missing: Self) -> impl TypedValueParser<Value = Self> {
        let names =
            Self::value_variants().iter().filter(|format| **format != missing).filter_map(Self::to_possible_value);
        PossibleValuesParser::new(names).try_map(|name| Self::from_str(&name, true))
    }
}

/// A report as its own JSON document has it, without the name of its kind around it.
pub struct Document<'a>(pub &'a RunReport);

impl Serialize for Document<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            RunReport::Arena(report) => report.serialize(serializer),
            RunReport::Audit(report) => report.serialize(serializer),
            RunReport::Trace(report) => report.serialize(serializer),
            RunReport::Scan(report) => report.serialize(serializer),
            RunReport::Probe(report) => report.serialize(serializer),
            RunReport::Isolation(report) => report.serialize(serializer),
            RunReport::CacheAudit(report) => report.serialize(serializer),
            RunReport::Redteam(report) => report.serialize(serializer),
            RunReport::Certificate(report) => report.serialize(serializer),
        }
    }
}

pub fn render(report: &RunReport, format: Format) -> Result<String> {
    let mut document = Vec::new();
    write(report, format, &mut document)?;
    Ok(String::from_utf8(document)?)
}

pub fn write(report: &RunReport, format: Format, output: &mut impl Write) -> Result<()> {
    let document = match (report, format) {
        (_, Format::Json) => {
            serde_json::to_writer_pretty(&mut *output, &Document(report))?;
            "\n".into()
        }
        (_, Format::Html) => arena_app::report_document(report),
        (RunReport::Arena(report), Format::Table) => arena::terminal::render(report),
        (RunReport::Arena(report), Format::Markdown) => arena::markdown::render(report),
        (RunReport::Arena(report), Format::Junit) => arena::junit::render(report)?,
        (RunReport::Arena(_), Format::Sarif) => bail!(BadInput::new("format", "a benchmark has no SARIF")),
        (RunReport::Audit(report), Format::Table) => audit::terminal::render(report),
        (RunReport::Audit(report), Format::Markdown) => audit::markdown::render(report),
        (RunReport::Audit(report), Format::Junit) => audit::junit::render(report)?,
        (RunReport::Audit(report), Format::Sarif) => audit::sarif::render(report),
        (_, Format::Table) => report.outline().iter().map(terminal::render).collect(),
        (_, Format::Markdown) => report.outline().iter().map(markdown::render).collect(),
        (_, Format::Junit) => junit::render(report.kind().as_str(), &report.cases())?,
        (_, Format::Sarif) => sarif::render(&report.cases()),
    };
    Ok(output.write_all(document.as_bytes())?)
}

pub fn save(report: &RunReport, format: Format, path: &Path) -> Result<()> {
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .with_context(|| format!("cannot write {}", path.display()))?;
    crate::files::replace(path, |file| {
        let mut file = BufWriter::with_capacity(1 << 16, file);
        write(report, format, &mut file)?;
        Ok(file.flush()?)
    })
}
