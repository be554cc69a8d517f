//! Turns the ledger into a report.

use arena_model::audit::{Access, Coverage, Finding, LiveCheck, ObjectResult, REPORT_SCHEMA, Report};
use arena_model::{Outcome, ReportOutcome, VERSION, count};

use crate::Spec;
use crate::buckets::{self, OBJECTS};
use crate::catalog::Kind;
use crate::checks::is_unclear;
use crate::probe::{Bench, Draft, Ledger, Object};

const MOST_EVIDENCE: usize = 6;

pub fn assemble(bench: &Bench, ledger: &Ledger, spec: &Spec, source: &str, live: Vec<LiveCheck>) -> Report {
    let mut findings: Vec<Finding> = ledger.drafts.iter().map(|draft| finding(bench, draft, spec)).collect();
    findings.sort_by_key(|finding| (!finding.fails(), finding.outcome != Outcome::Fail));
    let mut roles: Vec<String> = Vec::new();
    for role in bench.callers.iter().map(|caller| &caller.role).chain(ledger.drafts.iter().map(|draft| &draft.role)) {
        roles.extend((!roles.contains(role)).then(|| role.clone()));
    }
    let functions = bench.catalog.functions.iter().enumerate().filter(|(at, function)| {
        let reads_data = !function.is_trigger && !bench.model.function_reach[*at].relations.is_empty();
        reads_data
            || ledger.failure_of(&Object::Function(*at)).is_some()
            || ledger.problems.contains_key(&Object::Function(*at))
    });
    let objects = (0..bench.catalog.relations.len())
        .map(Object::Relation)
        .chain(functions.map(|(at, _)| Object::Function(at)))
        .chain(bench.config.searches.keys().cloned().map(Object::Search));
    let coverage = Coverage {
        objects: objects.map(|object| result(bench, ledger, &object, &roles)).collect(),
        roles,
        unloaded: bench.copy.unloaded.clone(),
        rows_planted: bench.world.rows.iter().filter(|row| row.actor.is_some()).count(),
        probes: bench.probes.load(std::sync::atomic::Ordering::Relaxed),
    };

    let mut notes = Vec::new();
    let role = &bench.role.name;
    let reaches_data = ledger
        .cells
        .iter()
        .any(|((_, cell_role), cell)| cell_role == role && (!cell.own.is_empty() || cell.worst.is_some()));
    if !reaches_data {
        notes.push(match bench.before.is_empty() {
            true => "No table was found to belong to tenants or users, so nothing was shown to hold.".into(),
            false => format!("{role} reaches none of its own rows, so nothing was shown to hold. Is it the application's role, and does the SQL hold its grants?"),
        });
    }
    if !bench.copy.assumed_roles.is_empty() {
        let names = bench.copy.assumed_roles.iter().cloned().collect::<Vec<_>>().join(", ");
        notes.push(format!("The SQL does not create {names}, so the audit assumed no special rights and no memberships. --dsn reads the real roles."));
    }
    let mut report = Report {
        schema: REPORT_SCHEMA.into(),
        arena_version: VERSION.into(),
        outcome: ReportOutcome::Pass,
        summary: String::new(),
        notes,
        source: source.into(),
        role: bench.login.name.clone(),
        elapsed_ms: 0.0,
        identity: bench.model.describe_identity(),
        findings,
        coverage,
        fix: None,
        live,
    };
    (report.outcome, report.summary) = verdict(&report, reaches_data);
    report
}

/// Adds what the audit of another storage bucket found.
pub fn merge(all: &mut Report, more: Report) {
    let gaps_without_data = all.outcome == ReportOutcome::Incomplete && all.gaps().is_empty();
    let untried = Access { outcome: Outcome::Pass, label: "No access".into(), own: Vec::new() };
    for result in more.coverage.objects {
        let of_role = |role: &String| {
            more.coverage.roles.iter().position(|own| own == role).map_or(&untried, |at| &result.access[at]).clone()
        };
        let (access, objects) = (all.coverage.roles.iter().map(of_role).collect(), &mut all.coverage.objects);
        let result = ObjectResult { access, ..result };
        let is_worse = result.reason.is_some() || result.outcome == Outcome::Fail;
        match objects.iter_mut().find(|own| own.object == result.object) {
            Some(own) if is_worse && own.reason.is_none() && own.outcome != Outcome::Fail => *own = result,
            Some(_) => {}
            None => objects.insert(
                objects.iter().rposition(|own| own.object.starts_with(OBJECTS)).map_or(0, |last| last + 1),
                result,
            ),
        }
    }
    for finding in more.findings {
        let is_known = |own: &Finding| {
            let is_the_same_limit =
                own.outcome != Outcome::Fail && own.check == finding.check && own.cause == finding.cause;
            own.key() == finding.key() && (own.cause == finding.cause || !finding.object.starts_with(OBJECTS))
                || is_the_same_limit
        };
        let is_new = !all.findings.iter().any(is_known);
        all.findings.extend(is_new.then_some(finding));
    }
    all.findings.sort_by_key(|finding| (!finding.fails(), finding.outcome != Outcome::Fail));
    all.coverage.probes += more.coverage.probes;
    (all.outcome, all.summary) = verdict(all, !gaps_without_data);
}

fn verdict(report: &Report, reaches_data: bool) -> (ReportOutcome, String) {
    let faults = report.findings.iter().filter(|finding| finding.fails()).count();
    let accepted = report.findings.iter().filter(|finding| finding.accepted).count();
    let live = report.live.iter().filter(|check| check.outcome == Outcome::Fail).count();
    let gaps = report.gaps().len() + usize::from(!reaches_data);
    let (objects, leak) =
        (count(report.coverage.objects.len(), "object"), if accepted > 0 { "new leak" } else { "leak" });
    let (outcome, mut summary) = match (faults, gaps) {
        (0, 0) => (ReportOutcome::Pass, format!("No {leak} in {objects}.")),
        (0, _) => (
            ReportOutcome::Incomplete,
            format!("No {leak} was proven, but {} could not be checked.", count(gaps, "thing")),
        ),
        _ => (ReportOutcome::Fail, format!("{} proven in {objects}.", count(faults, "fault"))),
    };
    summary.extend((live > 0).then(|| format!(" {} failed.", count(live, "live check"))));
    summary.extend((accepted > 0).then(|| format!(" The baseline accepts {}.", count(accepted, "finding"))));
    (if live > 0 { ReportOutcome::Fail } else { outcome }, summary)
}

fn title(bench: &Bench, object: &Object) -> String {
    match object {
        Object::Relation(at) => bench.buckets.title(bench.catalog.relations[*at].title()),
        Object::Bucket(name) => buckets::title(name),
        Object::Function(at) => bench.catalog.functions[*at].title(),
        Object::Search(name) | Object::Role(name) => name.clone(),
    }
}

fn finding(bench: &Bench, draft: &Draft, spec: &Spec) -> Finding {
    let bare_name = |object: &Object| match object {
        Object::Relation(at) => bench.catalog.relations[*at].name.clone(),
        Object::Function(at) => bench.catalog.functions[*at].name.clone(),
        Object::Search(name) | Object::Role(name) | Object::Bucket(name) => name.clone(),
    };
    let mut places =
        draft.defined_as.clone().into_iter().chain([&draft.object].into_iter().chain(&draft.affects).map(bare_name));
    let mut finding = Finding {
        check: draft.check.id.into(),
        title: draft.check.title.into(),
        outcome: draft.check.judged(spec.strict),
        object: title(bench, &draft.object),
        affects: draft.affects.iter().map(|object| title(bench, object)).collect(),
        role: draft.role.clone(),
        cause: draft.cause.clone(),
        evidence: draft.evidence.iter().take(MOST_EVIDENCE).cloned().collect(),
        proof_sql: draft.proof.clone(),
        fix: draft.fix.advice.clone(),
        fix_sql: Some(draft.fix.script()).filter(|script| !script.is_empty()),
        location: places.find_map(|place| bench.copy.locations.get(&place)).cloned(),
        accepted: false,
    };
    // Accepting one table's leak must not accept the next table that comes to share its cause.
    finding.accepted =
        finding.outcome == Outcome::Fail && finding.baseline_lines().iter().all(|line| spec.baseline.contains(line));
    finding
}

fn result(bench: &Bench, ledger: &Ledger, object: &Object, roles: &[String]) -> ObjectResult {
    let (kind, ownership) = match object {
        Object::Relation(at) => {
            let (relation, root) = (&bench.catalog.relations[*at], bench.catalog.root(*at));
            let ownership = &bench.model.ownership[root];
            match relation.kind {
                Kind::Table if is_unclear(bench, root) => ("table", "unclear".into()),
                Kind::Table => (
                    if root == *at { "table" } else { "partition" },
                    ownership.describe(bench.catalog, &bench.catalog.relations[root]),
                ),
                Kind::View => ("view", String::new()),
                Kind::MaterializedView => ("materialized view", String::new()),
            }
        }
        Object::Function(_) => ("function", String::new()),
        _ => ("search", String::new()),
    };
    let problem = ledger.problems.get(object).filter(|_| ledger.failure_of(object).is_none());
    let access = |role: &String| {
        let cell = ledger.cells.get(&(object.clone(), role.clone()));
        let own: Vec<String> = ["read", "insert", "update", "delete", "call"]
            .into_iter()
            .filter(|command| cell.is_some_and(|cell| cell.own.contains(command)))
            .map(String::from)
            .collect();
        let is_granted = bench.rights.get(role).is_some_and(|rights| match object {
            Object::Relation(at) => rights.relations[*at].any(),
            Object::Function(at) => rights.functions.contains(&bench.catalog.functions[*at].oid),
            _ => *role == bench.role.name,
        });
        let (outcome, label) = match (cell.and_then(|cell| cell.worst), problem) {
            (Some(Outcome::Fail), _) => (Outcome::Fail, "Leaks"),
            _ if !is_granted => (Outcome::Pass, "No access"),
            (_, Some(problem)) => (problem.outcome, "Not checked"),
            (Some(_), _) => (Outcome::Boundary, if own.is_empty() { "No private rows" } else { "Own rows" }),
            _ if !own.is_empty() => (Outcome::Pass, "Own rows"),
            _ if ownership == "nobody" || ownership.starts_with("public") => (Outcome::Pass, "Shared data"),
            _ => (Outcome::Pass, "No rows"),
        };
        Access { outcome, label: label.into(), own }
    };
    let access: Vec<Access> = roles.iter().map(access).collect();
    let worst = [Outcome::Fail, Outcome::Boundary]
        .into_iter()
        .find(|worst| access.iter().any(|access| access.outcome == *worst));
    ObjectResult {
        object: title(bench, object),
        kind: kind.into(),
        ownership,
        outcome: problem.map(|problem| problem.outcome).or(worst).unwrap_or(Outcome::Pass),
        reason: problem.map(|problem| problem.reason.clone()),
        config_hint: problem.and_then(|problem| problem.config_hint.clone()),
        access,
    }
}
