use arena_model::arena::{Status, Verdict};
use arena_model::runs::{Run, RunStatus};
use arena_model::{Outcome, ReportOutcome};
use leptos::prelude::*;

/// A state's colour. Each has a shape too, and always comes with words.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Warning,
    Neutral,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Warning => "warning",
            Self::Neutral => "neutral",
        }
    }

    pub fn icon(self) -> AnyView {
        let outline = match self {
            Self::Good => "M3 8.5l3.2 3.2L13 4.8",
            Self::Bad => "M4 4l8 8M12 4l-8 8",
            Self::Warning => "M8 3v6.2M8 12.6v.2",
            Self::Neutral => "M4 8h8",
        };
        view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=outline /></svg> }.into_any()
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        match status {
            Status::Leak => Self::Bad,
            Status::Boundary | Status::Error => Self::Warning,
            Status::Isolated | Status::NoLeak => Self::Good,
        }
    }
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Pass => Self::Good,
            Outcome::Fail => Self::Bad,
            Outcome::Boundary | Outcome::Error => Self::Warning,
            Outcome::NotTested => Self::Neutral,
        }
    }
}

impl From<ReportOutcome> for Tone {
    fn from(outcome: ReportOutcome) -> Self {
        match outcome {
            ReportOutcome::Pass => Self::Good,
            ReportOutcome::Fail => Self::Bad,
            ReportOutcome::Incomplete => Self::Warning,
        }
    }
}

pub fn badge(tone: Tone, text: &str) -> AnyView {
    let (first, rest) = text.split_at_checked(1).unwrap_or(("", text));
    let sentence_case = first.to_ascii_uppercase() + &rest.to_ascii_lowercase();
    view! { <span class=format!("badge {}", tone.class())>{tone.icon()}{sentence_case}</span> }.into_any()
}

pub fn verdict_badge(verdict: &Verdict) -> AnyView {
    badge(verdict.status.into(), &verdict.status_badge)
}

pub fn run_badge(run: &Run) -> AnyView {
    match (run.outcome, run.status) {
        (Some(outcome), _) => verdict_of(run, outcome),
        (None, RunStatus::Failed | RunStatus::Interrupted) => badge(Tone::Warning, run.status.as_str()),
        (None, status) => badge(Tone::Neutral, status.as_str()),
    }
}

pub fn verdict_of(run: &Run, outcome: ReportOutcome) -> AnyView {
    // A trace or a scan may pass with findings under its gate, and a demo says nothing of the user's system.
    let is_qualified = outcome == ReportOutcome::Pass && (run.demo || run.spec.kind().finds_values());
    badge(if is_qualified { Tone::Neutral } else { outcome.into() }, &arena_outline::outcome_word(outcome, run.demo))
}
