//! Results go to stdout, and everything else to stderr.

use std::io::{self, ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use arena_model::runs::RunReport;
use arena_report::printable;

use crate::environment::variable;
use crate::export::{self, Format};

/// Prints a report, and returns its exit code.
pub fn report(report: &RunReport, format: Format) -> anyhow::Result<u8> {
    super::copies::hand_in(report);
    show(report, format)
}

/// The same, without handing it in to be copied.
pub fn show(report: &RunReport, format: Format) -> anyhow::Result<u8> {
    let document = export::render(report, format)?;
    if format == Format::Table {
        print_coloured(&document)?;
    } else {
        // The document is usually redirected, and whoever runs it should still see these.
        report.notes().iter().for_each(|line| note(&format!("note: {line}")));
        print(&document)?;
    }
    Ok(report.outcome().exit_code())
}

/// Prints a document as it is.
pub fn print(document: &str) -> io::Result<()> {
    quiet_on_closed_pipe(io::stdout().write_all(document.as_bytes()))
}

/// Prints text whose colours are kept for a terminal or `FORCE_COLOR`, and never under `NO_COLOR`.
pub fn print_coloured(text: &str) -> io::Result<()> {
    let forced = variable("FORCE_COLOR").is_some_and(|value| value != "0") && variable("NO_COLOR").is_none();
    let choice = if forced { ColorChoice::Always } else { ColorChoice::Auto };
    quiet_on_closed_pipe(AutoStream::new(io::stdout(), choice).write_all(text.as_bytes()))
}

/// A reader such as `head` may stop early. The exit code still tells the verdict.
pub fn quiet_on_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    written
        .and_then(|()| io::stdout().flush())
        .or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn note(line: &str) {
    writeln!(io::stderr(), "{}", printable(line)).ok();
}

pub fn error(error: &anyhow::Error) {
    note(&format!("error: {}", arena_model::describe(error.as_ref())));
}
