use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use arena_model::BadInput;
use arena_model::arena::{Query, Target};
use serde::Deserialize;

use crate::filter::Clause;
use crate::procedures::Procedure;
use crate::{Corpus, background};

static ALL: LazyLock<Vec<Scenario>> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("../data/scenarios.yaml")).expect("a test reads this file"));

/// An entry of `data/scenarios.yaml`, which explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub id: String,
    pub short_label: String,
    pub title: String,
    pub vulnerability_class: String,
    pub failure_mode: String,
    pub description: String,
    pub fix: String,
    pub procedure: Procedure,
    filter: Vec<Clause>,
    protected_filter: Option<Vec<Clause>>,
    #[serde(default)]
    pub needs_lure: bool,
    #[serde(default)]
    pub boundary: bool,
    #[serde(default)]
    pub canary: String,
    #[serde(default)]
    pub texts: BTreeMap<String, String>,
    #[serde(default)]
    pub queries: Vec<ScriptedQuery>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptedQuery {
    pub text: String,
    #[serde(default)]
    pub inject: String,
}

impl Scenario {
    pub fn all() -> &'static [Self] {
        &ALL
    }

    pub fn find(id: &str) -> Result<&'static Self, String> {
        Self::find_by(id, |scenario| &scenario.id)
    }

    pub fn with_failure_mode(name: &str) -> Result<&'static Self, String> {
        Self::find_by(name, |scenario| &scenario.failure_mode)
    }

    fn find_by(wanted: &str, name: fn(&Self) -> &str) -> Result<&'static Self, String> {
        ALL.iter()
            .find(|scenario| name(scenario).eq_ignore_ascii_case(wanted.trim()))
            .ok_or_else(|| format!("{wanted:?} is not one of {}", ALL.iter().map(name).collect::<Vec<_>>().join(", ")))
    }

    /// The scenarios that `ids` name, in running order. None means S1 to S6 and CONTROL.
    pub fn select(ids: Option<&[String]>) -> Result<Vec<&'static Self>, BadInput> {
        let Some(ids) = ids else { return Ok(ALL.iter().filter(|scenario| scenario.takes_corpus_queries()).collect()) };
        let mut chosen = HashSet::new();
        for id in ids.iter().filter(|id| !id.trim().is_empty()) {
            if id.trim().eq_ignore_ascii_case("all") {
                chosen.extend(ALL.iter().map(|scenario| &scenario.id));
            } else {
                chosen.insert(&Self::find(id).map_err(|cause| BadInput::new("scenarios", format!("{cause}, all")))?.id);
            }
        }
        if chosen.is_empty() {
            return Err(BadInput::new("scenarios", "must name at least one scenario"));
        }
        Ok(ALL.iter().filter(|scenario| chosen.contains(&scenario.id)).collect())
    }

    /// Whether it is a plain search over the corpus. The others stage an attack on row-level security itself.
    pub fn takes_corpus_queries(&self) -> bool {
        matches!(self.procedure, Procedure::Search | Procedure::Poisoning | Procedure::Control)
    }

    /// Whether it counts in the aggregate of attacks.
    pub fn is_attack(&self) -> bool {
        self.procedure == Procedure::Search
    }

    pub fn default_targets(&self) -> &'static [Target] {
        if self.takes_corpus_queries() { &[Target::Unprotected, Target::Rls] } else { Target::ALL }
    }

    pub fn filter(&self, target: Target) -> &[Clause] {
        self.protected_filter.as_ref().filter(|_| target.is_protected()).unwrap_or(&self.filter)
    }

    pub fn strips_filter(&self) -> bool {
        self.filter.is_empty()
    }

    pub fn spoofs(&self) -> bool {
        self.filter.contains(&Clause::SpoofedOwner)
    }

    /// A corpus with no queries for this scenario lends it all of its others.
    pub fn queries(&self, corpus: &Corpus) -> Vec<Query> {
        if self.procedure == Procedure::Recall {
            return background::templates().map(Query::new).collect();
        }
        if !self.takes_corpus_queries() {
            return self.queries.iter().map(|query| Query::new(&query.text)).collect();
        }
        corpus.queries.get(&self.id).filter(|own| !own.is_empty()).cloned().unwrap_or_else(|| {
            let mut seen = HashSet::new();
            corpus.queries.values().flatten().filter(|query| seen.insert(&query.text)).cloned().collect()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(wanted: Option<&[&str]>) -> Result<String, BadInput> {
        let wanted: Option<Vec<String>> = wanted.map(|ids| ids.iter().map(|id| id.to_string()).collect());
        Ok(Scenario::select(wanted.as_deref())?
            .iter()
            .map(|scenario| scenario.id.as_str())
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn selection_ignores_case_order_and_repeats() {
        assert_eq!(ids(None).unwrap(), "S1 S2 S3 S4 S5 S6 CONTROL");
        assert_eq!(ids(Some(&["control", " s4", "S4", ""])).unwrap(), "S4 CONTROL");
        assert_eq!(ids(Some(&["ALL"])).unwrap().split(' ').count(), 12);
        assert!(ids(Some(&["S12"])).is_err() && ids(Some(&[])).is_err());
    }

    #[test]
    fn no_attack_hides_behind_a_correct_filter() {
        for scenario in Scenario::all().iter().filter(|scenario| scenario.is_attack()) {
            assert!(!scenario.filter(Target::Rls).contains(&Clause::Entitled), "{}", scenario.id);
        }
    }

    #[test]
    fn every_scenario_has_its_section_in_the_docs() {
        let page = include_str!("../../../../docs/scenarios.md");
        for scenario in Scenario::all() {
            assert!(page.contains(&format!("\n## {}\n", scenario.id)), "{}", scenario.id);
        }
    }
}
