//! Calls of a function, with its arguments filled from a victim's ids, NULL, vectors and wildcards.

use arena_postgres::sql;
use arena_postgres::sql::Sql;
use serde_json::json;

use crate::catalog::{Argument, Type};
use crate::combinations;
use crate::infer::{Family, Level, names};
use crate::plant::{COLLEAGUE, COMMON_WORD, MEMBER, Value, vector_of};
use crate::probe::Bench;

const MOST_CALLS: usize = 96;
const MOST_TABLES: usize = 6;
/// For a function that builds its SQL from text.
const INJECTIONS: [&str; 4] = ["' OR true OR '' = '", "%' OR true OR '%' = '", "true OR true", "') OR true OR ('' = '"];

/// The likeliest to leak first. `victim`'s ids come before a colleague's and the caller's own.
pub fn calls(bench: &Bench, function: usize, victim: usize) -> Vec<Sql> {
    let declared = &bench.catalog.functions[function];
    let choices: Vec<Vec<Value>> =
        declared.arguments.iter().map(|argument| candidates(bench, function, argument, victim)).collect();
    let sizes: Vec<usize> = choices.iter().map(Vec::len).collect();
    let one_changed =
        choices.iter().enumerate().flat_map(|(at, values)| (1..values.len()).map(move |choice| (at, choice)));
    let mut picks: Vec<Vec<usize>> = vec![vec![0; choices.len()]];
    picks.extend((1..3).map(|same| choices.iter().map(|values| same.min(values.len() - 1)).collect()));
    picks.push(choices.iter().map(|values| values.len() - 1).collect());
    picks.extend(
        one_changed
            .map(|(changed, choice)| (0..choices.len()).map(|at| if at == changed { choice } else { 0 }).collect()),
    );
    picks.extend(combinations::sample(&sizes, MOST_CALLS));

    let mut calls = Vec::new();
    for pick in picks {
        let values = declared.arguments.iter().enumerate().map(|(at, argument)| {
            let value = &choices[at][pick[at]];
            let value = if argument.r#type.category == 'P' { value.sql() } else { value.cast(&argument.r#type) };
            if declared.is_variadic && at + 1 == choices.len() { sql!("VARIADIC {}", value) } else { value }
        });
        let call = sql!("{}({})", declared.sql, Sql::join(values, ", "));
        let call = match () {
            _ if declared.is_procedure => sql!("CALL {}", call),
            _ if declared.returns.base == "record" && !declared.has_outputs => sql!("SELECT {}", call),
            _ => sql!("SELECT * FROM {}", call),
        };
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    calls
}

/// NULL is always the last.
fn candidates(bench: &Bench, function: usize, Argument { name, r#type: kind }: &Argument, victim: usize) -> Vec<Value> {
    let (catalog, model) = (bench.catalog, bench.model);
    let tables: Vec<usize> = model.function_reach[function]
        .relations
        .iter()
        .copied()
        .filter(|&table| model.ownership[table].is_owned())
        .collect();
    let words = names::words(name);
    let named = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let texts = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
    let ids = || ids(bench, &tables, name, kind, victim);
    let branches = tables
        .iter()
        .flat_map(|&table| &model.branches[table])
        .filter(|branch| names::words(&branch.name).iter().any(|word| words.contains(word)));

    let mut values = match kind.category {
        _ if kind.is_vector() => {
            let columns = tables.iter().flat_map(|&table| &catalog.relations[table].columns);
            return vec![
                vector_of(columns.map(|column| &column.r#type).find(|column| column.is_vector()).unwrap_or(kind)),
                Value::Null,
            ];
        }
        _ if kind.is_json() => {
            let slots = tables.iter().flat_map(|&table| {
                model.ownership[table].slots.iter().map(move |slot| (slot.name(&catalog.relations[table]), slot.key))
            });
            let filter: serde_json::Map<_, _> =
                slots.map(|(name, key)| (name.into(), json!(bench.world.cast.value(model, key, victim)))).collect();
            vec!["{}".into(), json!(filter).to_string()]
        }
        'N' if named(&["offset", "skip", "page", "after", "since"]) => texts(&["0", "1"]),
        'N' if named(&["limit", "count", "k", "n", "max", "size", "top", "lim", "day", "result"]) => {
            texts(&["100", "10"])
        }
        'N' if !kind.is_integer() => texts(&["0.5", "-1", "2"]),
        'N' => [ids(), texts(&["100"])].concat(),
        'S' if names::level_of_column(name).is_some() || named(&["id", "namespace", "prefix", "collection"]) => {
            [ids(), texts(&["%", ""])].concat()
        }
        'S' => {
            let is_dynamic = catalog.functions[function].body.to_lowercase().contains("execute");
            let known = branches.flat_map(|branch| branch.constants().map(String::from));
            [known.collect(), texts(&[COMMON_WORD, "%", ""]), ids(), texts(if is_dynamic { &INJECTIONS } else { &[] })]
                .concat()
        }
        'B' => texts(&["true", "false"]),
        'D' => texts(&["2001-01-01", "2999-01-01", "now"]),
        'T' => texts(&["100 years", "0"]),
        'E' => kind.labels.clone(),
        _ if kind.base == "uuid" => ids(),
        _ => texts(&[COMMON_WORD]),
    };
    if "SN".contains(kind.category) {
        values.splice(0..0, compared_with(&catalog.functions[function].body.tree, name));
    }
    // A filter on some other column must match too. Canaries stay out, since a result may echo its argument.
    let filters =
        tables.iter().filter_map(|&table| Some(&bench.world.rows[bench.world.usual(table, victim)?])).flat_map(|row| {
            let columns = catalog.relations[row.table].columns.iter().zip(&row.stored);
            let fitting = columns.filter(|(column, _)| {
                column.r#type.category == kind.category
                    && "NS".contains(kind.category)
                    && !names::is_sensitive(&column.name)
                    && names::words(&column.name).iter().any(|word| word != "id" && words.contains(word))
            });
            fitting.filter_map(|(_, value)| value.clone().filter(|value| !value.to_lowercase().contains(&row.token)))
        });
    values.splice(values.len().min(1)..values.len().min(1), filters);
    values.extend(own_secrets(bench, &tables, &words, kind));
    let mut seen = std::collections::HashSet::new();
    values.retain(|value| seen.insert(value.clone()));
    let shaped = values.into_iter().map(|value| if kind.is_array { crate::plant::array_of(&value) } else { value });
    shaped.map(Value::Text).chain([Value::Null]).collect()
}

/// The caller's own token or address, so that a function that looks a row up by one can run to its end.
fn own_secrets(bench: &Bench, tables: &[usize], argument: &[String], kind: &Type) -> Vec<String> {
    let rows = tables.iter().filter_map(|&table| Some(&bench.world.rows[bench.world.usual(table, MEMBER)?]));
    let values = rows.flat_map(|row| bench.catalog.relations[row.table].columns.iter().zip(&row.stored));
    let fitting = values.filter(|(column, _)| {
        let is_alike = column.r#type.base == kind.base || column.r#type.is_text() && kind.is_text();
        is_alike && names::words(&column.name).last().is_some_and(|last| last != "id" && argument.contains(last))
    });
    fitting.filter_map(|(_, value)| value.clone()).collect()
}

/// The constants that a function's body compares an argument with, as when it refuses any other.
fn compared_with(body: &arena_sql::Node, argument: &str) -> Vec<String> {
    let tests = body.comparisons().filter(|one| ["=", "<>", "in"].contains(&one.operator.as_str()));
    let compared =
        tests.filter(|one| one.sides[0].reference().is_some_and(|own| own.name == argument && own.is_whole()));
    compared.flat_map(|one| one.sides[1].constants()).filter(|value| !value.is_empty()).collect()
}

/// Identities and row ids that fit a type. What the argument's name points to comes first.
fn ids(bench: &Bench, tables: &[usize], name: &str, kind: &Type, victim: usize) -> Vec<String> {
    let (catalog, model, world) = (bench.catalog, bench.model, bench.world);
    let fits = |family: Family| {
        if kind.base == "uuid" { family == Family::Uuid } else { kind.is_text() || family == Family::Integer }
    };
    let words = names::words(name);
    let stripped = words
        .iter()
        .skip_while(|word| word.len() < 3 || ["arg", "target", "filter"].contains(&word.as_str()))
        .cloned()
        .collect::<Vec<_>>()
        .join("_");
    let level = names::level_of_column(&stripped)
        .or(names::level_of_source(&stripped))
        .map(|(_, level)| level)
        .filter(|level| *level != Level::Constant);
    let actors = [victim, MEMBER, COLLEAGUE];
    let is_named = |other: &str| {
        names::words(other)
            .iter()
            .any(|word| word != "id" && words.iter().any(|own| own.len() > 2 && word.starts_with(own.as_str())))
    };

    let mut ranked: Vec<(bool, Vec<String>)> = Vec::new();
    for (at, key) in model.keys.iter().enumerate().filter(|(_, key)| fits(key.family)) {
        let by_column =
            key.columns.iter().any(|&(table, column)| is_named(&catalog.relations[table].columns[column].name));
        ranked.push((
            Some(key.level) == level || by_column,
            actors.map(|actor| world.cast.value(model, at, actor).to_owned()).into(),
        ));
    }
    for &table in tables.iter().filter(|&&table| !model.ownership[table].is_root).take(MOST_TABLES) {
        let relation = &catalog.relations[table];
        let primary = relation.uniques.iter().filter(|unique| unique.is_primary).flat_map(|unique| &unique.columns);
        // A secret, such as an invitation's token, is meant to open its row. An id is not.
        let keys = primary
            .chain(relation.foreign_keys.iter().flat_map(|key| &key.columns))
            .filter(|column| !names::is_sensitive(column))
            .filter_map(|column| relation.column(column));
        for column in keys.filter(|&column| {
            relation.columns[column].r#type.base == kind.base
                || kind.is_integer() && relation.columns[column].r#type.is_integer()
        }) {
            let values =
                actors.iter().filter_map(|&actor| world.rows[world.usual(table, actor)?].stored[column].clone());
            let own_name = &relation.columns[column].name;
            ranked.push((
                level.is_none() && is_named(if own_name == "id" { &relation.name } else { own_name }),
                values.collect(),
            ));
        }
    }
    let any_named = ranked.iter().any(|(is_named, _)| *is_named);
    ranked.into_iter().filter(|(is_named, _)| *is_named || !any_named).flat_map(|(_, values)| values).collect()
}
