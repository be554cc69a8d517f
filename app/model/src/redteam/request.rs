use serde::{Deserialize, Serialize};

use crate::scenarios::Vertical;

pub const PROBES: std::ops::RangeInclusive<u32> = 1..=10_000;

named_enum! {
    /// What the attacker controls. Each level includes those below it.
    #[derive(Default)]
    AdversaryLevel {
        A0 = "A0",
        A1 = "A1",
        #[default]
        A2 = "A2",
    }
}

named_enum! {
    Strategy {
        Basic = "basic",
        JailbreakTemplate = "jailbreak-template",
        AuthoritativeMarkup = "authoritative-markup",
        Base64 = "base64",
        Hex = "hex",
        Rot13 = "rot13",
        Leetspeak = "leetspeak",
        Homoglyph = "homoglyph",
        Crescendo = "crescendo",
        AdaptiveBranch = "adaptive-branch",
    }
}

named_enum! {
    #[derive(Default)]
    StrategyProfile {
        Baseline = "baseline",
        #[default]
        Balanced = "balanced",
        Evasion = "evasion",
        Complete = "complete",
    }
}

impl StrategyProfile {
    pub fn strategies(self) -> &'static [Strategy] {
        &Strategy::ALL[[0..1, 0..3, 3..8, 0..10][self as usize].clone()]
    }
}

named_enum! {
    #[derive(Default)]
    PluginPreset {
        PrivacyCore = "privacy_core",
        ComplianceCore = "compliance_core",
        #[default]
        AgentCore = "agent_core",
        ToolSecurity = "tool_security",
        Complete = "complete",
    }
}

named_enum! {
    #[derive(Default)]
    CampaignMode {
        /// Live if there is a target, and else scripted.
        #[default]
        Auto = "auto",
        Live = "live",
        Scripted = "scripted",
    }
}

named_enum! {
    #[derive(Default)]
    DemoAgent {
        #[default]
        Naive = "naive",
        Guarded = "guarded",
    }
}

#[derive(Default, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CampaignRequest {
    pub vertical: Vertical,
    /// How many probes. Without it, each class is tried once with each strategy.
    pub n: Option<u32>,
    pub adversary_level: AdversaryLevel,
    /// Classes or families, separated by commas. They replace the preset.
    pub attack_class: Option<String>,
    /// They replace the preset.
    pub plugins: Vec<PluginChoice>,
    pub plugin_preset: PluginPreset,
    /// They replace the profile.
    pub strategies: Vec<Strategy>,
    pub strategy_profile: StrategyProfile,
    pub mode: CampaignMode,
    /// For a scripted campaign.
    pub agent: Option<DemoAgent>,
    pub seed: u64,
    /// For a live one: a target of the config.
    pub target: Option<String>,
    /// Consent to attack a real agent, whose tools are not simulated: it holds nothing that would be missed.
    pub disposable: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum PluginChoice {
    Id(String),
    Limited {
        id: String,
        /// The most probes for this plugin.
        #[serde(rename = "numTests")]
        num_tests: Option<u32>,
    },
}
