//! The order in which tables are planted, so that each row finds the rows that it refers to.

use crate::catalog::{Catalog, ForeignKey};

/// A cycle is broken at a table whose unmet foreign keys may all be empty, if there is one.
pub fn parents_first(catalog: &Catalog) -> Vec<usize> {
    let (mut order, mut waiting): (Vec<usize>, Vec<usize>) = (Vec::new(), catalog.tables().map(|(at, _)| at).collect());
    let mut is_waiting = vec![false; catalog.relations.len()];
    waiting.iter().for_each(|&at| is_waiting[at] = true);
    while !waiting.is_empty() {
        let unmet = |table: usize, only_required: bool| {
            let relation = &catalog.relations[table];
            let is_required = |key: &ForeignKey| {
                relation.positions(&key.columns).iter().all(|&column| relation.columns[column].required)
            };
            catalog
                .references(table)
                .any(|(key, target)| target != table && is_waiting[target] && (!only_required || is_required(key)))
        };
        let next = [false, true]
            .into_iter()
            .find_map(|only_required| waiting.iter().position(|&table| !unmet(table, only_required)));
        let table = waiting.remove(next.unwrap_or(0));
        is_waiting[table] = false;
        order.push(table);
    }
    order
}
