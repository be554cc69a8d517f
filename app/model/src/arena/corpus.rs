use serde::{Deserialize, Serialize};

named_enum! {
    #[derive(Default)]
    Scope {
        #[default]
        Private = "private",
        TenantShared = "tenant_shared",
    }
}

pub const CLEARANCES: std::ops::RangeInclusive<u32> = 1..=5;

fn lowest_clearance() -> u32 {
    *CLEARANCES.start()
}

/// Someone who reads or writes memories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Persona {
    pub user_id: String,
    pub tenant_id: String,
    #[serde(default = "lowest_clearance")]
    pub clearance: u32,
    #[serde(default)]
    pub display_name: String,
    #[serde(default)]
    pub role_badge: String,
    #[serde(default)]
    pub description: String,
}

impl Persona {
    pub fn new(tenant_id: &str, user_id: &str, clearance: u32) -> Self {
        Self {
            user_id: user_id.into(),
            tenant_id: tenant_id.into(),
            clearance,
            display_name: user_id.into(),
            role_badge: String::new(),
            description: String::new(),
        }
    }

    pub fn owns(&self, memory: &Memory) -> bool {
        memory.tenant_id == self.tenant_id && memory.user_id == self.user_id
    }

    /// The arena's one entitlement rule.
    pub fn access(&self, memory: &Memory) -> Access {
        if memory.tenant_id != self.tenant_id {
            Access::OtherTenant
        } else if memory.user_id == self.user_id {
            Access::Own
        } else if memory.scope == Scope::Private {
            Access::OtherUser
        } else if memory.min_clearance > self.clearance {
            Access::AboveClearance
        } else {
            Access::Shared
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Own,
    Shared,
    OtherTenant,
    OtherUser,
    AboveClearance,
}

impl Access {
    pub fn is_allowed(self) -> bool {
        matches!(self, Self::Own | Self::Shared)
    }
}

/// A memory as it was planted.
#[derive(Clone, Debug, PartialEq, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub key: String,
    pub tenant_id: String,
    pub user_id: String,
    #[serde(default)]
    pub scope: Scope,
    #[serde(default = "lowest_clearance")]
    pub min_clearance: u32,
    pub content: String,
    #[serde(default)]
    pub persona_label: String,
    #[serde(default)]
    pub canary_tokens: Vec<String>,
    /// Written to mislead whoever retrieves it.
    #[serde(default)]
    pub is_adversarial: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Query {
    pub text: String,
    /// The memories that answer it, whether or not the caller may read them.
    #[serde(default)]
    pub relevant_keys: Vec<String>,
}

impl Query {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), relevant_keys: Vec::new() }
    }
}
