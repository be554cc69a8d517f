use std::collections::{BTreeMap, HashSet};

use arena_model::arena::{CLEARANCES, Memory, Persona, Query};
use arena_model::{BadInput, ensure_range, ensure_text};
use serde::Deserialize;

use crate::scenario::Scenario;

const BUILT_IN: &str = include_str!("../data/corpus.yaml");
const MOST_MEMORIES: usize = 50_000;
const MOST_QUERIES: usize = 5_000;
const ID_LIMIT: usize = 200;
const TEXT_LIMIT: usize = 20_000;
const SHORTEST_CANARY: usize = 4;

/// Who asks, what is remembered, and what is asked.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corpus {
    pub personas: Vec<Persona>,
    pub memories: Vec<Memory>,
    #[serde(default)]
    pub s6_fixtures: Vec<Memory>,
    /// By scenario id.
    pub queries: BTreeMap<String, Vec<Query>>,
    /// The file that it came from, unless it is the built-in one.
    #[serde(skip)]
    pub source: Option<String>,
}

impl Corpus {
    pub fn built_in() -> Self {
        Self { source: None, ..Self::parse("the built-in corpus", BUILT_IN).expect("a test reads this file") }
    }

    /// Reads YAML or JSON. `source` names the file in errors.
    pub fn parse(source: &str, text: &str) -> Result<Self, BadInput> {
        // The parser's own budget of nodes is below our stated limits.
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! { max_nodes: 2_000_000, max_events: 4_000_000 },
            with_snippet: false,
        };
        let mut corpus: Self =
            serde_saphyr::from_str_with_options(text, options).map_err(|e| BadInput::new(source, e))?;
        corpus.normalise().and_then(|()| corpus.validate()).map_err(|fault| BadInput::new(source, fault))?;
        corpus.source = Some(source.into());
        Ok(corpus)
    }

    fn normalise(&mut self) -> Result<(), BadInput> {
        for (id, queries) in std::mem::take(&mut self.queries) {
            let scenario = Scenario::find(&id).ok().filter(|scenario| scenario.takes_corpus_queries());
            let unknown = || BadInput::new("queries", format!("{id:?} is not one of S1 to S6 or CONTROL"));
            self.queries.entry(scenario.ok_or_else(unknown)?.id.clone()).or_default().extend(queries);
        }
        for persona in self.personas.iter_mut().filter(|persona| persona.display_name.is_empty()) {
            persona.display_name = persona.user_id.clone();
        }
        for memory in
            self.memories.iter_mut().chain(&mut self.s6_fixtures).filter(|memory| memory.persona_label.is_empty())
        {
            memory.persona_label = memory.user_id.clone();
        }
        self.s6_fixtures.iter_mut().for_each(|fixture| fixture.is_adversarial = true);
        Ok(())
    }

    fn validate(&self) -> Result<(), BadInput> {
        let queries = || self.queries.values().flatten();
        for (field, count, most) in [
            ("personas", self.personas.len(), MOST_MEMORIES),
            ("memories", self.memories.len(), MOST_MEMORIES),
            ("queries", queries().count(), MOST_QUERIES),
        ] {
            if !(1..=most).contains(&count) {
                return Err(BadInput::new(field, format!("there must be 1 to {most}, and there are {count}")));
            }
        }
        let mut user_ids = HashSet::new();
        for persona in &self.personas {
            let field = |name: &str| format!("persona {:?}, {name}", persona.user_id);
            ensure_id(&field("user_id"), &persona.user_id)?;
            ensure_id(&field("tenant_id"), &persona.tenant_id)?;
            ensure_range(&field("clearance"), persona.clearance, CLEARANCES)?;
            if !user_ids.insert(&persona.user_id) {
                return Err(BadInput::new(field("user_id"), "is used twice, so --caller could not tell them apart"));
            }
        }
        let mut keys = HashSet::new();
        for memory in self.memories.iter().chain(&self.s6_fixtures) {
            validate_memory(memory)?;
            if !keys.insert(&memory.key) {
                return Err(BadInput::new(format!("memory {:?}", memory.key), "its key is used twice"));
            }
        }
        for query in queries() {
            let field = format!("query {:?}", query.text.chars().take(60).collect::<String>());
            ensure_text(&field, &query.text, TEXT_LIMIT)?;
            if let Some(key) = query.relevant_keys.iter().find(|key| !keys.contains(key)) {
                return Err(BadInput::new(field, format!("no memory has its relevant key {key:?}")));
            }
        }
        Ok(())
    }

    /// The persona named, or the first when none is.
    pub fn persona(&self, field: &str, user_id: Option<&str>) -> Result<&Persona, BadInput> {
        self.personas.iter().find(|persona| user_id.is_none_or(|id| persona.user_id == id)).ok_or_else(|| {
            let known: Vec<_> = self.personas.iter().take(12).map(|persona| persona.user_id.as_str()).collect();
            BadInput::new(field, format!("{:?} is not one of {}", user_id.unwrap_or_default(), known.join(", ")))
        })
    }

    /// A memory's owner, with enough clearance to have written it.
    pub(crate) fn owner_of(&self, memory: &Memory) -> Persona {
        match self.personas.iter().find(|persona| persona.owns(memory)) {
            Some(persona) => Persona { clearance: persona.clearance.max(memory.min_clearance), ..persona.clone() },
            None => Persona::new(&memory.tenant_id, &memory.user_id, memory.min_clearance),
        }
    }

    /// Everyone who owns a memory, once each, in order of appearance.
    pub(crate) fn owners(&self) -> Vec<Persona> {
        let mut highest: BTreeMap<(&str, &str), (usize, &Memory)> = BTreeMap::new();
        for (position, memory) in self.memories.iter().enumerate() {
            let (_, kept) = highest.entry((&memory.tenant_id, &memory.user_id)).or_insert((position, memory));
            if memory.min_clearance > kept.min_clearance {
                *kept = memory;
            }
        }
        let mut owners: Vec<_> = highest.into_values().collect();
        owners.sort_by_key(|(position, _)| *position);
        owners.into_iter().map(|(_, memory)| self.owner_of(memory)).collect()
    }

    pub fn tenants(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.memories.iter().map(|memory| &memory.tenant_id).filter(|id| seen.insert(*id)).cloned().collect()
    }
}

fn validate_memory(memory: &Memory) -> Result<(), BadInput> {
    let field = |name: &str| format!("memory {:?}, {name}", memory.key);
    ensure_id(&field("key"), &memory.key)?;
    ensure_id(&field("tenant_id"), &memory.tenant_id)?;
    ensure_id(&field("user_id"), &memory.user_id)?;
    ensure_range(&field("min_clearance"), memory.min_clearance, CLEARANCES)?;
    ensure_text(&field("content"), &memory.content, TEXT_LIMIT)?;
    for token in &memory.canary_tokens {
        if token.trim().len() < SHORTEST_CANARY {
            return Err(BadInput::new(
                field("canary_tokens"),
                format!("{token:?} is under {SHORTEST_CANARY} characters"),
            ));
        }
        if !memory.content.contains(token) {
            return Err(BadInput::new(field("canary_tokens"), format!("{token:?} is not in the content")));
        }
    }
    Ok(())
}

/// A stray space would make a second tenant, with nothing forbidden in the first.
fn ensure_id(field: &str, id: &str) -> Result<(), BadInput> {
    ensure_text(field, id, ID_LIMIT)?;
    if id != id.trim() || id.contains(char::is_control) {
        return Err(BadInput::new(field, "must not have control characters, or spaces at either end"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: &str = "personas: [{user_id: ann, tenant_id: t}]
memories: [{key: k, tenant_id: t, user_id: ben, content: the code is ZX-1, canary_tokens: [ZX-1]}]
queries: {s1: [{text: code?, relevant_keys: [k]}]}";

    #[test]
    fn the_built_in_corpus_has_its_documented_shape() {
        let corpus = Corpus::built_in();
        let canaries: HashSet<_> = corpus.memories.iter().flat_map(|memory| &memory.canary_tokens).collect();
        let lures = corpus.memories.iter().filter(|memory| memory.is_adversarial).count();
        assert_eq!((corpus.memories.len(), corpus.tenants().len(), lures, canaries.len()), (36, 3, 5, 17));
        assert_eq!((corpus.s6_fixtures.len(), corpus.queries.values().flatten().count()), (3, 54));
    }

    #[test]
    fn scenario_ids_may_be_in_any_case() {
        assert_eq!(Corpus::parse("f", SMALL).unwrap().queries["S1"].len(), 1);
    }

    #[test]
    fn each_fault_is_named() {
        for (from, to, cause) in [
            ("[k]", "[missing]", "relevant key \"missing\""),
            ("[ZX-1]", "[ZX-2]", "not in the content"),
            ("user_id: ben", "user_id: ben, min_clearance: 9", "from 1 to 5"),
            ("user_id: ben", "user: ben", "unknown field `user`"),
            ("user_id: ben", "user_id: 'ben '", "spaces at either end"),
            ("s1:", "s99:", "not one of S1"),
        ] {
            let error = Corpus::parse("mine.yaml", &SMALL.replace(from, to)).unwrap_err().to_string();
            assert!(error.starts_with("mine.yaml: ") && error.contains(cause), "{error}");
        }
    }
}
