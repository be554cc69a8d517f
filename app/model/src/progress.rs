use std::sync::Arc;

/// What an engine says while it works.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Work before the first check: a download, embedding, loading rows. `total` is 0 when unknown.
    Preparing {
        what: &'a str,
        done: u64,
        total: u64,
    },
    Step {
        current: &'a str,
        done: u64,
        total: u64,
    },
    /// The work has stopped, and only tidying up is left.
    CleaningUp,
    /// A line worth keeping in a job's log.
    Log(&'a str),
}

/// Where an engine sends its events: a progress bar, or a job's row.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Event) + Send + Sync>);

impl Progress {
    pub fn new(sink: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sink))
    }

    pub fn silent() -> Self {
        Self::new(|_| {})
    }

    pub fn preparing(&self, what: &str, done: u64, total: u64) {
        self.0(Event::Preparing { what, done, total });
    }

    pub fn step(&self, current: &str, done: u64, total: u64) {
        self.0(Event::Step { current, done, total });
    }

    pub fn cleaning_up(&self) {
        self.0(Event::CleaningUp);
    }

    pub fn log(&self, line: &str) {
        self.0(Event::Log(line));
    }
}
