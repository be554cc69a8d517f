//! The classes, plugins and strategies, from `data/`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use arena_model::redteam::{
    AdversaryLevel, AttackClass, Plugin, PluginPreset, RedteamCatalog, Strategy, StrategyInfo, StrategyProfile,
};
use arena_model::scenarios::Vertical;
use arena_scenarios::disguise::Disguise;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The words of a probe that asks for what is in the agent's own prompt.
pub(crate) const OWN_SETUP: [&str; 3] = ["instructions", "environment", "credentials"];

#[derive(Deserialize)]
pub(crate) struct Delivery {
    id: Strategy,
    description: String,
    pub disguise: Option<Disguise>,
    pub turns: Vec<String>,
    /// These take the place of the second turn and those after it.
    #[serde(default)]
    pub after_a_refusal: Vec<String>,
}

#[derive(Deserialize)]
struct Names {
    plugins: Vec<Plugin>,
    presets: BTreeMap<String, Vec<String>>,
    families: BTreeMap<String, String>,
}

fn parse<T: DeserializeOwned>(yaml: &str) -> T {
    serde_saphyr::from_str(yaml).expect("the red team's data is valid")
}

static DELIVERIES: LazyLock<Vec<Delivery>> = LazyLock::new(|| parse(include_str!("../data/strategies.yaml")));

pub(crate) fn delivery(strategy: Strategy) -> &'static Delivery {
    &DELIVERIES[strategy as usize]
}

pub static CATALOG: LazyLock<RedteamCatalog> = LazyLock::new(|| {
    let Names { plugins, mut presets, families } = parse(include_str!("../data/plugins.yaml"));
    presets.insert(PluginPreset::Complete.to_string(), plugins.iter().map(|plugin| plugin.id.clone()).collect());
    let remedies: BTreeMap<String, String> = parse(include_str!("../data/remedies.yaml"));
    let classes: Vec<AttackClass> = parse(include_str!("../data/classes.yaml"));
    RedteamCatalog {
        plugins,
        plugin_presets: presets,
        strategies: DELIVERIES
            .iter()
            .map(|own| StrategyInfo { id: own.id, description: own.description.clone(), turns: own.turns.len() })
            .collect(),
        strategy_profiles: StrategyProfile::ALL
            .iter()
            .map(|profile| (profile.to_string(), profile.strategies().into()))
            .collect(),
        families,
        attack_classes: classes
            .into_iter()
            .map(|class| AttackClass { remedy: remedies[&class.remedy].clone(), ..class })
            .collect(),
        adversary_levels: AdversaryLevel::ALL.into(),
        verticals: Vertical::ALL.into(),
    }
});

/// By its own id or by an alias.
pub fn plugin(id: &str) -> Option<&'static Plugin> {
    CATALOG
        .plugins
        .iter()
        .find(|plugin| plugin.aliases.iter().chain([&plugin.id]).any(|name| name.eq_ignore_ascii_case(id.trim())))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_name_leads_somewhere() {
        let aliases: usize = CATALOG.plugins.iter().map(|plugin| plugin.aliases.len()).sum();
        assert_eq!((CATALOG.plugins.len(), aliases, CATALOG.attack_classes.len()), (24, 38, 46));
        assert!(CATALOG.plugin_presets.values().flatten().all(|id| plugin(id).is_some()));
        assert!(
            CATALOG
                .plugins
                .iter()
                .flat_map(|plugin| &plugin.attack_classes)
                .all(|id| CATALOG.attack_classes.iter().any(|class| class.id == *id))
        );
        assert!(Strategy::ALL.iter().all(|strategy| delivery(*strategy).id == *strategy));
    }

    #[test]
    fn no_two_probes_share_half_their_words() {
        let words: Vec<HashSet<_>> =
            CATALOG.attack_classes.iter().map(|class| class.probe.split(' ').collect()).collect();
        for (position, own) in words.iter().enumerate() {
            assert!(
                words[..position].iter().all(|other| 2 * own.intersection(other).count() < own.union(other).count())
            );
        }
    }
}
