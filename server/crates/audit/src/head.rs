//! Sorts an audit's objects into those that were tested and those that could not be.

use arena_model::Outcome;
use arena_model::audit::{AuditReport, LiveCheck, ObjectResult, Unloaded};
use arena_model::verdict::{Control, Cover, Evidence, Finding, Gap, Head, Severity, Waived, Weight, id_of};

use crate::Config;
use crate::report::{NEEDS_A_ROLE, NO_ACCESS, NO_ROWS};

pub fn severity(check: &str, weight: Weight) -> Severity {
    match check {
        _ if weight == Weight::Boundary => Severity::Low,
        "role_exempt" | "rls_missing" | "rls_disabled" | "anonymous_access" | "open_when_unset" => Severity::Critical,
        "missing_user_scope" | "cross_tenant_reference" | "empty_owner" | "notify_payload" => Severity::Medium,
        "column_grant_defeated" => Severity::Medium,
        _ => Severity::High,
    }
}

/// Completes `found`, which has the findings and the questions, with what the report's coverage shows.
pub fn head(report: &AuditReport, found: Head) -> Head {
    let (mut head, coverage) = (found, &report.coverage);
    let mut causes = std::collections::HashSet::new();
    for unloaded in &coverage.unloaded {
        if !unloaded.could_hide_a_leak {
            head.does_not_apply(&unloaded.statement, &did_not_load(unloaded));
        } else if causes.insert(&unloaded.reason) {
            let alike = coverage.unloaded.iter().filter(|other| other.reason == unloaded.reason).count() - 1;
            let reason = format!("{}{}", did_not_load(unloaded), way_through(unloaded, alike));
            head.gaps.push(Gap::new("not_loaded", &unloaded.statement, reason));
        }
    }
    coverage.objects.iter().for_each(|object| sort(&mut head, object, coverage.probes));
    report.live.iter().for_each(|check| sort_live(&mut head, check));
    let mut seen = std::collections::HashSet::new();
    head.gaps.retain(|gap| seen.insert((gap.id.clone(), gap.reason.clone())));
    head.tested.callers = Some(coverage.roles.len());
    head
}

fn did_not_load(unloaded: &Unloaded) -> String {
    let place = unloaded.location.as_ref().map(|location| format!(" at {location}")).unwrap_or_default();
    format!("The statement{place} did not load: {}.", unloaded.reason)
}

fn way_through(unloaded: &Unloaded, alike: usize) -> String {
    let others = if alike == 0 { String::new() } else { format!(" Nor did {alike} more, for the same reason.") };
    let way = match unloaded.reason.ends_with("does not exist") {
        true => "Add the migration that makes it, or audit the running database with --dsn.",
        false => "Correct it, or audit the running database with --dsn.",
    };
    format!("{others} {way}")
}

fn sort(head: &mut Head, result: &ObjectResult, probes: usize) {
    let object = &result.object;
    if let Some(reason) = &result.reason {
        let hint = result.config_hint.as_ref().map(|hint| format!(" In leak-arena.yaml: {hint}")).unwrap_or_default();
        let check = if result.outcome == Outcome::NotTested { "not_tested" } else { "no_control" };
        return head.gaps.push(Gap::new(check, object, format!("{reason}{hint}")));
    }
    // A function that returns no planted row may only not work.
    let is_denied =
        |label: &str| [NO_ACCESS, NEEDS_A_ROLE].contains(&label) || label == NO_ROWS && result.kind != "function";
    if result.access.iter().any(|access| !access.own.is_empty()) {
        head.tried(object, Evidence::new(probes, Control::OwnerReached, true), "No probe ran.");
    } else if result.access.iter().all(|access| is_denied(&access.label)) {
        head.tried(object, Evidence::new(probes, Control::DeniesEveryone, true), "No probe ran.");
    } else if result.outcome != Outcome::Fail {
        head.does_not_apply(object, "No caller reached a row that has an owner through it.");
    }
}

fn sort_live(head: &mut Head, live: &LiveCheck) {
    let (check, object) = (format!("live_{}", live.check), format!("{} on the real server", live.object));
    match live.outcome {
        Outcome::Pass => head.tried(&object, Evidence::new(1, Control::OwnerReached, true), ""),
        Outcome::Fail if head.findings.iter().any(|known| known.check == check && known.object == object) => {}
        Outcome::Fail => {
            let (title, severity) = match live.check.as_str() {
                "recall" => ("A vector search loses the caller's nearest rows", Severity::Medium),
                _ => ("Policies do not bind the role on the real server", Severity::Critical),
            };
            let unbound = "Remove the role's exemption, and let another role own the tables.";
            head.findings.push(Finding {
                cause: live.detail.clone(),
                proof: live.plan.clone().unwrap_or_else(|| "leak-arena audit --dsn-env NAME --live".into()),
                fix: live.remedy.clone().unwrap_or_else(|| unbound.into()),
                ..Finding::new(&check, title, severity, &object)
            });
        }
        _ => head.gaps.push(Gap::new(&check, object, &live.detail)),
    }
}

/// The keys of the config that say an access is meant. They are answers, so the report lists them as such.
pub(crate) fn configured_answers(config: &Config) -> Vec<Waived> {
    let mut answers = Vec::new();
    for (object, own) in &config.objects {
        let keys = [
            (own.public, "public", "anyone may read it"),
            (!own.public_when.is_empty(), "public_when", "anyone may read the rows that it names"),
            (own.tenant_wide == Some(true), "tenant_wide", "colleagues may reach each other's rows"),
        ];
        for (_, key, meaning) in keys.into_iter().filter(|(is_set, ..)| *is_set) {
            let reason = format!("The config's `{key}` says that {meaning}.");
            answers.push(Waived::new(&id_of(&[key, object]), Cover::Answer, key, object, &reason));
        }
    }
    answers
}
