//! A report as its reader meets it. The terminal, Markdown and HTML all show one outline, and SARIF and JUnit one list
//! of cases, so a new kind of report needs no renderer of its own.

use crate::trace::{Flow, Moment};
use crate::{Outcome, ReportOutcome};

pub trait Outlined {
    fn outcome(&self) -> ReportOutcome;
    /// The result in a sentence or two.
    fn headline(&self) -> String;
    fn notes(&self) -> &[String] {
        &[]
    }
    fn outline(&self) -> Outline<'_>;
    fn cases(&self) -> Vec<Case>;
}

pub struct Outline<'a> {
    pub title: String,
    /// The verdict's word, and its colour.
    pub verdict: Cell,
    pub summary: String,
    pub notes: Vec<String>,
    pub facts: Vec<(&'static str, String)>,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    pub title: &'static str,
    pub blocks: Vec<Block<'a>>,
    /// A terminal leaves it out.
    pub is_detail: bool,
}

pub enum Block<'a> {
    Text(String),
    Table(Table),
    Card(Card),
    Histogram(&'static str, &'a crate::cache::Histogram),
    /// Only HTML draws these.
    Flow(&'a Flow),
    Timeline(&'a [Moment]),
}

pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// How many more rows the JSON has.
    pub omitted: usize,
}

/// One finding or one fix.
pub struct Card {
    pub title: String,
    pub badge: Cell,
    pub facts: Vec<(&'static str, String)>,
    pub code: String,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub outcome: Option<Outcome>,
    pub is_code: bool,
    /// Where it leads, in the console.
    pub link: Option<String>,
    /// From 0 to 1, drawn as a bar.
    pub share: Option<f64>,
}

impl<T: ToString> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }
}

impl Cell {
    pub fn toned(text: impl ToString, outcome: Outcome) -> Self {
        Self { outcome: Some(outcome), ..text.into() }
    }

    pub fn verdict(outcome: ReportOutcome) -> Self {
        Self::toned(outcome.label(), outcome.into())
    }

    /// The verdict of a comparison.
    pub fn direction(direction: &str) -> Self {
        match direction {
            "regressed" => Self::toned("Regressed", Outcome::Fail),
            "improved" => Self::toned("Improved", Outcome::Pass),
            _ => Self::toned("Unchanged", Outcome::NotTested),
        }
    }

    pub fn code(text: impl ToString) -> Self {
        Self { is_code: true, ..text.into() }
    }

    pub fn bar(text: impl ToString, share: f64) -> Self {
        Self { share: Some(share), ..text.into() }
    }
}

impl<'a> Block<'a> {
    const MOST_ROWS: usize = 500;

    /// Nothing, if there are no rows. `total` may count more than `rows` has.
    pub fn table<const N: usize>(
        columns: [&str; N],
        rows: impl Iterator<Item = [Cell; N]>,
        total: usize,
    ) -> Option<Self> {
        let rows: Vec<_> = rows.take(Self::MOST_ROWS).map(Vec::from).collect();
        let (columns, omitted) = (columns.map(String::from).into(), total.saturating_sub(rows.len()));
        (!rows.is_empty()).then_some(Self::Table(Table { columns, rows, omitted }))
    }
}

impl<'a> Section<'a> {
    pub fn new(title: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        Self { title, blocks: blocks.into_iter().collect(), is_detail: false }
    }

    pub fn detail(title: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        Self { is_detail: true, ..Self::new(title, blocks) }
    }
}

/// One result, for a program to read.
pub struct Case {
    pub rule: String,
    /// `Fail` and `Error` make the exit code other than 0. `Boundary` is a finding that does not.
    pub outcome: Outcome,
    /// What it is about. With the rule, it tells one case from another across runs.
    pub subject: String,
    pub message: String,
    pub help: String,
    /// File and line.
    pub location: Option<(String, usize)>,
}

impl Case {
    pub fn new(rule: &str, outcome: Outcome, subject: impl ToString, message: impl ToString) -> Self {
        Self {
            rule: rule.into(),
            outcome,
            subject: subject.to_string(),
            message: message.to_string(),
            help: String::new(),
            location: None,
        }
    }

    /// The verdict itself, so that the cases are red exactly when the exit code is.
    pub fn gate(outcome: ReportOutcome, subject: &str, summary: &str, notes: &[String]) -> Self {
        Self::new(
            "gate",
            outcome.into(),
            subject,
            [summary.to_owned()].iter().chain(notes).cloned().collect::<Vec<_>>().join(" "),
        )
    }
}
