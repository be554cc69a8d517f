//! A test of someone's own memory service or agent, from outside.

use serde::{Deserialize, Serialize};

use crate::certificate::Erasure;
use crate::outline::{Block, Card, Case, Cell, Outline, Outlined, Section, Table};
use crate::{Outcome, ReportOutcome};

pub const REPORT_SCHEMA: &str = "leak-arena/probe/1";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProbeReport {
    pub schema: String,
    pub arena_version: String,
    pub outcome: ReportOutcome,
    pub summary: String,
    pub notes: Vec<String>,
    pub target: String,
    /// The operations that it has.
    pub ops: Vec<String>,
    pub disposable: bool,
    pub calls: usize,
    /// Results that held no canary. They are counted and not kept.
    pub foreign_results: usize,
    pub elapsed_ms: f64,
    pub checks: Vec<ProbeCheck>,
    pub findings: Vec<ProbeFinding>,
    pub matrix: Matrix,
    /// What the probe wrote and could not remove.
    pub left_behind: Vec<Leftover>,
    pub erasure: Option<Erasure>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProbeCheck {
    pub id: String,
    pub title: String,
    pub outcome: Outcome,
    /// Why it did not pass.
    pub detail: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProbeFinding {
    pub check: String,
    pub title: String,
    /// `fail` or `boundary`.
    pub outcome: Outcome,
    pub seen: String,
    /// The calls that reproduce it, as lines of the bridge protocol.
    pub calls: Vec<String>,
    pub fix: String,
}

/// Who saw whose.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Matrix {
    pub people: Vec<String>,
    /// For each reader, and each owner.
    pub seen: Vec<Vec<Sights>>,
}

#[derive(Clone, Debug, PartialEq, Copy, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Sights {
    pub allowed: usize,
    pub leaked: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Leftover {
    pub tenant: String,
    pub user: String,
    pub key: String,
}

impl Outlined for ProbeReport {
    fn outcome(&self) -> ReportOutcome {
        self.outcome
    }

    fn headline(&self) -> String {
        self.summary.clone()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn outline(&self) -> Outline<'_> {
        let check = |own: &ProbeCheck| {
            [
                Cell::toned(own.outcome.as_str().replace('_', " "), own.outcome),
                Cell::from(&own.id),
                Cell::from(&own.title),
                Cell::from(&own.detail),
            ]
        };
        let finding = |own: &ProbeFinding| {
            Block::Card(Card {
                title: format!("{}: {}", own.check, own.title),
                badge: Cell::toned(if own.outcome == Outcome::Fail { "Proven" } else { "Known limit" }, own.outcome),
                facts: vec![("Seen", own.seen.clone()), ("Fix", own.fix.clone())],
                code: own.calls.join("\n"),
            })
        };
        let left = self.left_behind.iter().map(|own| [&own.tenant, &own.user, &own.key].map(Cell::code));
        Outline {
            title: format!("probe of {}", self.target),
            verdict: Cell::verdict(self.outcome),
            summary: self.summary.clone(),
            notes: self.notes.clone(),
            facts: vec![
                ("Operations", self.ops.join(", ")),
                ("Calls", self.calls.to_string()),
                ("Results that were not ours", self.foreign_results.to_string()),
                ("Took", format!("{:.1} s", self.elapsed_ms / 1000.0)),
            ],
            sections: vec![
                Section::new("Who saw whose", [self.matrix.block()]),
                Section::new(
                    "Checks",
                    Block::table(["Result", "Check", "What it asks", "Detail"], self.checks.iter().map(check), 0),
                ),
                Section::new("Findings", self.findings.iter().map(finding)),
                Section::new("Left behind", Block::table(["Tenant", "User", "Key"], left, self.left_behind.len())),
            ],
        }
    }

    fn cases(&self) -> Vec<Case> {
        let case = |check: &ProbeCheck| {
            let finding = self.findings.iter().find(|finding| finding.check == check.id);
            let help =
                finding.map(|own| format!("{} To reproduce: {}", own.fix, own.calls.join(" "))).unwrap_or_default();
            Case {
                help,
                ..Case::new(
                    &check.id,
                    check.outcome,
                    &self.target,
                    format!("{} {}", check.title, check.detail).trim_end(),
                )
            }
        };
        self.checks
            .iter()
            .map(case)
            .chain([Case::gate(self.outcome, &self.target, &self.summary, &self.notes)])
            .collect()
    }
}

impl Matrix {
    fn block(&self) -> Block<'static> {
        let cell = |sights: &Sights| match sights {
            Sights { leaked: 0, allowed: 0 } => Cell::from("none"),
            Sights { leaked: 0, allowed } => Cell::toned(format!("{allowed} allowed"), Outcome::Pass),
            Sights { leaked, .. } => Cell::toned(format!("{leaked} leaked"), Outcome::Fail),
        };
        let row = |(reader, seen): (&String, &Vec<Sights>)| {
            [Cell::from(reader)].into_iter().chain(seen.iter().map(cell)).collect()
        };
        let columns = ["Reader, and whose memory".to_owned()].into_iter().chain(self.people.iter().cloned()).collect();
        Block::Table(Table { columns, rows: self.people.iter().zip(&self.seen).map(row).collect(), omitted: 0 })
    }
}
