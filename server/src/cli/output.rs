//! Results go to stdout, and everything else to stderr.

use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use arena_model::Report;
use arena_report::{defused, printable};

use crate::config::environment::variable;
use crate::verbs::export::{self, Format};
use crate::verbs::masking;

/// Prints a report, and returns its exit code.
pub fn report(report: &Report, format: Format) -> anyhow::Result<u8> {
    let document = export::render(report, format)?;
    if matches!(format, Format::Table | Format::Verbose) {
        print_coloured(&document)?;
    } else {
        // The document is usually redirected, and whoever runs it should still see these.
        report.head.notes.iter().for_each(|line| note(&format!("note: {line}")));
        print(&if matches!(format, Format::Json | Format::Sarif) {
            defused_json(document)
        } else {
            defused(&document).into()
        })?;
    }
    Ok(report.outcome().exit_code())
}

/// No line of JSON starts with a user's text, and an escape keeps the other kind of command from a CI runner.
pub fn defused_json(json: String) -> String {
    if json.contains("##") { json.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[") } else { json }
}

/// Prints a document as it is.
pub fn print(document: &str) -> io::Result<()> {
    quiet_on_closed_pipe(io::stdout().write_all(document.as_bytes()))
}

/// Prints text whose colours are kept for a terminal or `FORCE_COLOR`, and never under `NO_COLOR`.
pub fn print_coloured(text: &str) -> io::Result<()> {
    let forced = variable("FORCE_COLOR").is_some_and(|value| value != "0") && variable("NO_COLOR").is_none();
    let choice = if forced { ColorChoice::Always } else { ColorChoice::Auto };
    quiet_on_closed_pipe(AutoStream::new(io::stdout(), choice).write_all(defused(text).as_bytes()))
}

/// A reader such as `head` may stop early. The exit code still tells the verdict.
pub fn quiet_on_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written
        .and_then(|()| io::stdout().flush())
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn note(line: &str) {
    writeln!(io::stderr(), "{}", defused(&printable(line))).ok();
}

pub fn error(error: &anyhow::Error) {
    note(&format!("error: {}", masking::text(&arena_model::describe(error.as_ref()))));
}
