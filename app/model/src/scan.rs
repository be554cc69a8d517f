//! The scan of source code. Its keys are those of agentleak's report, and some more.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::outline::{Block, Case, Cell, Outline, Outlined, Section};
use crate::trace::{Band, Detection, Severity, level_cell};
use crate::{Outcome, ReportOutcome, count};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScanReport {
    /// Always `agentleak-code`, the name of this format.
    pub scan: String,
    pub version: u32,
    #[serde(default)]
    pub arena_version: String,
    pub source_type: String,
    pub source_ref: String,
    /// Seconds since 1970.
    pub generated_at: f64,
    pub detection: Detection,
    pub score: u8,
    pub verdict: Band,
    #[serde(default)]
    pub blocked: bool,
    #[serde(default)]
    pub blocked_by: Vec<String>,
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Whether its snippets are known to hold no raw value.
    #[serde(default)]
    pub masked: bool,
    pub summary: ScanSummary,
    /// The gravest first. `summary` counts any that are not listed.
    pub findings: Vec<ScanFinding>,
    #[serde(default)]
    pub skipped: Vec<Skipped>,
}

impl Outlined for ScanReport {
    fn notes(&self) -> &[String] {
        &self.warnings
    }

    fn outcome(&self) -> ReportOutcome {
        ReportOutcome::of(self.blocked, self.detection.degraded)
    }

    fn headline(&self) -> String {
        let (summary, files) = (&self.summary, count(self.summary.files_scanned, "file"));
        let found =
            if summary.total_findings == 0 { "Nothing found".into() } else { count(summary.total_findings, "finding") };
        let set_aside = [
            (summary.ignored, "ignored inline"),
            (summary.accepted, "in the baseline"),
            (summary.files_skipped, "skipped"),
        ];
        let set_aside =
            set_aside.iter().filter(|(number, _)| *number > 0).map(|(number, why)| format!(", {number} {why}"));
        let gate = match self.outcome() {
            ReportOutcome::Fail => format!(" Blocked: {}.", self.blocked_by.join("; ")),
            ReportOutcome::Incomplete => " Not everything could be checked.".into(),
            ReportOutcome::Pass => String::new(),
        };
        format!("{found} in {files}{}. Score {}.{gate}", set_aside.collect::<String>(), self.score)
    }

    fn outline(&self) -> Outline<'_> {
        let row = |own: &ScanFinding| {
            [level_cell(own.level), own.place().into(), own.describe().into(), Cell::code(&own.snippet)]
        };
        let advice: BTreeMap<_, _> = self.findings.iter().map(|own| ((&own.rule, &own.recommendation), ())).collect();
        let skipped = self.skipped.iter().map(|own| {
            [
                Cell::from(&own.path),
                if own.is_fault { Cell::toned(&own.reason, Outcome::Error) } else { Cell::from(&own.reason) },
            ]
        });
        Outline {
            title: format!("scan of {}", self.source_ref),
            verdict: self.verdict.cell(self.outcome()),
            summary: self.headline(),
            notes: self.warnings.clone(),
            facts: vec![("Source", self.source_type.clone()), ("Detection", self.detection.describe())],
            sections: vec![
                Section::new(
                    "Findings",
                    Block::table(
                        ["Level", "Where", "Rule", "Line"],
                        self.findings.iter().map(row),
                        self.summary.total_findings,
                    ),
                ),
                Section::new(
                    "The fix",
                    advice.into_keys().map(|(rule, advice)| Block::Text(format!("{rule}: {advice}"))),
                ),
                Section::new("Skipped", Block::table(["Path", "Why"], skipped, self.summary.files_skipped)),
            ],
        }
    }

    fn cases(&self) -> Vec<Case> {
        let finding = |own: &ScanFinding| Case {
            help: own.recommendation.clone(),
            location: Some((own.file.clone(), own.line)),
            ..Case::new(
                &own.rule,
                if own.credential && self.blocked { Outcome::Fail } else { Outcome::Boundary },
                format!("{}: {}", own.file, own.snippet),
                format!("L{} {}: {}", own.level, own.describe(), own.snippet),
            )
        };
        let skipped = |own: &Skipped| {
            Case::new("skipped", if own.is_fault { Outcome::Error } else { Outcome::NotTested }, &own.path, &own.reason)
        };
        let gate = Case::gate(self.outcome(), &self.source_ref, &self.headline(), &self.warnings);
        self.findings.iter().map(finding).chain(self.skipped.iter().map(skipped)).chain([gate]).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScanSummary {
    pub total_findings: usize,
    pub files_scanned: usize,
    /// A folder that was left out counts once.
    pub files_skipped: usize,
    /// Findings set aside by a comment, and by the baseline.
    #[serde(default)]
    pub ignored: usize,
    #[serde(default)]
    pub accepted: usize,
    pub by_rule: BTreeMap<String, usize>,
    pub by_tier: BTreeMap<String, usize>,
    pub level_profile: BTreeMap<String, u64>,
    pub score: u8,
    pub verdict: Band,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScanFinding {
    pub file: String,
    pub line: usize,
    #[serde(default)]
    pub column: usize,
    pub rule: String,
    pub data_type: String,
    pub severity: Severity,
    pub level: u8,
    /// The line, with every value in it masked.
    pub snippet: String,
    pub recommendation: String,
    pub tier: String,
    pub confidence: f64,
    pub disguise: Option<String>,
    /// Whether it is a credential, which fails the scan by itself.
    #[serde(default)]
    pub credential: bool,
}

impl ScanFinding {
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    pub fn describe(&self) -> String {
        let disguise = self.disguise.as_ref().map_or(String::new(), |disguise| format!(", as {disguise}"));
        format!("{} ({}{disguise})", self.rule, self.data_type)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// Whether it should have been read, which makes the scan incomplete.
    pub is_fault: bool,
}
