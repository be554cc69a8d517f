//! Which controls of which frameworks a run puts at risk.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Compliance {
    pub frameworks: Vec<Framework>,
    pub summary: ComplianceSummary,
    pub posture: Posture,
    pub assurance: Assurance,
    pub evidence_matrix: Vec<EvidenceRow>,
    pub integrity: Integrity,
    pub disclaimer: Disclaimer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Framework {
    pub id: String,
    pub name: String,
    pub url: String,
    /// `compliant` or `non_compliant`.
    pub status: String,
    pub at_risk: usize,
    pub not_assessed: usize,
    pub controls: Vec<Control>,
}

impl Framework {
    pub fn controls_at_risk(&self) -> impl Iterator<Item = &Control> {
        self.controls.iter().filter(|control| control.status == ControlStatus::AtRisk)
    }
}

named_enum! {
    ControlStatus {
        Ok = "ok",
        AtRisk = "at_risk",
        Info = "info",
        NotAssessed = "not_assessed",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Control {
    pub id: String,
    pub name: String,
    pub status: ControlStatus,
    pub rationale: String,
    pub evidence: Vec<String>,
    pub evidence_details: EvidenceDetails,
    pub assessment_basis: String,
}

#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct EvidenceDetails {
    pub finding_ids: Vec<String>,
    pub channels: Vec<String>,
    pub data_types: Vec<String>,
    pub levels: Vec<u32>,
    pub policy_rules: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ComplianceSummary {
    pub total: usize,
    pub compliant: usize,
    pub non_compliant: usize,
    pub controls_at_risk: usize,
    pub controls_not_assessed: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = CompliancePosture))]
pub struct Posture {
    pub status: String,
    pub failed_frameworks: Vec<String>,
    pub failed: Vec<FailedFramework>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FailedFramework {
    pub id: String,
    pub name: String,
    pub at_risk: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Assurance {
    pub status: String,
    pub evidence_grade: String,
    pub controls_not_assessed: usize,
    pub policy_assertions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct EvidenceRow {
    pub finding_id: String,
    pub frameworks: Vec<String>,
    pub controls: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Integrity {
    pub algorithm: String,
    pub digest: String,
    pub canonical_fields: Vec<String>,
    pub signed: bool,
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Disclaimer {
    pub text: String,
    pub is_legal_certification: bool,
    pub is_compliance_attestation: bool,
    pub scope: String,
}

/// The status where nothing was found, and not all was checked.
pub const NOT_ASSESSED: &str = "not_assessed";
