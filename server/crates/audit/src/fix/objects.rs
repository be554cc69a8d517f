//! The ways to close a table without policies, a view, a function or some columns, the gentlest first.

use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};
use arena_sql::{Kind, edited};

use super::guard::Guard;
use super::remedies::holders;
use super::{Candidate, Fix};
use crate::infer::{Level, Slot, names};
use crate::probe::{Bench, Caller, Situation};

pub fn for_a_table(bench: &Bench, table: usize) -> Vec<Candidate> {
    let relation = &bench.catalog.relations[table];
    let enabled = || Candidate::from(bench.fix_enable(table));
    let protected = |by_user, reading| Candidate::from(bench.fix_protect(table, by_user, reading));
    let mut all = Vec::from_iter((!relation.policies.is_empty()).then(enabled));
    if bench.model.ownership[table].is_owned() {
        all.extend([
            protected(true, None),
            protected(false, None),
            protected(true, Some(sql!("true"))),
            protected(true, None).closing(),
        ]);
    } else {
        let reading = sql!("CREATE POLICY all_read ON {} FOR SELECT\n    USING (true)", relation.sql);
        all.push(
            Candidate::from(Fix::new(
                "Let everyone read it, and only the server write it.",
                [enabled().fix.statements, vec![reading]].concat(),
            ))
            .closing(),
        );
    }
    all.push(enabled().closing());
    all
}

pub fn for_a_view(bench: &Bench, view: usize, caller: &Caller) -> Vec<Candidate> {
    let invoker = sql!("ALTER VIEW {} SET (security_invoker = true)", bench.catalog.relations[view].sql);
    let advice = "Make it a security_invoker view. CREATE OR REPLACE VIEW drops that option, so repeat it there.";
    let invoker = Fix::new(advice, [invoker]);
    let closed = Candidate::from(bench.fix_revoke(view, bench.role_of(caller))).closing();
    let filtered = filtered(bench, view).into_iter().map(Candidate::from);
    [invoker.clone().into()].into_iter().chain(filtered).chain([Candidate::from(invoker).closing(), closed]).collect()
}

/// The view with a condition on one of the tables in its outermost query, for each that has an owner.
fn filtered(bench: &Bench, view: usize) -> Vec<Fix> {
    let relation = &bench.catalog.relations[view];
    let Some(text) = &relation.definition else { return Vec::new() };
    let Some((query, from)) = text.tree.child(Kind::SELECT).and_then(|own| Some((own, own.child(Kind::FROM_CLAUSE)?)))
    else {
        return Vec::new();
    };
    let on_table = |mention: arena_sql::Mention| {
        let table = bench.catalog.relations.iter().position(|own| own.title() == mention.table.whole())?;
        let mut guard = Guard::new(bench);
        let condition = guard.rows_of(table, true, true, &sql!("{}.", ident(&mention.alias)), 0)?;
        let edit = match query.child(Kind::WHERE_CLAUSE).and_then(arena_sql::Node::first_operand) {
            Some(old) => (old.range(), format!("({}) AND {condition}", old.text())),
            None => (from.range().end..from.range().end, format!("\n  WHERE {condition}")),
        };
        let (new, checked) =
            (edited(text, vec![edit]), if relation.is_writable { sql!("\n  WITH CHECK OPTION") } else { sql!("") });
        let new = Sql::verbatim(new.trim_end_matches(';'));
        let replace =
            sql!("CREATE OR REPLACE VIEW {} WITH (security_barrier = true) AS\n{}{}", relation.sql, new, checked);
        Some(guard.into_fix("Let the view show only the caller's rows.", [replace]))
    };
    query.mentions().into_iter().filter(|mention| mention.scope == query.range()).filter_map(on_table).collect()
}

pub fn for_a_function(bench: &Bench, at: usize, caller: &Caller) -> Vec<Candidate> {
    let function = &bench.catalog.functions[at];
    let uncallable = Candidate::from(bench.fix_uncallable(at, caller)).closing();
    // Signing in looks a user up by address, before there is any identity for a policy to admit.
    let is_an_address = |name: &str| names::is_email(name) || name.contains("username");
    if bench.api.is_none() && function.arguments.iter().any(|argument| is_an_address(&argument.name)) {
        return Vec::new();
    }
    if !function.is_definer || caller.situation == Situation::Anonymous {
        return vec![uncallable];
    }
    let invoker = sql!("ALTER ROUTINE {} SECURITY INVOKER", function.signature);
    let invoker = Fix::new("Make it SECURITY INVOKER, so that the caller's policies apply.", [invoker]);
    let checked = [false, true].into_iter().filter_map(|users_too| checking_its_arguments(bench, at, users_too));
    [invoker].into_iter().chain(checked).map(Candidate::from).chain([uncallable]).collect()
}

/// The function, refusing at its start any id that is not the caller's.
fn checking_its_arguments(bench: &Bench, at: usize, users_too: bool) -> Option<Fix> {
    let (catalog, model, function) = (bench.catalog, bench.model, &bench.catalog.functions[at]);
    let begin = function.body.tree.child(Kind::PLPGSQL_BLOCK)?.child(Kind::BEGIN_KW)?.range();
    let mut guard = Guard::new(bench);
    let mut conditions = Vec::new();
    for (number, (parameter, argument)) in (1usize..).zip(model.parameters[at].iter().zip(&function.arguments)) {
        let given = if argument.name.starts_with('$') {
            sql!("${}", number)
        } else {
            sql!("{}.{}", ident(&function.name), ident(&argument.name))
        };
        let key = parameter
            .key
            .filter(|&key| model.keys[key].level == Level::Tenant || users_too && model.keys[key].level == Level::User);
        let row = parameter.columns.iter().find(|&&(table, column)| catalog.relations[table].primary_key() == [column]);
        let condition = match (key, row) {
            (Some(key), _) => {
                Some(guard.is_theirs(given, &argument.r#type, &Slot::whole(0, key, model.keys[key].level), 0))
            }
            (None, Some(&(table, column))) if parameter.key.is_none() && parameter.token.is_none() => {
                let (relation, theirs) =
                    (&catalog.relations[table], guard.rows_of(table, true, false, &sql!("own_row."), 0));
                theirs.map(|own| {
                    sql!(
                        "EXISTS (SELECT FROM {} AS own_row WHERE own_row.{} = {} AND {})",
                        relation.sql,
                        relation.columns[column].sql,
                        given,
                        own
                    )
                })
            }
            _ => None,
        };
        conditions.extend(condition);
    }
    let mut refused = sql!("({}) IS NOT TRUE", Sql::join(Some(conditions).filter(|all| !all.is_empty())?, " AND "));
    if bench.api.is_some() {
        // The server and triggers of its writes still call it for anyone.
        refused = sql!("current_setting('role') IN ('anon', 'authenticated') AND {}", refused);
    }
    let check = format!(
        "BEGIN\n  IF {refused} THEN\n    RAISE insufficient_privilege USING MESSAGE = {};\n  END IF;",
        literal("not allowed")
    );
    let body = edited(&function.body, vec![(begin, check)]);
    let replace = Sql::verbatim(function.definition.replacen(&*function.body, &body, 1).trim_end());
    let must_go = vec![format!("{} refuses ids that are not the caller's, whatever their role.", function.title())];
    Some(Fix { must_go, ..guard.into_fix("Let it refuse ids that are not the caller's.", [replace]) })
}

/// Grants on the other columns, in place of the grant on the whole relation.
pub fn for_columns(bench: &Bench, at: usize, command: &str, columns: &[String], caller: &Caller) -> Fix {
    let (relation, grants) = (&bench.catalog.relations[at], bench.grants(&caller.role, at));
    let (privilege, held) =
        if command == "read" { (sql!("SELECT"), &grants.select) } else { (sql!("UPDATE"), &grants.update) };
    let kept = Sql::join(held.iter().filter(|name| !columns.contains(name)).map(|name| ident(name)), ", ");
    let statements =
        holders(&relation.grantees, &relation.owner, bench.role_of(caller)).into_iter().flat_map(|roles| {
            let grant = (!kept.as_str().is_empty())
                .then(|| sql!("GRANT {} ({}) ON {} TO {}", privilege, kept, relation.sql, roles));
            [sql!("REVOKE {} ON {} FROM {}", privilege, relation.sql, roles)].into_iter().chain(grant)
        });
    let ending = if command == "read" { ", and SELECT * fails: name the columns" } else { "" };
    let loss = format!(
        "{} can no longer {command} {} of {}, even in its own rows{ending}.",
        caller.role,
        columns.join(", "),
        relation.title()
    );
    Fix {
        must_go: vec![loss],
        ..Fix::new(format!("Grant {privilege} on the other columns, and not on the whole table."), statements)
    }
}
