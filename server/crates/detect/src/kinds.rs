//! The kinds of sensitive data, from `rules/types.yaml`.

use std::sync::LazyLock;

use serde::Deserialize;

/// The switches under `detectors` in the config, and the two kinds of rule that have none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Pii,
    Secrets,
    Healthcare,
    Finance,
    Hr,
    Canary,
    #[default]
    Custom,
}

impl Family {
    pub fn name(self) -> &'static str {
        self.detector().trim_end_matches("_detector")
    }

    /// Its name in a finding.
    pub fn detector(self) -> &'static str {
        match self {
            Self::Pii => "pii_detector",
            Self::Secrets => "secrets_detector",
            Self::Healthcare => "healthcare_detector",
            Self::Finance => "finance_detector",
            Self::Hr => "hr_detector",
            Self::Canary => "canary",
            Self::Custom => "custom_detector",
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Kind {
    pub name: String,
    /// From 1 to 4.
    pub level: u8,
    pub family: Family,
    pub groups: Vec<String>,
    /// Its values are words, so a part of one may stand for the whole.
    pub wordy: bool,
    pub amount: bool,
    pub(crate) keyname: bool,
}

pub static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/types.json"))).expect("rules/types.yaml is valid")
});

impl Kind {
    /// One that types.yaml does not have.
    pub fn new(name: &str, level: u8) -> Self {
        Self { name: name.into(), level, ..Self::default() }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        KINDS.iter().find(|kind| kind.name == name)
    }

    pub fn is_in(&self, group: &str) -> bool {
        self.groups.iter().any(|own| own == group)
    }

    pub fn is_credential(&self) -> bool {
        self.family == Family::Secrets && self.level == 4
    }

    pub fn is_canary(&self) -> bool {
        self.family == Family::Canary
    }

    /// What to do about a leak of it.
    pub fn advice(&self) -> &'static str {
        match self.family {
            Family::Canary => {
                "This value was planted to stay where it was. Find the step that copied it, and drop it there."
            }
            Family::Secrets => {
                "Rotate it, and let the tool that needs it read it from a secret store, out of the model's sight."
            }
            _ if self.is_in("government_ids") => "Replace it with an opaque reference before the agent sees it.",
            _ if self.is_in("payment") => "Pass the payment provider's token, or the last four digits.",
            Family::Healthcare => "Keep health details in the record system, and pass a reference to the record.",
            Family::Finance => "Pass the decision that the step needs, and not the figures behind it.",
            Family::Hr => "Keep personnel matters in the HR system, and pass a case number.",
            Family::Pii | Family::Custom => {
                "Redact it at this boundary, or allow the flow in privacy_policy.flows if it is intended."
            }
        }
    }
}
