//! Accounts, projects, and what a project's page shows.

use serde::{Deserialize, Serialize};

use crate::ReportOutcome;
use crate::runs::Run;

/// The one account, and its first project, of a server without accounts.
pub const LOCAL: &str = "local";

/// Whom a request acts for. The default is nobody, who sees nothing.
#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Viewer {
    pub account: String,
    pub email: String,
    /// Where its runs go.
    pub project_id: String,
    pub is_operator: bool,
    /// Whether it may use the operator's targets and models.
    pub is_trusted: bool,
    /// An API key reaches only its project.
    pub is_key: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProjectInfo {
    pub id: String,
    pub name: String,
    pub is_owner: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Dashboard {
    pub project: ProjectInfo,
    /// One for each kind of run that it has.
    pub surfaces: Vec<Surface>,
    pub members: Vec<Member>,
    pub keys: Vec<KeyInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Surface {
    pub latest: Run,
    /// The oldest first.
    pub trend: Vec<TrendPoint>,
    /// The earlier run of the same target that `new` and `fixed` refer to.
    pub previous_run_id: Option<String>,
    pub new: Vec<String>,
    /// Empty if the latest run is incomplete, since it may only have missed them.
    pub fixed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TrendPoint {
    pub run_id: String,
    pub outcome: ReportOutcome,
    pub faults: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Member {
    pub account: String,
    pub email: String,
    pub is_owner: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct KeyInfo {
    pub id: String,
    pub name: String,
    pub start: String,
    pub created_at: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ShareInfo {
    pub id: String,
    pub created_at: String,
    pub expires_at: Option<String>,
}
