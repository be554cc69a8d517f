//! Every piece of SQL in the schema, with the tables and functions that it names.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use arena_sql::{Call, Name, Node, Reference};

use crate::catalog::Catalog;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// The table, and the policy's position in it.
    Policy(usize, usize),
    View(usize),
    Function(usize),
    /// The table, and the column whose default it is.
    Default(usize, usize),
    Index(usize),
}

pub struct Text<'a> {
    pub origin: Origin,
    pub tree: &'a Node,
    mentions: Vec<Mention>,
}

struct Mention {
    relation: usize,
    alias: String,
    scope: Range<usize>,
    /// It is a variable that holds a row, so a bare name is no column of it.
    is_record: bool,
    is_written: bool,
}

/// What a piece of SQL uses, directly or through views and functions.
#[derive(Clone, Default)]
pub struct Reach {
    pub relations: BTreeSet<usize>,
    pub functions: BTreeSet<usize>,
    /// Those of the relations that it writes to.
    pub written: BTreeSet<usize>,
}

type ByName<'a> = HashMap<&'a str, Vec<usize>>;

pub struct Texts<'a> {
    pub catalog: &'a Catalog,
    pub all: Vec<Text<'a>>,
    functions: ByName<'a>,
    reading_functions: BTreeSet<usize>,
}

fn mentions(catalog: &Catalog, relations: &ByName, tree: &Node) -> Vec<Mention> {
    let resolve = |Name { qualifier, name }: &Name| {
        let named = relations.get(name.as_str())?;
        let in_schema = |wanted: &str| named.iter().copied().find(|&found| catalog.relations[found].schema == wanted);
        qualifier.as_deref().map_or_else(|| in_schema("public").or(named.last().copied()), in_schema)
    };
    let direct = tree.mentions().into_iter().filter_map(|own| {
        let (relation, is_written) = (resolve(&own.table)?, own.written_by.is_some());
        Some(Mention { relation, alias: own.alias, scope: own.scope, is_record: false, is_written })
    });
    let records = tree.records().filter_map(|(alias, query)| {
        let relation = resolve(&query.mentions().first()?.table)?;
        Some(Mention { relation, alias, scope: 0..usize::MAX, is_record: true, is_written: false })
    });
    direct.chain(records).collect()
}

impl<'a> Texts<'a> {
    pub fn of(catalog: &'a Catalog) -> Self {
        let mut sources: Vec<(Origin, &Node)> = Vec::new();
        let (mut relations, mut functions) = (ByName::new(), ByName::new());
        for (at, relation) in catalog.relations.iter().enumerate() {
            relations.entry(&relation.name).or_default().push(at);
            for (index, policy) in relation.policies.iter().enumerate() {
                sources.extend(policy.conditions().map(|text| (Origin::Policy(at, index), &text.tree)));
            }
            sources.extend(relation.definition.iter().map(|text| (Origin::View(at), &text.tree)));
            sources.extend(relation.indexes.iter().map(|text| (Origin::Index(at), &text.tree)));
            for (index, column) in relation.columns.iter().enumerate() {
                sources.extend(column.default.iter().map(|text| (Origin::Default(at, index), &text.tree)));
            }
        }
        for (at, function) in catalog.functions.iter().enumerate() {
            functions.entry(&function.name).or_default().push(at);
            sources.extend(function.body.trees().map(|tree| (Origin::Function(at), tree)));
        }
        let text = |(origin, tree)| Text { origin, tree, mentions: mentions(catalog, &relations, tree) };
        let all: Vec<Text> = sources.into_iter().map(text).collect();
        let reading_functions =
            all.iter().filter(|text| !text.mentions.is_empty()).filter_map(Text::function).collect();
        Self { catalog, all, functions, reading_functions }
    }

    /// The user's functions that a call could mean.
    pub fn callees(&self, call: &Call) -> impl Iterator<Item = usize> {
        let named = self.functions.get(call.name.as_str()).into_iter().flatten().copied();
        named.filter(|&function| {
            call.schema.as_ref().is_none_or(|schema| *schema == self.catalog.functions[function].schema)
        })
    }

    /// The table and column that a reference means, as seen from `position`.
    pub fn column(&self, text: &Text, reference: &Reference, position: usize) -> Option<(usize, usize)> {
        let (catalog, qualifier) = (self.catalog, reference.qualifier.as_deref());
        let find = |table: usize| Some((catalog.root(table), catalog.relations[table].column(&reference.name)?));
        let own = match text.origin {
            Origin::Policy(table, _) | Origin::Default(table, _) | Origin::Index(table) => Some(table),
            Origin::Function(function) if matches!(qualifier, Some("new" | "old")) => {
                let oid = catalog.functions[function].oid;
                return find(catalog.relations.iter().position(|relation| relation.trigger_functions.contains(&oid))?);
            }
            _ => None,
        };
        let fits = |mention: &&Mention| {
            qualifier.map_or(!mention.is_record, |own| own == mention.alias) && find(mention.relation).is_some()
        };
        let around = text.mentions.iter().filter(fits).filter(|mention| mention.scope.contains(&position));
        // A column may also come out of a subquery or a WITH query of the same statement.
        let from_within = || {
            let statement = text
                .tree
                .walk()
                .find(|node| node.kind == arena_sql::Kind::SELECT && node.range().contains(&position))?;
            text.mentions.iter().filter(fits).find(|mention| statement.range().contains(&mention.scope.start))
        };
        let mentioned = || find(around.min_by_key(|mention| mention.scope.len()).or_else(from_within)?.relation);
        let is_named = |table: &usize| qualifier.is_none_or(|own| own == catalog.relations[*table].name);
        own.filter(is_named).and_then(find).or_else(mentioned)
    }

    pub fn reads_a_table(&self, function: usize) -> bool {
        self.reading_functions.contains(&function)
    }

    /// The reach of each relation, and of each function.
    pub fn reaches(&self) -> (Vec<Reach>, Vec<Reach>) {
        let mut relations = vec![Reach::default(); self.catalog.relations.len()];
        let mut functions = vec![Reach::default(); self.catalog.functions.len()];
        for text in &self.all {
            let reach = match text.origin {
                Origin::Policy(relation, _) | Origin::View(relation) => &mut relations[relation],
                Origin::Function(function) => &mut functions[function],
                Origin::Default(..) | Origin::Index(_) => continue,
            };
            let table = |mention: &Mention| self.catalog.root(mention.relation);
            reach.relations.extend(text.mentions.iter().map(table));
            reach.written.extend(text.mentions.iter().filter(|mention| mention.is_written).map(table));
            text.tree.calls().for_each(|call| reach.functions.extend(self.callees(&call)));
        }
        let close = |direct: &Reach| {
            let (mut whole, mut pending) = (Reach::default(), vec![direct]);
            while let Some(next) = pending.pop() {
                whole.written.extend(&next.written);
                for &at in &next.relations {
                    let is_new_view = whole.relations.insert(at) && self.catalog.relations[at].definition.is_some();
                    pending.extend(is_new_view.then_some(&relations[at]));
                }
                pending
                    .extend(next.functions.iter().filter(|&&at| whole.functions.insert(at)).map(|&at| &functions[at]));
            }
            whole
        };
        (relations.iter().map(close).collect(), functions.iter().map(close).collect())
    }
}

impl Text<'_> {
    pub fn function(&self) -> Option<usize> {
        if let Origin::Function(function) = self.origin { Some(function) } else { None }
    }

    /// Whether a table is named inside a part of it, or by the query that the part belongs to.
    pub fn names_a_table(&self, part: &Node) -> bool {
        let touches = |scope: &Range<usize>| scope.contains(&part.start) || part.range().contains(&scope.start);
        self.mentions.iter().any(|mention| !mention.is_record && touches(&mention.scope))
    }

    pub fn names_a_table_in(&self, part: &Node) -> bool {
        self.mentions.iter().any(|mention| !mention.is_record && part.range().contains(&mention.scope.start))
    }
}
