use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use arena_model::{Event, Progress};
use arena_report::printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output;

/// A run that ends sooner than this shows no progress at all.
const QUIET_START: Duration = Duration::from_millis(300);
const LOG_INTERVAL: Duration = Duration::from_secs(2);

struct Display {
    started: Instant,
    bar: Option<ProgressBar>,
    last_line: Option<(String, Instant)>,
}

/// Progress on stderr: a bar on a terminal, and an occasional line in a log. The bar goes when this is dropped.
pub fn on_stderr() -> Progress {
    let display = Mutex::new(Display { started: Instant::now(), bar: None, last_line: None });
    Progress::new(move |event| {
        let (what, detail, done, total) = match event {
            Event::Preparing { what, done, total } => (what, "", done, total),
            Event::Step { current, done, total } => ("Running", current, done, total),
            Event::CleaningUp | Event::Log(_) => return,
        };
        if let Ok(mut display) = display.lock() {
            display.show(what, detail, done, total);
        }
    })
}

/// The engine's log on stderr, in place of a bar.
pub fn log_on_stderr() -> Progress {
    Progress::new(|event| {
        if let Event::Log(line) = event {
            output::note(line);
        }
    })
}

impl Display {
    fn show(&mut self, what: &str, detail: &str, done: u64, total: u64) {
        // Work of unknown length reports only once, so it cannot wait for its turn.
        if total > 0 && self.started.elapsed() < QUIET_START {
            return;
        }
        if std::io::stderr().is_terminal() {
            let bar = self.bar.get_or_insert_with(new_bar);
            bar.set_prefix(what.to_owned());
            bar.set_message(printable(detail));
            bar.set_length(total.max(1));
            bar.set_position(done);
        } else if self.last_line.as_ref().is_none_or(|(last, when)| last != what || when.elapsed() > LOG_INTERVAL) {
            output::note(
                &(100 * done).checked_div(total).map_or(format!("{what}..."), |percent| format!("{what}: {percent}%")),
            );
            self.last_line = Some((what.into(), Instant::now()));
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {prefix} {bar:28} {percent:>3}% {wide_msg}");
    let bar =
        ProgressBar::new(1).with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}
