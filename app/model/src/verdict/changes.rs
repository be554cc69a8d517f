//! What changed from one run to another. A leak is fixed only if the later run checked its object, and it held.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{About, Cover, Question, Waived};
use crate::{Report, ReportOutcome, RunKind};

/// One leak in one object. A finding that affects three objects is three of these.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Leak {
    pub check: String,
    pub object: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub mark: String,
}

impl std::fmt::Display for Leak {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        // A trace's mark starts with its channel. Other marks are digests, and say nothing to a reader.
        match self.mark.split_once(' ') {
            Some((channel, _)) => write!(formatter, "{} on {channel} in {}", self.check, self.object),
            None if self.object.starts_with(&self.check) => formatter.write_str(&self.object),
            None => write!(formatter, "{} in {}", self.check, self.object),
        }
    }
}

/// All that a comparison needs of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub kind: RunKind,
    /// Whether its objects come from a fixed list. An app's routes do not, so one that an earlier run lacks is new.
    has_a_catalog: bool,
    pub about: About,
    pub outcome: ReportOutcome,
    pub leaks: Vec<Leak>,
    accepted: Vec<Leak>,
    tested: BTreeSet<String>,
    /// Objects that were met, and not settled either way.
    unsettled: BTreeSet<String>,
    methods: BTreeSet<String>,
    /// The verb's own figures. In each, more is worse.
    harms: BTreeMap<String, f64>,
    /// The places of the batch's files that have a report.
    files: BTreeSet<usize>,
}

impl Tally {
    pub fn of(report: &Report) -> Self {
        let head = &report.head;
        let leak = |check: &str, object: &str, mark: &str| Leak {
            check: check.into(),
            object: object.into(),
            mark: mark.into(),
        };
        let open = head.findings.iter().filter(|finding| finding.is_open());
        let leaks = open.flat_map(|own| own.leaking_objects().map(|object| leak(&own.check, object, &own.mark)));
        let (waived_gaps, accepted): (Vec<&Waived>, _) = head.waived.iter().partition(|own| own.by == Cover::Waiver);
        let accepted = accepted.iter().flat_map(|own| own.objects().map(|object| leak(&own.check, object, &own.mark)));
        let unsettled = (head.gaps.iter().map(|gap| &gap.object))
            .chain(waived_gaps.iter().map(|waived| &waived.object))
            .chain(head.questions.iter().flat_map(Question::objects));
        let kind = report.kind();
        Self {
            kind,
            has_a_catalog: kind.has_a_catalog() && head.tested.noun.is_none(),
            about: head.about.clone(),
            outcome: head.outcome(),
            leaks: distinct(leaks, kind),
            accepted: distinct(accepted, kind),
            tested: head.tested.objects().cloned().collect(),
            unsettled: unsettled.cloned().collect(),
            methods: head.tested.methods.clone(),
            harms: report.harms(),
            files: head.about.batch.iter().map(|batch| batch.file).collect(),
        }
    }

    /// The reports of several traces as one run. It is incomplete if a file of their batch has none.
    pub fn together(parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut all = parts.into_iter().reduce(|mut all, part| {
            all.outcome = all.outcome.max(part.outcome);
            all.leaks.extend(part.leaks);
            all.accepted.extend(part.accepted);
            all.tested.extend(part.tested);
            all.unsettled.extend(part.unsettled);
            all.methods.retain(|method| part.methods.contains(method));
            all.harms.extend(part.harms);
            all.files.extend(part.files);
            all
        })?;
        if all.about.batch.as_ref().is_some_and(|batch| all.files.len() < batch.files) {
            all.outcome = all.outcome.max(ReportOutcome::Incomplete);
        }
        Some(all)
    }

    /// Gives a lone trace the name of another, so that the two are compared as runs of one.
    pub fn name_trace_like(&mut self, other: &Self) {
        let (Some(old), Some(new)) = (self.about.part.clone(), &other.about.part) else { return };
        self.leaks.iter_mut().chain(&mut self.accepted).for_each(|leak| leak.object.clone_from(new));
        for objects in [&mut self.tested, &mut self.unsettled] {
            *objects = objects.iter().map(|_| new.clone()).collect();
        }
        let renamed = |figure: &str| figure.strip_suffix(&old).map_or(figure.into(), |start| format!("{start}{new}"));
        self.harms = self.harms.iter().map(|(figure, value)| (renamed(figure), *value)).collect();
    }

    fn was_looked_at(&self, object: &String) -> bool {
        let has_a_result = self.tested.contains(object) || self.leaks.iter().any(|leak| leak.object == *object);
        !self.unsettled.contains(object) && (has_a_result || !self.has_a_catalog)
    }
}

/// Values of which a report does not tell which is which have no mark, and each of those counts.
fn distinct(leaks: impl Iterator<Item = Leak>, kind: RunKind) -> Vec<Leak> {
    let mut leaks: Vec<Leak> = leaks.collect();
    leaks.sort();
    leaks.dedup_by(|next, last| next == last && !(kind.finds_values() && next.mark.is_empty()));
    leaks
}

named_enum! {
    Direction {
        Regressed = "regressed",
        /// One run did not check what leaks in the other.
        NotComparable = "not_comparable",
        Improved = "improved",
        Unchanged = "unchanged",
    }
}

/// A figure that differs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Shift {
    pub figure: String,
    pub before: f64,
    pub after: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Changes {
    pub same_target: bool,
    pub new: Vec<Leak>,
    pub fixed: Vec<Leak>,
    pub remaining: Vec<Leak>,
    /// It is still there, and an answer or the baseline covers it.
    pub accepted: Vec<Leak>,
    /// It leaked before, and the later run does not show its object to hold.
    pub not_checked_again: Vec<Leak>,
    /// It leaks now, and the earlier run did not look.
    pub not_checked_before: Vec<Leak>,
    pub worse: Vec<Shift>,
    pub better: Vec<Shift>,
}

impl Changes {
    /// For a target's first run.
    pub fn first(run: &Tally) -> Self {
        Self { same_target: true, new: run.leaks.clone(), accepted: run.accepted.clone(), ..Self::default() }
    }

    pub fn between(before: &Tally, after: &Tally, same_target: bool) -> Self {
        let mut changes = Self { same_target, accepted: after.accepted.clone(), ..Self::default() };
        let mut earlier = Unmatched::new(before.leaks.iter().chain(&before.accepted));
        let open = after.leaks.iter().map(|leak| (leak, true));
        let later: Vec<(&Leak, bool)> = open.chain(after.accepted.iter().map(|leak| (leak, false))).collect();
        // All exact matches first, so that a value with no mark does not take the place of one that has.
        let is_exact: Vec<bool> = later.iter().map(|(leak, _)| earlier.take_exactly(leak)).collect();
        for (&(leak, is_open), is_exact) in later.iter().zip(is_exact) {
            let is_known = is_exact || earlier.take_unmarked(leak);
            let list = match (is_open, is_known) {
                (false, _) => continue,
                (true, true) => &mut changes.remaining,
                (true, false) if before.was_looked_at(&leak.object) => &mut changes.new,
                (true, false) => &mut changes.not_checked_before,
            };
            list.push(leak.clone());
        }

        let looks_as_hard = before.methods.is_subset(&after.methods)
            && after.about.turned_off.iter().all(|off| before.about.turned_off.contains(off));
        let can_vouch = same_target && looks_as_hard;
        // One fault of a table can hide another, where one value in a file hides none.
        let still_leaking: BTreeSet<&String> =
            after.leaks.iter().filter(|_| !after.kind.finds_values()).map(|leak| &leak.object).collect();
        let holds = |object: &String| {
            after.tested.contains(object) && !after.unsettled.contains(object) && !still_leaking.contains(object)
        };
        let was_open: BTreeSet<&Leak> = before.leaks.iter().collect();
        for leak in earlier.rest().filter(|leak| was_open.contains(leak)) {
            let list =
                if can_vouch && holds(&leak.object) { &mut changes.fixed } else { &mut changes.not_checked_again };
            list.push(leak.clone());
        }

        for (figure, &was) in before.harms.iter().filter(|_| same_target) {
            let Some(&is) = after.harms.get(figure) else { continue };
            let shift = Shift { figure: figure.clone(), before: was, after: is };
            if is > was {
                changes.worse.push(shift);
            } else if is < was && can_vouch && after.outcome != ReportOutcome::Incomplete {
                changes.better.push(shift);
            }
        }
        changes
    }

    /// `outcomes` are those of the two runs.
    pub fn direction(&self, outcomes: [ReportOutcome; 2]) -> Direction {
        let is_newly_failing = outcomes[0] != ReportOutcome::Fail && outcomes[1] == ReportOutcome::Fail;
        let is_past_the_gate = is_newly_failing && self.not_checked_before.is_empty();
        if !self.new.is_empty() || !self.worse.is_empty() || is_past_the_gate {
            Direction::Regressed
        } else if !self.same_target || !self.not_checked_again.is_empty() || !self.not_checked_before.is_empty() {
            Direction::NotComparable
        } else if !self.fixed.is_empty() || !self.better.is_empty() {
            Direction::Improved
        } else {
            Direction::Unchanged
        }
    }
}

/// The earlier run's leaks that the later one has not yet been seen to have, by check and object.
struct Unmatched<'a>(BTreeMap<(&'a str, &'a str), BTreeMap<&'a str, Vec<&'a Leak>>>);

impl<'a> Unmatched<'a> {
    fn new(leaks: impl Iterator<Item = &'a Leak>) -> Self {
        let mut all = Self(BTreeMap::new());
        for leak in leaks {
            all.0.entry((&leak.check, &leak.object)).or_default().entry(&leak.mark).or_default().push(leak);
        }
        all
    }

    fn take_exactly(&mut self, leak: &'a Leak) -> bool {
        let marks = self.0.get_mut(&(leak.check.as_str(), leak.object.as_str()));
        marks.and_then(|marks| marks.get_mut(leak.mark.as_str())?.pop()).is_some()
    }

    /// A value with no mark may be any other of its check and object.
    fn take_unmarked(&mut self, leak: &'a Leak) -> bool {
        let Some(marks) = self.0.get_mut(&(leak.check.as_str(), leak.object.as_str())) else { return false };
        let taken = match leak.mark.as_str() {
            "" => marks.values_mut().find_map(Vec::pop),
            _ => marks.get_mut("").and_then(Vec::pop),
        };
        taken.is_some()
    }

    fn rest(self) -> impl Iterator<Item = &'a Leak> {
        self.0.into_values().flat_map(BTreeMap::into_values).flatten()
    }
}
