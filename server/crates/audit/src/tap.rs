//! `--emit-tests`: what the audit showed, as a pgTAP file that runs without it.

use arena_model::Outcome;
use arena_model::audit::FixResult;
use arena_model::verdict::Head;
use arena_postgres::sql;
use arena_postgres::sql::{Sql, ident, literal};

use crate::checks::{self, Check};
use crate::plant::{MEMBER, STRANGER};
use crate::probe::{Bench, Ledger, Object, Probe, Shown, Sign, Situation, Step};

pub const HEADER: &str =
    "-- Written by `leak-arena audit --emit-tests`. Run it with `supabase test db` or pg_prove. It rolls back.\n";
const HELPER: &str = include_str!("../data/tap.sql");
/// They take a second connection or a commit.
const UNTESTABLE: [Check; 4] = [checks::IMMUTABLE, checks::SESSION_IDENTITY, checks::CACHED, checks::OTHER_ROLE];

pub struct Test {
    about: About,
    object: String,
    /// What happens if `scenario` is true.
    said: String,
    scenario: String,
}

enum About {
    /// What a check showed.
    Found(Check),
    /// Whether the member reads a row of a table that held.
    Held { is_own: bool },
}

pub fn tests(bench: &Bench, ledger: &Ledger) -> Vec<Test> {
    let mut tests = Vec::new();
    let is_wanted = |check: Check| {
        (check.outcome == Outcome::Fail || check.is_question) && !UNTESTABLE.iter().any(|own| own.is(check))
    };
    for draft in ledger.drafts.iter().filter(|draft| is_wanted(draft.check)) {
        let each = draft
            .shown
            .iter()
            .filter_map(|shown| test(bench, shown, About::Found(draft.check), bench.title(&draft.object)));
        tests.extend(each);
    }
    let member = &bench.callers[0];
    let has_held = |&&table: &&usize| {
        let object = Object::Relation(table);
        ledger.has_own(&object, "read")
            && !ledger.drafts.iter().any(|own| is_wanted(own.check) && own.is_about(&object))
    };
    for &table in bench.world.order.iter().filter(has_held) {
        for (actor, row) in
            [MEMBER, STRANGER].into_iter().filter_map(|actor| Some((actor, bench.world.usual(table, actor)?)))
        {
            let is_own = actor == MEMBER;
            let probe = bench.reading(member, table, Vec::new()).filter(|_| !is_own || ledger.own_rows.contains(&row));
            let shown = probe.map(|probe| Shown { caller: member.clone(), probe, row, fault: None });
            tests.extend(
                shown.and_then(|shown| {
                    test(bench, &shown, About::Held { is_own }, bench.title(&Object::Relation(table)))
                }),
            );
        }
    }
    let mut seen = std::collections::HashSet::new();
    tests.retain(|test| seen.insert(test.said.clone()));
    tests
}

fn test(bench: &Bench, Shown { caller, probe, row, .. }: &Shown, about: About, object: String) -> Option<Test> {
    let last = probe.steps.iter().rposition(|step| matches!(step, Step::Try(_)))?;
    if caller.situation == Situation::OtherRole || bench.model.identifies_by_role() {
        return None;
    }
    let (watch, shows) = (watch(bench, probe, *row), shows(bench, probe, last, *row));
    let (steps, verdict) = match (&probe.sign, watch) {
        (Sign::None, _) => return None,
        (_, Some(watch)) => {
            let remember = Step::Arrange(sql!("SELECT set_config('test.before', concat(({})), true)", watch));
            let compare = sql!("SELECT concat(({})) <> current_setting('test.before')", watch);
            ([&probe.steps[..last], &[remember], &probe.steps[last..=last]].concat(), Step::Arrange(compare))
        }
        _ => (probe.steps[..last].to_vec(), Step::Try(shows?)),
    };
    let steps: Vec<Step> = steps
        .into_iter()
        .filter(|step| !matches!(step, Step::Observe(_) | Step::Inspect(_)))
        .chain([verdict])
        .collect();
    let roles = [sql!("SET LOCAL ROLE NONE"), sql!("SET LOCAL ROLE {}", ident(&caller.role))];
    let (setup, attack) = (
        bench.planting(caller, &probe.steps, &[&probe.needs[..], &[*row]].concat()),
        bench.acting(caller, &steps, &roles),
    );
    let scenario = format!("pg_temp.reaches(\n  ARRAY[{}]::text[],\n  ARRAY[{}])", quoted(&setup), quoted(&attack));
    Some(Test {
        about,
        object,
        said: bench.evidence(caller, probe, *row),
        scenario: bench.buckets.in_the_original(&scenario),
    })
}

/// For a write: a query whose answer it changes if it works.
fn watch(bench: &Bench, probe: &Probe, row: usize) -> Option<Sql> {
    match probe.steps.last()? {
        Step::Inspect(query) => Some(query.clone()),
        Step::Observe(table) => {
            let theirs = bench.world.rows[row].place.as_ref().and_then(|place| bench.before.get(table)?.get(place));
            let owner = theirs.map_or("%".into(), |own| format!("%\u{1f}{}\u{1f}{}", own.tenant, own.user));
            let pattern = sql!("replace({}, '|', chr(31))", literal(&owner.replace('\u{1f}', "|")));
            Some(sql!(
                "SELECT array_agg(tuple ORDER BY tuple) FROM ({}) AS seen (tuple) WHERE tuple LIKE {}",
                bench.observation(*table),
                pattern
            ))
        }
        _ => None,
    }
}

/// For a read: a query that says whether it shows the row.
fn shows(bench: &Bench, probe: &Probe, last: usize, row: usize) -> Option<Sql> {
    let (planted, Step::Try(query)) = (&bench.world.rows[row], &probe.steps[last]) else { return None };
    let key =
        bench.catalog.relations[planted.table].primary_key().into_iter().filter_map(|at| planted.stored[at].clone());
    let (has_canary, key) = (planted.has_canary(), key.collect::<Vec<_>>());
    let has = |mark: &String| sql!("strpos(seen::text, {}) > 0", literal(mark));
    let condition = match &probe.sign {
        Sign::Mark(mark) => has(mark),
        _ if planted.actor.is_none() => sql!("true"),
        _ if has_canary => has(&planted.token),
        _ if key.is_empty() => return None,
        _ => Sql::join(key.iter().map(has), " AND "),
    };
    query
        .as_str()
        .starts_with("SELECT")
        .then(|| sql!("SELECT EXISTS (SELECT FROM ({}) AS seen WHERE {})", query, condition))
}

fn quoted(statements: &[Sql]) -> String {
    let one = |statement: &Sql| match statement.as_str().contains("$sql") || statement.as_str().ends_with('$') {
        true => literal(statement.as_str()).to_string(),
        false => format!("$sql${statement}$sql$"),
    };
    statements.iter().map(one).collect::<Vec<_>>().join(",\n    ")
}

/// Access that is meant must stay, and a leak must stay closed. One that is still open is marked as to do.
pub fn file(tests: &[Test], head: &Head, fix: Option<&FixResult>) -> String {
    let assertion = |test: &Test| {
        let (must_happen, is_open) = match test.about {
            About::Held { is_own } => (is_own, false),
            About::Found(check) if head.questions.iter().any(|own| own.check == check.id) => return None,
            About::Found(check) => {
                let is_a_leak = head.findings.iter().any(|own| own.check == check.id && own.object == test.object);
                (
                    !is_a_leak,
                    is_a_leak && fix.is_none_or(|fix| !fix.closed.contains(&format!("{} {}", check.id, test.object))),
                )
            }
        };
        let (word, not) = if must_happen { ("Still so", "") } else { ("Never", "NOT ") };
        // In TAP, a number sign starts a directive.
        let said = literal(&format!("{word}: {}", test.said.replace(|own: char| own.is_control() || own == '#', " ")));
        let todo = if is_open { "SELECT * FROM todo('this leak is still open', 1);\n" } else { "" };
        Some(format!("\n{todo}SELECT ok({not}{},\n  {said});\n", test.scenario))
    };
    let assertions: Vec<String> = tests.iter().filter_map(assertion).collect();
    let ending =
        if assertions.is_empty() { "SELECT skip('the audit showed nothing that a test can repeat', 1);\n" } else { "" };
    let (count, assertions) = (assertions.len().max(1), assertions.concat());
    format!(
        "{HEADER}BEGIN;\n{HELPER}\nSELECT plan({count});\n{assertions}{ending}\nSELECT * FROM finish();\nROLLBACK;\n"
    )
}
