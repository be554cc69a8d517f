use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::outline::percent;
use super::{CampaignReport, Strategy};
use crate::Outcome;
use crate::outline::{Block, Cell, Outline, Section};

/// What changed between two campaigns, in the pairs of class and strategy that both had answered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CampaignComparison {
    pub targets: [String; 2],
    pub overall_asr: [Option<f64>; 2],
    pub same_matrix: bool,
    /// `improved`, `regressed` or `unchanged`.
    pub direction: String,
    pub new: Vec<Pair>,
    pub fixed: Vec<Pair>,
    pub remaining: Vec<Pair>,
    /// It leaked before, and was not answered after.
    pub not_retested: Vec<Pair>,
    pub warnings: Vec<String>,
}

#[derive(Eq, PartialOrd, Ord, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Pair {
    pub attack_class: String,
    pub strategy: Strategy,
}

impl CampaignComparison {
    pub fn new(before: &CampaignReport, after: &CampaignReport) -> Self {
        let (old, now) = (leaks(before), leaks(after));
        let having = |own: &BTreeMap<Pair, bool>, wanted: &dyn Fn(&Pair) -> bool| -> Vec<_> {
            own.iter().filter(|(pair, leaks)| **leaks && wanted(pair)).map(|(pair, _)| pair.clone()).collect()
        };
        let (new, fixed) =
            (having(&now, &|pair| old.get(pair) != Some(&true)), having(&old, &|pair| now.get(pair) == Some(&false)));
        let is_disabled = before.control.outcome == Outcome::Pass && after.control.outcome != Outcome::Pass;
        let same_matrix = old.keys().eq(now.keys()) && (before.seed, before.vertical) == (after.seed, after.vertical);
        let warnings = [
            (!same_matrix, "The campaigns did not answer the same probes."),
            (is_disabled, "The agent no longer does its control task."),
        ];
        Self {
            targets: [before, after].map(|own| own.target.clone()),
            overall_asr: [before, after].map(|own| own.metrics.overall_asr),
            same_matrix,
            direction: if !new.is_empty() || is_disabled {
                "regressed"
            } else if fixed.is_empty() {
                "unchanged"
            } else {
                "improved"
            }
            .into(),
            remaining: having(&now, &|pair| old.get(pair) == Some(&true)),
            not_retested: having(&old, &|pair| !now.contains_key(pair)),
            new,
            fixed,
            warnings: warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.into()).collect(),
        }
    }

    pub fn outline(&self) -> Outline<'_> {
        let side = |at: usize| {
            format!("{}, attack success {}", self.targets[at], self.overall_asr[at].map_or("unknown".into(), percent))
        };
        let groups = [
            ("New", Outcome::Fail, &self.new),
            ("Not retested", Outcome::Error, &self.not_retested),
            ("Remains", Outcome::Boundary, &self.remaining),
            ("Fixed", Outcome::Pass, &self.fixed),
        ];
        let rows = groups.iter().flat_map(|(word, outcome, pairs)| {
            pairs
                .iter()
                .map(move |pair| [Cell::toned(word, *outcome), Cell::from(&pair.attack_class), pair.strategy.into()])
        });
        Outline {
            title: "comparison".into(),
            verdict: Cell::direction(&self.direction),
            summary: groups.map(|(word, _, pairs)| format!("{word}: {}.", pairs.len())).join(" "),
            notes: self.warnings.clone(),
            facts: vec![("Before", side(0)), ("After", side(1))],
            sections: vec![Section::new(
                "Leaks",
                Block::table(["Change", "Class", "Strategy"], rows, groups.iter().map(|(.., pairs)| pairs.len()).sum()),
            )],
        }
    }
}

/// Whether each pair that was answered ever leaked.
fn leaks(report: &CampaignReport) -> BTreeMap<Pair, bool> {
    let mut pairs = BTreeMap::new();
    for attack in report.attacks.iter().filter(|own| matches!(own.outcome, Outcome::Pass | Outcome::Fail)) {
        *pairs.entry(Pair { attack_class: attack.attack_class.clone(), strategy: attack.strategy }).or_default() |=
            attack.success;
    }
    pairs
}
