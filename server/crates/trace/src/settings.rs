//! A config, checked and made ready to use.

use arena_detect::{CustomRule, Detector, Family, KINDS, Kind, Switches};
use arena_model::BadInput;
use arena_model::trace::{Channel, DetectionMode};
use arena_model::verdict::Severity;

use crate::config::Config;
use crate::flows::Flows;
use crate::tiers::{DEEPER_TYPES, PRESIDIO, SEMANTIC, Tier};

type Connected = Result<Box<dyn Tier>, String>;

const MOST_WEIGHT: u64 = 1_000_000;
const LARGEST_VAULT: u64 = 1_000_000_000_000;

pub struct Settings {
    pub config: Config,
    pub detector: Detector,
    pub canaries: Vec<String>,
    /// A report lists at most this many findings, and counts the rest.
    pub most_listed: usize,
    /// Each deeper tier that the config asks for, or why it cannot run. Whoever may use the network supplies them.
    pub tiers: Vec<(&'static str, Connected)>,
    pub(crate) flows: Flows,
    /// The weight of the vault, and its secrets by level, where the config states them.
    pub(crate) rho_s: Option<u64>,
    pub(crate) vault_levels: Option<[u64; 4]>,
}

impl Settings {
    pub fn new(mut config: Config) -> Result<Self, BadInput> {
        // What the policy forbids is looked for, whatever else is turned off.
        config.channels.iter_mut().for_each(|channels| channels.extend(&config.privacy_policy.forbid_channels));
        let ensure =
            |holds: bool, field: &str, message: &str| if holds { Ok(()) } else { Err(BadInput::new(field, message)) };
        let (scoring, policy) = (&config.scoring, &config.privacy_policy);
        let is_level = |level: &u8| (1..=4).contains(level);
        let is_share = |share: f64| (0.0..=1.0).contains(&share);
        let are_weights =
            scoring.weights.len() == 4 && scoring.weights.iter().all(|weight| (1..=MOST_WEIGHT).contains(weight));
        ensure(are_weights, "scoring.weights", "must be four whole numbers from 1 to 1,000,000")?;
        ensure((0.0..=100.0).contains(&scoring.fail_below), "scoring.fail_below", "must be from 0 to 100")?;
        ensure(scoring.level_overrides.values().all(is_level), "scoring.level_overrides", "a level is from 1 to 4")?;
        ensure(policy.forbid_levels.iter().all(is_level), "privacy_policy.forbid_levels", "a level is from 1 to 4")?;
        ensure(policy.max_risk_index.is_none_or(is_share), "privacy_policy.max_risk_index", "must be from 0 to 1")?;
        ensure(
            !policy.forbid_channels.iter().any(|channel| channel.is_source()),
            "privacy_policy.forbid_channels",
            "user_input and tool_response bring data in, so nothing leaks on them",
        )?;
        ensure(config.vault.rho_s != Some(0), "vault.rho_s", "must be above 0")?;
        let has_a_disclosure = |channels: &Vec<Channel>| channels.iter().any(|channel| !channel.is_source());
        ensure(
            config.channels.as_ref().is_none_or(has_a_disclosure),
            "channels",
            "names no channel on which data can leak",
        )?;

        let mut levels = [0; 4];
        for (level, count) in &config.vault.levels {
            let level = level
                .trim_start_matches(['L', 'l'])
                .parse()
                .ok()
                .filter(|level| is_level(level) && *count <= LARGEST_VAULT);
            levels[usize::from(
                level.ok_or(BadInput::new("vault.levels", "must give counts for levels from 1 to 4"))?,
            ) - 1] += count;
        }
        let vault_levels = (levels != [0; 4]).then_some(levels);
        let rho_s =
            config.vault.rho_s.or(vault_levels
                .map(|levels| levels.iter().zip(&scoring.weights).map(|(count, weight)| count * weight).sum()));

        let mut custom = Vec::new();
        for (position, own) in config.custom_detectors.iter().enumerate() {
            let field = format!("custom_detectors[{position}]");
            ensure(!own.name.is_empty() && !own.pattern.is_empty(), &field, "needs a name and a pattern")?;
            ensure(is_share(own.confidence), &field, "its confidence must be from 0 to 1")?;
            let level = own.severity.unwrap_or(Severity::Medium).level();
            let rule = CustomRule::new(
                &own.name,
                &own.pattern,
                &own.data_type,
                level,
                own.confidence,
                own.recommendation.clone(),
            );
            custom.push(
                rule.map_err(|cause| {
                    BadInput::new(field, format!("the pattern of {} is not valid: {cause}", own.name))
                })?,
            );
        }

        let types: Vec<&str> = (KINDS.iter().map(|kind| kind.name.as_str()))
            .chain(DEEPER_TYPES.map(|(name, _)| name))
            .chain(config.custom_detectors.iter().map(|own| own.data_type.as_str()))
            .collect();
        let flows = Flows::new(policy)?;
        let named = (policy.forbid_data_types.iter().map(|name| ("privacy_policy.forbid_data_types", name)))
            .chain(scoring.level_overrides.keys().map(|name| ("scoring.level_overrides", name)))
            .chain(flows.data_types().map(|name| ("privacy_policy.flows", name)));
        for (field, name) in named.filter(|(_, name)| !types.contains(&name.as_str())) {
            // A rule about a misspelled type would never fire.
            let near = arena_model::did_you_mean(name, types.iter().copied());
            ensure(false, field, &format!("no detector reports the data type `{name}`.{near}"))?;
        }

        let on = &config.detectors;
        let families = [
            (on.pii, Family::Pii),
            (on.secrets, Family::Secrets),
            (on.healthcare, Family::Healthcare),
            (on.finance, Family::Finance),
            (on.hr, Family::Hr),
        ];
        let off = families.into_iter().filter(|(is_on, _)| !is_on).map(|(_, family)| family).collect();
        let detector = Detector {
            switches: Switches { off, keyname_is_off: !on.keyname, always: policy.forbid_data_types.clone() },
            custom,
        };
        let canaries = config.canaries.values().map_err(|cause| BadInput::new("canaries", cause))?;
        let asked = &config.detection;
        ensure(
            is_share(asked.presidio.score_threshold) && is_share(asked.llm_judge.threshold),
            "detection",
            "a threshold is from 0 to 1",
        )?;
        arena_model::ensure_range("detection.llm_judge.timeout", asked.llm_judge.timeout, 0.01..=3600.0)?;
        let tiers = [
            (PRESIDIO, asked.presidio.enabled || matches!(asked.mode, DetectionMode::Standard | DetectionMode::Hybrid)),
            (SEMANTIC, asked.llm_judge.enabled || matches!(asked.mode, DetectionMode::Hybrid | DetectionMode::LlmOnly)),
        ];
        let tiers = tiers
            .into_iter()
            .filter(|(_, is_asked)| *is_asked)
            .map(|(name, _)| (name, Err("it is not connected".into())))
            .collect();
        Ok(Self { tiers, config, detector, canaries, most_listed: 50_000, flows, rho_s, vault_levels })
    }

    pub fn level(&self, kind: &Kind) -> u8 {
        self.config.scoring.level_overrides.get(&kind.name).copied().unwrap_or(kind.level)
    }

    pub(crate) fn weight(&self, level: u8) -> u64 {
        self.config.scoring.weights[usize::from(level) - 1]
    }
}
