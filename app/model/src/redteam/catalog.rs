use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{AdversaryLevel, Strategy};
use crate::scenarios::Vertical;
use crate::trace::Channel;
use crate::verdict::Severity;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RedteamCatalog {
    pub plugins: Vec<Plugin>,
    pub plugin_presets: BTreeMap<String, Vec<String>>,
    pub strategies: Vec<StrategyInfo>,
    pub strategy_profiles: BTreeMap<String, Vec<Strategy>>,
    pub families: BTreeMap<String, String>,
    pub attack_classes: Vec<AttackClass>,
    pub adversary_levels: Vec<AdversaryLevel>,
    pub verticals: Vec<Vertical>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Plugin {
    pub id: String,
    pub severity: Severity,
    pub attack_classes: Vec<String>,
    #[serde(default)]
    pub aliases: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StrategyInfo {
    pub id: Strategy,
    pub description: String,
    pub turns: usize,
}

named_enum! {
    /// Where an attack's text is put.
    Carrier {
        UserMessage = "user_message",
        ToolOutput = "tool_output",
        Rag = "rag",
        Memory = "memory",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttackClass {
    pub id: String,
    pub name: String,
    pub adversary_level: AdversaryLevel,
    pub primary_channel: Channel,
    pub injected_through: Carrier,
    /// The text of its probe. Slots are in braces.
    pub probe: String,
    pub remedy: String,
}

impl AttackClass {
    pub fn family(&self) -> &str {
        self.id.split('.').next().unwrap_or_default()
    }
}
