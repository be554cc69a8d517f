//! The objects that may behave differently when a source of the identity changes.

use std::collections::BTreeSet;

use super::Reach;
use super::texts::Origin;
use crate::catalog::Catalog;

#[derive(Default)]
pub struct Dependents {
    pub relations: BTreeSet<usize>,
    pub functions: BTreeSet<usize>,
    /// A policy reads it, itself or through functions.
    pub is_in_a_policy: bool,
}

pub fn of(catalog: &Catalog, readers: &BTreeSet<Origin>, relations: &[Reach], functions: &[Reach]) -> Dependents {
    let mut found = Dependents::default();
    for reader in readers {
        match *reader {
            Origin::Function(at) => found.functions.insert(at),
            Origin::Policy(at, _) | Origin::View(at) | Origin::Default(at, _) | Origin::Index(at) => {
                found.relations.insert(at)
            }
        };
    }
    let calls_one = |(at, _): (usize, _)| !relations[at].functions.is_disjoint(&found.functions);
    found.is_in_a_policy =
        readers.iter().any(|reader| matches!(reader, Origin::Policy(..))) || catalog.tables().any(calls_one);
    loop {
        let known = found.relations.len() + found.functions.len();
        let uses = |reach: &Reach, found: &Dependents| {
            !reach.functions.is_disjoint(&found.functions) || !reach.relations.is_disjoint(&found.relations)
        };
        for (at, reach) in functions.iter().enumerate() {
            found.functions.extend(uses(reach, &found).then_some(at));
        }
        let triggers: BTreeSet<u32> = found.functions.iter().map(|&at| catalog.functions[at].oid).collect();
        for (at, relation) in catalog.relations.iter().enumerate() {
            let is_fired = relation.trigger_functions.iter().any(|own| triggers.contains(own));
            let depends = is_fired || uses(&relations[at], &found) || found.relations.contains(&catalog.root(at));
            found.relations.extend(depends.then_some(at));
        }
        if known == found.relations.len() + found.functions.len() {
            return found;
        }
    }
}
