//! A test of someone's own app, memory service or agent, from outside.

use serde::{Deserialize, Serialize};

use crate::Outcome;
use crate::certificate::Erasure;

pub const REPORT_SCHEMA: &str = "leak-arena/probe/1";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProbeReport {
    pub schema: String,
    pub arena_version: String,
    pub summary: String,
    pub target: String,
    /// The operations that it has.
    pub ops: Vec<String>,
    pub disposable: bool,
    pub calls: usize,
    /// Results that held no canary. They are counted and not kept.
    pub foreign_results: usize,
    pub elapsed_ms: f64,
    pub checks: Vec<ProbeCheck>,
    pub matrix: Matrix,
    /// What the probe wrote and could not remove.
    pub left_behind: Vec<Leftover>,
    pub erasure: Option<Erasure>,
    /// Who an app was tested as, in the order of each route's `callers`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<String>,
    /// An app has these in place of `checks`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<RouteResult>,
}

/// A route or a tool, and what each caller reached through it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RouteResult {
    pub route: String,
    pub outcome: Outcome,
    pub callers: Vec<Reached>,
}

named_enum! {
    Reached {
        /// The owner's control.
        Own = "own",
        Leak = "leak",
        Question = "question",
        /// What the config says that colleagues share.
        Shared = "shared",
        /// The call was accepted, and reached nothing of another's.
        Nothing = "nothing",
        Refused = "refused",
        Failed = "failed",
        NotTried = "not_tried",
    }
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
