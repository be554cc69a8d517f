//! Every piece of SQL in the schema, with the tables and functions that it names.

use std::collections::{BTreeSet, HashMap};

use crate::catalog::Catalog;
use crate::text::expression::{Call, Reference, calls, qualified};
use crate::text::lexer::{Token, tokens};

const BEFORE_A_TABLE: [&str; 8] = ["from", "join", "update", "into", ",", "(", "only", "using"];
const NOT_AN_ALIAS: [&str; 14] = [
    "where", "on", "join", "left", "inner", "set", "order", "group", "limit", "cross", "using", "union", "values",
    "select",
];

#[derive(Clone, Copy, PartialEq)]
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
    pub tokens: Vec<Token<'a>>,
    /// Each table named: where, which, and as what.
    mentions: Vec<(usize, usize, String)>,
}

/// What a piece of SQL uses, directly or through views and functions.
#[derive(Clone, Default)]
pub struct Reach {
    pub relations: BTreeSet<usize>,
    pub functions: BTreeSet<usize>,
}

pub struct Texts<'a> {
    pub catalog: &'a Catalog,
    pub all: Vec<Text<'a>>,
    functions: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Texts<'a> {
    pub fn of(catalog: &'a Catalog) -> Self {
        let mut sources: Vec<(Origin, &str)> = Vec::new();
        let (mut relations, mut functions) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (at, relation) in catalog.relations.iter().enumerate() {
            relations.entry(relation.name.as_str()).or_default().push(at);
            for (index, policy) in relation.policies.iter().enumerate() {
                sources.extend(policy.conditions().map(|text| (Origin::Policy(at, index), text)));
            }
            sources.extend(relation.definition.as_deref().map(|text| (Origin::View(at), text)));
            sources.extend(relation.indexes.iter().map(|text| (Origin::Index(at), text.as_str())));
            sources.extend(
                relation
                    .columns
                    .iter()
                    .enumerate()
                    .filter_map(|(index, column)| Some((Origin::Default(at, index), column.default.as_deref()?))),
            );
        }
        for (at, function) in catalog.functions.iter().enumerate() {
            functions.entry(function.name.as_str()).or_default().push(at);
            sources.push((Origin::Function(at), &function.body));
        }
        let text = |(origin, text): (Origin, &'a str)| {
            let mut tokens = tokens(text);
            // The tables of a dynamic statement are named inside its string.
            if tokens.iter().any(|token| token.is("execute")) {
                let inner = tokens
                    .iter()
                    .filter(|token| token.string().is_some())
                    .flat_map(|token| crate::text::lexer::tokens(&token.text[1..token.text.len() - 1]));
                tokens.extend(inner.collect::<Vec<_>>());
            }
            let mention = |at: usize| {
                let (schema, name, length) =
                    qualified(&tokens[at..]).filter(|_| tokens[at - 1].is_any(&BEFORE_A_TABLE))?;
                let in_schema = |wanted: &str| {
                    relations.get(&*name)?.iter().copied().find(|&found| catalog.relations[found].schema == wanted)
                };
                let relation = match &schema {
                    Some(schema) => in_schema(schema),
                    None => in_schema("public").or_else(|| relations.get(&*name)?.last().copied()),
                };
                let alias = tokens[at + length..]
                    .iter()
                    .find(|token| !token.is("as"))
                    .filter(|token| !token.is_any(&NOT_AN_ALIAS));
                Some((at, relation?, alias.and_then(Token::name).map_or(name, String::from)))
            };
            Text { origin, mentions: (1..tokens.len()).filter_map(mention).collect(), tokens }
        };
        Self { catalog, all: sources.into_iter().map(text).collect(), functions }
    }

    /// The user's functions that a call could mean.
    pub fn callees(&self, call: &Call) -> impl Iterator<Item = usize> {
        let named = self.functions.get(call.name.as_str()).into_iter().flatten().copied();
        named.filter(|&function| {
            call.schema.as_ref().is_none_or(|schema| *schema == self.catalog.functions[function].schema)
        })
    }

    /// The table and column that a reference means, as seen from the token that starts at `position`.
    pub fn column(&self, text: &Text, reference: &Reference, position: usize) -> Option<(usize, usize)> {
        let find =
            |table: usize| Some((self.catalog.root(table), self.catalog.relations[table].column(&reference.name)?));
        let own = match text.origin {
            Origin::Policy(table, _) | Origin::Default(table, _) | Origin::Index(table) => Some(table),
            Origin::Function(function)
                if reference.qualifier.as_deref().is_some_and(|row| row == "new" || row == "old") =>
            {
                let oid = self.catalog.functions[function].oid;
                return self
                    .catalog
                    .relations
                    .iter()
                    .position(|relation| relation.trigger_functions.contains(&oid))
                    .and_then(find);
            }
            _ => None,
        };
        let is_named = |name: &str| reference.qualifier.as_deref().is_none_or(|qualifier| qualifier == name);
        let mentioned = text.mentions.iter().filter(|(_, table, alias)| is_named(alias) && find(*table).is_some());
        let nearest = || {
            mentioned
                .min_by_key(|(at, ..)| text.tokens[*at].start.abs_diff(position))
                .and_then(|(_, table, _)| find(*table))
        };
        own.filter(|&table| is_named(&self.catalog.relations[table].name)).and_then(find).or_else(nearest)
    }

    pub fn reads_a_table(&self, function: usize) -> bool {
        self.all.iter().any(|text| text.origin == Origin::Function(function) && !text.mentions.is_empty())
    }

    pub fn names_a_table(&self, text: &Text, within: &[Token]) -> bool {
        let (Some(first), Some(last)) = (within.first(), within.last()) else { return false };
        text.mentions.iter().any(|(at, ..)| (first.start..=last.start).contains(&text.tokens[*at].start))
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
            reach.relations.extend(text.mentions.iter().map(|(_, table, _)| self.catalog.root(*table)));
            calls(&text.tokens).for_each(|(_, call)| reach.functions.extend(self.callees(&call)));
        }
        let close = |direct: &Reach| {
            let (mut whole, mut pending) = (Reach::default(), vec![direct]);
            while let Some(next) = pending.pop() {
                let views = next
                    .relations
                    .iter()
                    .filter(|&&at| whole.relations.insert(at) && self.catalog.relations[at].definition.is_some());
                pending.extend(views.map(|&view| &relations[view]).collect::<Vec<_>>());
                pending.extend(
                    next.functions
                        .iter()
                        .filter(|&&at| whole.functions.insert(at))
                        .map(|&function| &functions[function]),
                );
            }
            whole
        };
        (relations.iter().map(close).collect(), functions.iter().map(close).collect())
    }
}
