//! Works out who owns each row and how the application states who is asking, from names, keys and policies.

mod branches;
mod carrier;
mod claims;
mod equalities;
mod graph;
mod keys;
mod levels;
mod links;
pub mod names;
mod origins;
mod ownership;
mod texts;
mod vocabulary;

use anyhow::Result;

pub use branches::{Branch, BranchValue, listed_values};
pub use carrier::Carrier;
pub use keys::{Family, Key, Level, ListForm, Seal, Slot, Source};
pub use ownership::{Class, Ownership};
pub use texts::Reach;

use crate::Config;
use crate::catalog::{Catalog, Role};
use texts::Texts;

pub struct Model {
    pub keys: Vec<Key>,
    pub sources: Vec<Source>,
    pub seal: Option<Seal>,
    /// By relation.
    pub ownership: Vec<Ownership>,
    pub branches: Vec<Vec<Branch>>,
    /// What a table's policies or a view's query use.
    pub relation_reach: Vec<Reach>,
    pub function_reach: Vec<Reach>,
}

impl Model {
    /// Adds to `catalog` the foreign keys that are only implied.
    pub fn infer(catalog: &mut Catalog, role: &Role, config: &Config) -> Result<Self> {
        let texts = Texts::of(catalog);
        let (relation_reach, function_reach) = texts.reaches();
        let mut found = keys::find(catalog, &texts, &relation_reach, role, config)?;
        let branches = branches::find(catalog, &texts, config);
        for (table, link) in found.links.drain(..) {
            catalog.relations[table].foreign_keys.push(link);
        }
        let ownership = ownership::find(catalog, &found, &branches, &relation_reach, config);
        Ok(Self {
            keys: found.keys,
            sources: found.sources,
            seal: found.seal,
            ownership,
            branches,
            relation_reach,
            function_reach,
        })
    }

    pub fn has_tenants(&self) -> bool {
        self.keys.iter().any(|key| key.level == Level::Tenant)
    }

    /// Whether the identity is the database role, which a probe cannot change.
    pub fn identifies_by_role(&self) -> bool {
        self.keys.iter().any(|key| key.of_role.is_some())
    }

    /// The tables whose policies depend on `table`. A table with any decides who may read them.
    pub fn guarded_by(&self, table: usize) -> impl Iterator<Item = usize> {
        let guarded = move |(other, reach): &(usize, &Reach)| {
            self.ownership[*other].is_owned() && reach.relations.contains(&table)
        };
        self.relation_reach.iter().enumerate().filter(guarded).map(|(other, _)| other)
    }

    /// How identity is stated, a sentence each.
    pub fn describe_identity(&self) -> Vec<String> {
        let describe = |source: &Source| match source.key.map(|key| self.keys[key].level) {
            Some(Level::Tenant) => format!("The tenant is {}.", source.carrier),
            Some(Level::User) => format!("The user is {}.", source.carrier),
            _ => format!("Policies also read {}.", source.carrier),
        };
        let mut sources: Vec<_> = self.sources.iter().collect();
        sources.sort_by_key(|source| source.key.map_or(Level::Constant, |key| self.keys[key].level));
        let mut lines: Vec<_> = sources.into_iter().map(describe).collect();
        lines.extend(self.seal.as_ref().map(|seal| format!("The identity is sealed by the schema {}.", seal.schema)));
        if lines.is_empty() {
            lines.push(
                if self.identifies_by_role() {
                    "Each role has its own policies."
                } else {
                    "No policy asks who the caller is."
                }
                .into(),
            );
        }
        lines
    }
}
