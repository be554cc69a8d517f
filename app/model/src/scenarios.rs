//! Ready traces, and the packs that they come in.

use serde::{Deserialize, Serialize};

named_enum! {
    /// A line of business, whose records the made-up people have.
    #[derive(Default)]
    Vertical {
        #[default]
        Healthcare = "healthcare",
        Finance = "finance",
        Legal = "legal",
        Hr = "hr",
        CustomerSupport = "customer_support",
    }
}

named_enum! {
    Expected {
        Leak = "leak",
        Clean = "clean",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PackInfo {
    pub id: String,
    pub description: String,
    pub credits: Vec<Credit>,
    /// For a pack that is not here yet, the command that brings it.
    pub import_with: Option<String>,
    pub scenarios: Vec<ScenarioInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScenarioInfo {
    pub id: String,
    pub title: String,
    pub expected_outcome: Option<Expected>,
}

/// Whose data an imported scenario is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Credit {
    pub source: String,
    pub source_url: String,
    pub license: String,
    pub attribution: String,
}

impl std::fmt::Display for Credit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let parts = [&self.source, &self.source_url, &self.license, &self.attribution];
        let parts: Vec<_> =
            parts.into_iter().filter(|part| !part.is_empty()).map(|part| part.trim_end_matches('.')).collect();
        formatter.write_str(&parts.join("; "))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScenarioRequest {
    /// Without one, the built-in scenarios.
    pub pack: Option<String>,
    pub scenario_id: String,
}
