//! The audit of a user's own schema.

use serde::{Deserialize, Serialize};

use crate::{Outcome, ReportOutcome};

pub const REPORT_SCHEMA: &str = "leak-arena/audit/1";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = AuditReport))]
pub struct Report {
    pub schema: String,
    pub arena_version: String,
    pub outcome: ReportOutcome,
    pub summary: String,
    pub notes: Vec<String>,
    /// A path, or a server's address without its credentials.
    pub source: String,
    pub role: String,
    pub elapsed_ms: f64,
    /// How the application was found to state who is asking.
    pub identity: Vec<String>,
    /// The failures first.
    pub findings: Vec<Finding>,
    pub coverage: Coverage,
    pub fix: Option<FixResult>,
    pub live: Vec<LiveCheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Finding {
    pub check: String,
    pub title: String,
    /// `fail` or `boundary`.
    pub outcome: Outcome,
    pub object: String,
    /// Other objects that leak for the same cause.
    pub affects: Vec<String>,
    pub role: String,
    pub cause: String,
    /// What the probes did, a sentence each.
    pub evidence: Vec<String>,
    pub proof_sql: String,
    pub fix: String,
    pub fix_sql: Option<String>,
    pub location: Option<Location>,
    /// Listed in the baseline, so it does not fail the audit.
    pub accepted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl std::fmt::Display for Location {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Coverage {
    /// The roles that were tried, in the order of each object's `access`.
    pub roles: Vec<String>,
    pub objects: Vec<ObjectResult>,
    pub unloaded: Vec<Unloaded>,
    pub rows_planted: usize,
    pub probes: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ObjectResult {
    pub object: String,
    pub kind: String,
    /// Who owns its rows, as inferred or configured.
    pub ownership: String,
    pub outcome: Outcome,
    /// Why it could not be checked, if so.
    pub reason: Option<String>,
    /// The line of config that would settle it.
    pub config_hint: Option<String>,
    pub access: Vec<Access>,
}

/// What one role can do to one object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Access {
    pub outcome: Outcome,
    pub label: String,
    /// The commands that work on the role's own rows.
    pub own: Vec<String>,
}

/// A statement that did not load into the copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Unloaded {
    pub statement: String,
    pub reason: String,
    pub location: Option<Location>,
    pub could_hide_a_leak: bool,
}

/// What a second audit found, once the migration was applied to the copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FixResult {
    pub migration: String,
    pub outcome: ReportOutcome,
    pub closed: Vec<String>,
    pub remaining: Vec<String>,
    /// What owners could do to their own rows before, and cannot now.
    pub owners_lost: Vec<String>,
    /// What the application must now do differently.
    pub notes: Vec<String>,
}

/// A read-only check of the real database.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LiveCheck {
    pub check: String,
    pub object: String,
    pub outcome: Outcome,
    pub detail: String,
    pub plan: Option<String>,
    pub remedy: Option<String>,
}

impl Finding {
    pub fn fails(&self) -> bool {
        self.outcome == Outcome::Fail && !self.accepted
    }

    /// What a baseline file must list to accept it: one line for each object.
    pub fn baseline_lines(&self) -> Vec<String> {
        [&self.object].into_iter().chain(&self.affects).map(|object| format!("{} {object}", self.check)).collect()
    }

    /// Stays the same from one audit to the next.
    pub fn key(&self) -> String {
        format!("{} {}", self.check, self.object)
    }
}

impl Report {
    /// Everything that kept the audit from being complete, as a subject and a sentence.
    pub fn gaps(&self) -> Vec<(String, String)> {
        let objects = self.coverage.objects.iter().filter_map(|object| {
            let hint =
                object.config_hint.as_ref().map(|hint| format!(" In leak-arena.yaml: {hint}")).unwrap_or_default();
            Some((object.object.clone(), format!("{}{hint}", object.reason.as_ref()?)))
        });
        let unloaded =
            self.coverage.unloaded.iter().filter(|unloaded| unloaded.could_hide_a_leak).map(Unloaded::describe);
        let live = self.live.iter().filter(|check| matches!(check.outcome, Outcome::Error | Outcome::NotTested));
        unloaded.chain(objects).chain(live.map(|check| (check.object.clone(), check.detail.clone()))).collect()
    }
}

impl Unloaded {
    pub fn describe(&self) -> (String, String) {
        let place = self.location.as_ref().map_or("The copy".into(), ToString::to_string);
        (place, format!("`{}` did not load: {}.", self.statement, self.reason))
    }
}

impl FixResult {
    pub fn lines(&self) -> Vec<String> {
        let owners = match self.owners_lost.as_slice() {
            [] => "Owners still read and write their own rows.".into(),
            lost => format!("Owners lost: {}.", lost.join("; ")),
        };
        let each = |verb: &str, keys: &[String]| keys.iter().map(|key| format!("{verb}: {key}")).collect::<Vec<_>>();
        let verdict = format!("The second audit's outcome is {}.", self.outcome);
        [each("Closed", &self.closed), each("Still open", &self.remaining), vec![owners, verdict], self.notes.clone()]
            .concat()
    }
}
