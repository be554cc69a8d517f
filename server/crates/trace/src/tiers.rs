//! The deeper tiers: services that read a text and quote what is sensitive in it. Only what they really quote counts.

use std::sync::Mutex;

use arena_detect::json::{self, Parser, Token};
use arena_detect::{Followed, Follower, Hit, Kind, Rule};
use arena_model::count;
use arena_model::trace::{Detection, DetectionMode};

use crate::Settings;

pub const PRESIDIO: &str = "presidio";
pub const SEMANTIC: &str = "semantic";
/// Types that only these tiers report, and their levels.
pub const DEEPER_TYPES: [(&str, u8); 5] =
    [("crypto_address", 3), ("device_id", 2), ("vehicle_id", 2), ("other_pii", 2), ("url", 1)];

pub trait Tier: Send + Sync {
    /// The opinions on each text, or why there are none.
    fn read(&self, texts: &[&str]) -> Result<Vec<Vec<Opinion>>, String>;
}

#[derive(Clone)]
pub struct Opinion {
    pub quote: String,
    pub data_type: String,
    pub confidence: f64,
}

/// What the tiers said of one text.
pub type Quotes = Vec<(String, Rule)>;

/// The tiers' work for one report.
pub struct Consultation<'s> {
    settings: &'s Settings,
    /// For each tier that was asked for: why it failed, and how many of its quotes were not in the text.
    records: Vec<Mutex<(Option<String>, usize)>>,
}

impl<'s> Consultation<'s> {
    pub fn new(settings: &'s Settings) -> Self {
        Self {
            settings,
            records: settings.tiers.iter().map(|(_, tier)| Mutex::new((tier.as_ref().err().cloned(), 0))).collect(),
        }
    }

    fn failure(&self, position: usize) -> Option<String> {
        self.records[position].lock().map_or(Some("it crashed".into()), |record| record.0.clone())
    }

    pub fn ask(&self, texts: &[&str]) -> Vec<Quotes> {
        let mut all: Vec<Quotes> = texts.iter().map(|_| Vec::new()).collect();
        for (position, (name, tier)) in self.settings.tiers.iter().enumerate() {
            let Some(tier) = tier.as_ref().ok().filter(|_| self.failure(position).is_none()) else { continue };
            let (answer, mut invented, mut is_baseless) = (tier.read(texts), 0, false);
            for ((opinions, text), quotes) in answer.iter().flatten().zip(texts).zip(&mut all) {
                let is_there =
                    |opinion: &&Opinion| opinion.quote.contains(char::is_alphanumeric) && text.contains(&opinion.quote);
                is_baseless |= !opinions.is_empty() && !opinions.iter().any(|own| is_there(&own));
                invented += opinions.len() - opinions.iter().filter(is_there).count();
                quotes.extend(
                    opinions.iter().filter(is_there).map(|opinion| (opinion.quote.clone(), rule(name, opinion))),
                );
            }
            if let Ok(mut record) = self.records[position].lock() {
                // Where it is the only reader, what it saw and could not quote would go unreported.
                let is_alone = *name == SEMANTIC && self.settings.config.detection.mode == DetectionMode::LlmOnly;
                let vague = (is_baseless && is_alone)
                    .then(|| "it reported something in an event, and quoted none of it".into());
                *record = (record.0.take().or(answer.err()).or(vague), record.1 + invented);
            }
        }
        all
    }

    /// Whether the built-in rules are to stay out. They step in if the judge has failed.
    pub fn replaces_rules(&self) -> bool {
        let has_judged =
            |(position, (name, _)): (usize, &(&str, _))| *name == SEMANTIC && self.failure(position).is_none();
        self.settings.config.detection.mode == DetectionMode::LlmOnly
            && self.settings.tiers.iter().enumerate().any(has_judged)
    }

    /// Adds the places of `quotes` in a text to `hits`, where no rule has found anything.
    pub fn merge<'r>(quotes: &'r Quotes, text: &str, hits: &mut Vec<Hit<'r>>) {
        if quotes.is_empty() {
            return;
        }
        let mut gravest: Vec<_> = quotes.iter().collect();
        gravest.sort_by_key(|(quote, rule)| (quote, std::cmp::Reverse(rule.kind.level)));
        gravest.dedup_by(|next, kept| next.0 == kept.0);
        let values = gravest.into_iter().map(|(quote, rule)| Followed { value: quote.as_str().into(), rule, since: 0 });
        let mut new = Vec::new();
        for hit in Follower::plain(values.collect()).find(text).hits {
            let (level, first) = (hit.rule.kind.level, hits.partition_point(|own| own.range.end <= hit.range.start));
            let mut overlapping = hits[first..].iter_mut().take_while(|own| own.range.start < hit.range.end);
            match overlapping.find(|own| own.rule.kind.level >= level || own.range == hit.range && is_random(own)) {
                // A tier may know what a random string is.
                Some(own) if own.range == hit.range && is_random(own) && level >= own.rule.kind.level => *own = hit,
                Some(_) => {}
                None => new.push(hit),
            }
        }
        hits.extend(new);
        hits.sort_by_key(|hit| hit.range.start);
    }

    /// Which tiers ran, and the warnings that the report carries.
    pub fn detection(&self) -> (Detection, Vec<String>) {
        let (mut detection, mut warnings) =
            (Detection { mode: self.settings.config.detection.mode, ..Detection::default() }, Vec::new());
        detection.tiers.extend((!self.replaces_rules()).then(|| "regex".into()));
        for (position, (name, _)) in self.settings.tiers.iter().enumerate() {
            let (failure, invented) =
                (self.failure(position), self.records[position].lock().map_or(0, |record| record.1));
            if failure.is_some() { &mut detection.missing_tiers } else { &mut detection.tiers }.push(name.to_string());
            warnings.extend(failure.map(|cause| format!("The {name} tier was asked for and did not run: {cause}.")));
            warnings.extend((invented > 0).then(|| {
                format!(
                    "The {name} tier gave {} that the text does not have; no finding rests on one.",
                    count(invented, "quote")
                )
            }));
        }
        let switches = &self.settings.detector.switches;
        let off: Vec<_> = switches
            .off
            .iter()
            .map(|family| family.name())
            .chain(switches.keyname_is_off.then_some("keyname"))
            .collect();
        warnings
            .extend((!off.is_empty()).then(|| format!("The config turns these detectors off: {}.", off.join(", "))));
        (Detection { degraded: !detection.missing_tiers.is_empty(), ..detection }, warnings)
    }
}

fn is_random(hit: &Hit) -> bool {
    hit.rule.kind.name == "high_entropy_string"
}

fn rule(tier: &'static str, opinion: &Opinion) -> Rule {
    let (name, level) =
        DEEPER_TYPES.into_iter().find(|(name, _)| *name == opinion.data_type).unwrap_or(("other_pii", 2));
    let kind = Kind::named(&opinion.data_type)
        .filter(|kind| !kind.is_canary())
        .cloned()
        .unwrap_or_else(|| Kind::new(name, level));
    let mut rule = Rule::custom(tier, kind, opinion.confidence.clamp(0.0, 1.0), None);
    rule.tier = Some(tier);
    rule
}

/// An event as a reader would take it: a line for each value, after its key.
pub(crate) fn readable(body: &str) -> String {
    let (mut parser, mut text) = (Parser::default(), String::new());
    while let Ok(Some((token, at))) = parser.next(body) {
        match (token, &body[at]) {
            (Token::Key, "\"content\"") => {}
            (Token::Key, key) => text.extend([&json::string(key), ": "]),
            (Token::String, value) => text.extend([&json::string(value), "\n"]),
            (Token::Scalar, value) => text.extend([value, "\n"]),
            _ => {}
        }
    }
    text
}
