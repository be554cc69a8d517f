//! What the checks have found so far. Findings with one cause are merged here.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use arena_model::Outcome;
use arena_model::verdict::Access;

use crate::checks::Check;
use crate::fix::Fix;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Relation(usize),
    Function(usize),
    Search(String),
    Role(String),
    Bucket(String),
}

pub struct Draft {
    pub check: Check,
    /// Drafts with the same cause are one finding. By default the cause is the check and the object.
    pub cause_key: String,
    pub object: Object,
    pub affects: Vec<Object>,
    pub role: String,
    pub cause: String,
    pub evidence: Vec<String>,
    pub proof: String,
    pub fix: Fix,
    /// Where to point in the SQL, if not at the object: a key of `Copy::locations`.
    pub defined_as: Option<String>,
    /// What was shown, where the check knows that by itself.
    pub access: Vec<Access>,
    /// Those of the probes that proved it.
    pub commands: Vec<&'static str>,
}

impl Draft {
    pub fn new(check: Check, object: Object, role: &str, cause: String, fix: Fix) -> Self {
        let (cause_key, role) = (format!("{} {object:?}", check.id), role.into());
        Self {
            check,
            cause_key,
            object,
            affects: Vec::new(),
            role,
            cause,
            evidence: Vec::new(),
            proof: String::new(),
            fix,
            defined_as: None,
            access: Vec::new(),
            commands: Vec::new(),
        }
    }

    pub fn is_about(&self, object: &Object) -> bool {
        self.object == *object || self.affects.contains(object)
    }
}

/// Why an object could not be checked.
pub struct Problem {
    pub outcome: Outcome,
    pub reason: String,
    pub config_hint: Option<String>,
}

#[derive(Default)]
pub struct Cell {
    pub own: BTreeSet<&'static str>,
    pub worst: Option<Outcome>,
}

#[derive(Default)]
pub struct Ledger {
    pub drafts: Vec<Draft>,
    pub cells: BTreeMap<(Object, String), Cell>,
    pub problems: BTreeMap<Object, Problem>,
    /// Planted rows that some ordinary caller reads straight from their table.
    pub leaking_rows: HashSet<usize>,
    /// Functions that some call ran to the end of.
    pub finished: HashSet<usize>,
    /// Each read and write of another's row, whichever finding explains it.
    pub wrongs: BTreeSet<Access>,
}

impl Ledger {
    pub fn add(&mut self, draft: Draft) {
        for object in [&draft.object].into_iter().chain(&draft.affects) {
            self.mark(object, &draft.role, draft.check.outcome);
        }
        let Some(same) = self.drafts.iter_mut().find(|same| same.cause_key == draft.cause_key) else {
            return self.drafts.push(draft);
        };
        for object in [draft.object].into_iter().chain(draft.affects) {
            if !same.is_about(&object) {
                same.affects.push(object);
            }
        }
        let new: Vec<String> = draft.evidence.into_iter().filter(|line| !same.evidence.contains(line)).collect();
        same.evidence.extend(new);
        same.fix.extend(draft.fix);
        same.access.extend(draft.access);
        same.commands.extend(draft.commands);
    }

    fn mark(&mut self, object: &Object, role: &str, outcome: Outcome) {
        let worst = &mut self.cells.entry((object.clone(), role.into())).or_default().worst;
        *worst = worst.filter(|worst| *worst == Outcome::Fail).or(Some(outcome));
    }

    /// Notes a command that works on the role's own rows.
    pub fn owns(&mut self, object: Object, role: &str, command: &'static str) {
        self.cells.entry((object, role.into())).or_default().own.insert(command);
    }

    /// Takes over what a ledger with no finding has noted.
    pub fn absorb_controls(&mut self, other: Self) {
        other.cells.into_iter().for_each(|(key, cell)| self.cells.entry(key).or_default().own.extend(cell.own));
    }

    pub fn has_own(&self, object: &Object, command: &str) -> bool {
        let from_there = self.cells.range((object.clone(), String::new())..);
        from_there.take_while(|((known, _), _)| known == object).any(|(_, cell)| cell.own.contains(command))
    }

    /// The position of a failure that covers an object.
    pub fn failure_of(&self, object: &Object) -> Option<usize> {
        self.drafts.iter().position(|draft| draft.check.outcome == Outcome::Fail && draft.is_about(object))
    }

    pub fn is_asked_about(&self, object: &Object, check: Check) -> bool {
        self.drafts.iter().any(|draft| draft.check.is(check) && draft.is_about(object))
    }

    /// Lists an object under a finding that already explains its leak.
    pub fn explain(&mut self, finding: usize, object: Object, role: &str) {
        self.mark(&object, role, Outcome::Fail);
        let draft = &mut self.drafts[finding];
        if !draft.is_about(&object) {
            draft.affects.push(object);
        }
    }

    pub fn cannot_check(&mut self, object: Object, reason: String) {
        self.problems.entry(object).or_insert(Problem { outcome: Outcome::Error, reason, config_hint: None });
    }
}
