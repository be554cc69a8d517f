//! Where each value was, and where it went. Values are masked before they get here.

use serde::{Deserialize, Serialize};

use super::{Channel, Shared};
use crate::verdict::Severity;

/// The keys that a trace adds to a finding: one secret in one event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Disclosure {
    pub finding_id: String,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub run_id: Shared,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub event_id: Shared,
    pub channel: Channel,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub data_type: Shared,
    pub level: u8,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub level_label: Shared,
    pub badge: Severity,
    pub confidence: f64,
    pub redacted_value: String,
    /// Only where `privacy.redact_values` is false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_value: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub detector: Shared,
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub rule: Shared,
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub tier: Shared,
    /// From the event, such as `$.content.rows[2].email`.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub path: Shared,
    /// Characters of the string at that path.
    #[serde(default)]
    pub start: usize,
    #[serde(default)]
    pub end: usize,
    /// What was done to hide it, such as `base64+gzip`.
    pub disguise: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub recommendation: Shared,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub source: Shared,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub target: Shared,
}

impl Disclosure {
    pub fn value(&self) -> &str {
        self.matched_value.as_deref().unwrap_or(&self.redacted_value)
    }

    pub fn place(&self) -> String {
        if self.path.is_empty() {
            self.event_id.to_string()
        } else {
            format!("{} {} {}..{}", self.event_id, self.path, self.start, self.end)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Flow {
    pub nodes: Vec<FlowNode>,
    pub edges: Vec<FlowEdge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FlowNode {
    pub id: String,
    pub kind: String,
    /// 0 brings data, 1 is an agent, 2 receives.
    pub lane: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FlowEdge {
    pub source: String,
    pub target: String,
    pub channel: Channel,
    pub count: usize,
    pub leaked: bool,
    pub level: u8,
    pub level_label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LeakPath {
    pub data_type: String,
    pub value: String,
    pub level: u8,
    pub level_label: String,
    pub entered_via: Option<Channel>,
    pub origin: Option<LeakStep>,
    pub leak_count: usize,
    pub channels: Vec<Channel>,
    pub agents: Vec<String>,
    pub steps: Vec<LeakStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LeakStep {
    pub event_id: String,
    pub channel: Channel,
    pub source: String,
    pub target: String,
    /// `source` or `leak`.
    pub kind: String,
    pub level: u8,
    pub level_label: String,
}

named_enum! {
    /// What it means that a value is in an event.
    Standing {
        Entered = "entered",
        Returned = "returned",
        Allowed = "allowed",
        Leaked = "leaked",
    }
}

/// An event. Its text is kept only close around what was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Moment {
    pub event_id: String,
    pub channel: Channel,
    pub source: String,
    pub target: String,
    pub excerpts: Vec<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Excerpt {
    pub path: String,
    pub before: String,
    pub value: String,
    pub after: String,
    pub data_type: String,
    pub standing: Standing,
}
