use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Band, Channel, TraceReport};
use crate::Outcome;
use crate::outline::{Block, Cell, Outline, Section};

/// What changed from one run to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TraceComparison {
    pub run_ids: [String; 2],
    pub privacy_scores: [u8; 2],
    pub verdicts: [Band; 2],
    pub blocked: [bool; 2],
    pub delta_score: i32,
    pub delta_ri: f64,
    /// `improved`, `regressed` or `unchanged`. A new kind of leak, or more values of an old kind, is a regression, whatever the score.
    pub direction: String,
    pub new: Vec<Change>,
    pub fixed: Vec<Change>,
    pub remaining: Vec<Change>,
    pub warnings: Vec<String>,
}

/// A kind of data on a channel. Values are not compared, since test data changes from run to run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Change {
    pub channel: Channel,
    pub data_type: String,
}

impl TraceComparison {
    pub fn new(before: &TraceReport, after: &TraceReport) -> Self {
        let leaks = |report: &TraceReport| -> BTreeSet<Change> {
            let hints = report.remediation_hints.iter();
            hints
                .flat_map(|hint| {
                    hint.data_types.iter().map(|name| Change { channel: hint.channel, data_type: name.clone() })
                })
                .collect()
        };
        let (old, now) = (leaks(before), leaks(after));
        let (old_values, values) = (values_leaked(before), values_leaked(after));
        let has_grown = |change: &Change| {
            old_values.get(change).is_some_and(|old| values.get(change).is_some_and(|now| now.len() > old.len()))
        };
        let (new, remaining): (Vec<_>, Vec<_>) =
            now.iter().cloned().partition(|change| !old.contains(change) || has_grown(change));
        let fixed: Vec<_> = old.difference(&now).filter(|_| !after.degraded).cloned().collect();
        let delta_score = i32::from(after.privacy_score) - i32::from(before.privacy_score);
        let direction = match () {
            () if !new.is_empty() || delta_score < 0 || after.blocked && !before.blocked => "regressed",
            // What it did not see may still leak.
            () if after.degraded => "unchanged",
            () if !fixed.is_empty() || delta_score > 0 || before.blocked && !after.blocked => "improved",
            () => "unchanged",
        };
        let warnings = [
            (
                before.rho_s != after.rho_s,
                "The runs have vaults of different weight, so their scores are on different scales. Set `vault` in the config.",
            ),
            (before.detection.tiers != after.detection.tiers, "The runs used different detection tiers."),
            (before.degraded || after.degraded, "A run was not checked whole."),
        ];
        Self {
            run_ids: [before.run_id.clone(), after.run_id.clone()],
            privacy_scores: [before.privacy_score, after.privacy_score],
            verdicts: [before.verdict, after.verdict],
            blocked: [before.blocked, after.blocked],
            delta_score,
            delta_ri: ((after.risk_index - before.risk_index) * 1e4).round() / 1e4,
            direction: direction.into(),
            new,
            fixed,
            remaining,
            warnings: warnings.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning.into()).collect(),
        }
    }

    pub fn outline(&self) -> Outline<'_> {
        let side = |at: usize| format!("{}: {}, {}", self.run_ids[at], self.privacy_scores[at], self.verdicts[at]);
        let groups = [
            ("New", Outcome::Fail, &self.new),
            ("Fixed", Outcome::Pass, &self.fixed),
            ("Remains", Outcome::Boundary, &self.remaining),
        ];
        let rows = groups.into_iter().flat_map(|(word, outcome, changes)| {
            changes
                .iter()
                .map(move |change| [Cell::toned(word, outcome), Cell::from(&change.data_type), change.channel.into()])
        });
        Outline {
            title: "comparison".into(),
            verdict: Cell::direction(&self.direction),
            summary: format!("Privacy score {:+}, risk index {:+.4}.", self.delta_score, self.delta_ri),
            notes: self.warnings.clone(),
            facts: vec![("Before", side(0)), ("After", side(1))],
            sections: vec![Section::new("Leaks", Block::table(["Change", "Data", "Channel"], rows, 0))],
        }
    }
}

fn values_leaked(report: &TraceReport) -> BTreeMap<Change, BTreeSet<String>> {
    let mut values = BTreeMap::<_, BTreeSet<_>>::new();
    for finding in &report.findings {
        let change = Change { channel: finding.channel, data_type: finding.data_type.to_string() };
        values.entry(change).or_default().insert(finding.redacted_value.to_lowercase());
    }
    values
}
