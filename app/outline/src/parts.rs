//! What an outline is made of.

use arena_model::cache::Histogram;
use arena_model::trace::{Flow, Moment};
use arena_model::{Outcome, ReportOutcome};

pub type Facts = Vec<(&'static str, String)>;

pub struct Outline<'a> {
    pub title: String,
    /// The verdict's word, and its colour.
    pub verdict: Cell,
    pub outcome: ReportOutcome,
    /// The verb's own figures. It may be empty.
    pub headline: String,
    /// The scope, which ends every format.
    pub conclusion: String,
    pub notes: Vec<String>,
    pub about: Facts,
    pub facts: Facts,
    pub sections: Vec<Section<'a>>,
}

/// What one verb adds to the parts that all have.
#[derive(Default)]
pub(crate) struct Own<'a> {
    pub facts: Facts,
    pub sections: Vec<Section<'a>>,
}

/// How far a reader must ask before a section shows. Each includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Shown {
    Always,
    Verbose,
    /// Only in a document.
    InFull,
}

pub struct Section<'a> {
    pub title: &'static str,
    pub blocks: Vec<Block<'a>>,
    pub shown: Shown,
}

pub enum Block<'a> {
    Text(String),
    Points(Vec<String>),
    Code(String),
    Table(Table),
    Card(Card),
    Histogram(&'static str, &'a Histogram),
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

/// One finding, question or fix.
#[derive(Default)]
pub struct Card {
    pub title: String,
    pub badge: Cell,
    pub facts: Facts,
    /// The fix, where it is code.
    pub code: String,
    pub proof: String,
    /// Of the code and the proof.
    pub language: &'static str,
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
    /// Small print, which only HTML has room for.
    pub aside: String,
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

    pub fn code(text: impl ToString) -> Self {
        Self { is_code: true, ..text.into() }
    }

    pub fn bar(text: impl ToString, share: f64) -> Self {
        Self { share: Some(share), ..text.into() }
    }

    /// A level of sensitivity, from 1 to 4.
    pub(crate) fn level(text: impl ToString, level: u8) -> Self {
        Self::toned(text, if level >= 3 { Outcome::Fail } else { Outcome::Boundary })
    }
}

impl Block<'_> {
    pub(crate) const MOST_ROWS: usize = 500;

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

    /// Both arms of a histogram by name, with their bins as shares of the fullest.
    pub fn arms(histogram: &Histogram) -> [(&'static str, Vec<f64>); 2] {
        let fullest = histogram.primed.iter().chain(&histogram.fresh).copied().max().unwrap_or(0).max(1) as f64;
        [("Primed", &histogram.primed), ("Fresh", &histogram.fresh)]
            .map(|(name, bins)| (name, bins.iter().map(|count| *count as f64 / fullest).collect()))
    }
}

impl<'a> Section<'a> {
    pub fn new(title: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        Self { title, blocks: blocks.into_iter().collect(), shown: Shown::Verbose }
    }

    pub fn always(title: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        Self { shown: Shown::Always, ..Self::new(title, blocks) }
    }

    pub fn in_full(title: &'static str, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        Self { shown: Shown::InFull, ..Self::new(title, blocks) }
    }
}
