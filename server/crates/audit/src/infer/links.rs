//! References that no foreign key declares: a policy looks the parent up by them, or a column is named after it.

use super::graph::{Graph, Node, Part};
use super::names;
use crate::buckets;
use crate::catalog::{Catalog, ForeignKey, Relation};

/// The column that is a table's whole primary key, and refers to no other table.
fn own_key(table: &Relation) -> Option<usize> {
    table.columns.iter().position(|column| table.is_keyed_by(&column.name) && !table.is_in_foreign_key(&column.name))
}

/// Each with the table that it belongs to. `is_identity` says whether a class of the graph names a tenant or a user.
pub fn find(catalog: &Catalog, graph: &Graph, is_identity: &dyn Fn(usize) -> bool) -> Vec<(usize, ForeignKey)> {
    let class_of = |part: &Part| graph.nodes.get(&Node::Part(part.clone())).map(|&id| graph.class(id));
    let keys = catalog
        .tables()
        .filter_map(|(table, relation)| Some(Part { table, column: own_key(relation)?, ..Part::default() }));
    let keys: Vec<(Option<usize>, Part)> = keys.map(|key| (class_of(&key), key)).collect();
    let mut found = Vec::new();
    for (node, &id) in &graph.nodes {
        let Node::Part(part) = node else { continue };
        let (table, class) = (&catalog.relations[part.table], graph.class(id));
        let (column, is_whole) = (&table.columns[part.column], part.path.is_empty() && part.segment.is_none());
        let is_declared = table.is_in_foreign_key(&column.name);
        let is_unfit = table.definition.is_some()
            || column.is_generated
            || column.r#type.is_array
            || column.name == buckets::COLUMN && table.title() == buckets::OBJECTS;
        if is_declared || is_unfit || is_identity(class) || table.is_keyed_by(&column.name) {
            continue;
        }
        let is_its_parent = |(own_class, key): &&(Option<usize>, Part)| {
            let parent = &catalog.relations[key.table];
            let is_namesake = || names::words(&column.name) == [names::words(&parent.name), vec!["id".into()]].concat();
            let fits = !is_whole || parent.columns[key.column].r#type.base == column.r#type.base;
            let is_read = graph.guarded.contains(part)
                || graph.handed_to_helpers.iter().any(|own| (own.table, own.column) == (part.table, part.column));
            let is_looked_up = is_read && *own_class == Some(class);
            key.table != part.table
                && fits
                && (is_looked_up || is_whole && parent.schema == table.schema && is_namesake())
        };
        let [(_, key)] = keys.iter().filter(is_its_parent).collect::<Vec<_>>()[..] else { continue };
        let parent = &catalog.relations[key.table];
        let link = ForeignKey {
            name: format!("{}_{}", table.name, column.name),
            target: parent.oid,
            cascades: false,
            columns: vec![column.name.clone()],
            target_columns: vec![parent.columns[key.column].name.clone()],
            is_implied: true,
            path: part.path.clone(),
            segment: part.segment.clone(),
        };
        found.push((part.table, link));
    }
    found
}
