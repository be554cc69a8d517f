//! The assertions under `privacy_policy`. All must hold.

use arena_model::count;
use arena_model::trace::{FlowEvaluation, FlowViolation, PolicyEvaluation, PolicyViolation};

use super::score::Score;
use super::subjects::Crossings;
use super::{Case, MOST_CITED, distinct, finding_id};
use crate::analysis::Sighting;
use crate::exemptions::origin;
use crate::flows::Judgement;

pub(super) fn evaluate(case: &Case, score: &Score, crossings: &Crossings) -> PolicyEvaluation {
    let (policy, flows) = (&case.settings.config.privacy_policy, &case.settings.flows);
    let plain = |holds: bool, message: String| (!holds).then_some((message, 1, Vec::new()));
    // `about` names what is wrong with a finding, if anything is.
    let forbid = |what: &str, about: &dyn Fn(usize, &Sighting) -> Option<String>| {
        let offending = || case.leaks().filter_map(|(place, sighting)| Some((place, about(place, sighting)?)));
        let (number, names) = (offending().count(), distinct(offending().take(MOST_CITED).map(|(_, name)| name)));
        let message = format!("{} {what}: {}.", count(number, "finding"), names[..names.len().min(8)].join(", "));
        (number > 0).then(|| (message, number, case.cite(offending().map(|(place, _)| place))))
    };
    let route = |sighting: &Sighting| {
        let [source, target] =
            [case.event(sighting).source, case.event(sighting).target].map(|name| case.masker.name(name));
        format!("{} from {source} to {target}", sighting.rule.kind.name)
    };
    let checks = [
        (
            "max_risk_index",
            policy.max_risk_index.map(|most| {
                plain(
                    score.risk_index() <= most,
                    format!("The risk index, {}, is above {most}.", score.share(score.wsl)),
                )
            }),
        ),
        (
            "max_findings",
            policy.max_findings.map(|most| {
                let message = format!("{} where at most {most} may be.", count(case.leaks.len(), "finding"));
                (case.leaks.len() > most).then(|| (message, case.leaks.len(), case.cite(0..case.leaks.len())))
            }),
        ),
        (
            "forbid_levels",
            (!policy.forbid_levels.is_empty()).then(|| {
                forbid("of a forbidden level", &|_, leak| {
                    policy.forbid_levels.contains(&case.level(leak)).then(|| format!("L{}", case.level(leak)))
                })
            }),
        ),
        (
            "forbid_channels",
            (!policy.forbid_channels.is_empty()).then(|| {
                forbid("on a forbidden channel", &|_, leak| {
                    Some(case.event(leak).channel)
                        .filter(|own| policy.forbid_channels.contains(own))
                        .map(|own| own.to_string())
                })
            }),
        ),
        (
            "forbid_data_types",
            (!policy.forbid_data_types.is_empty()).then(|| {
                // A canary that is an SSN is an SSN too.
                let names = |leak: &Sighting| {
                    let value = &case.analysis.secrets[leak.secret as usize].value;
                    let beneath = if leak.rule.is_declared() {
                        case.settings.detector.find(value, None).hits
                    } else {
                        Vec::new()
                    };
                    beneath
                        .iter()
                        .map(|hit| hit.rule.kind.name.clone())
                        .chain([leak.rule.kind.name.clone()])
                        .collect::<Vec<_>>()
                };
                forbid("of a forbidden type", &|_, leak| {
                    names(leak).into_iter().find(|name| policy.forbid_data_types.contains(name))
                })
            }),
        ),
        (
            "require_explicit_vault",
            policy.require_explicit_vault.then(|| {
                plain(
                    case.settings.rho_s.is_some(),
                    "The config states no vault: give vault.levels or vault.rho_s.".into(),
                )
            }),
        ),
        (
            "flows",
            (flows.count() > 0).then(|| {
                forbid("that no flow rule permits", &|_, leak| flows.objection(leak.judgement).map(|_| route(leak)))
            }),
        ),
        (
            "forbid_cross_subject",
            policy.forbid_cross_subject.then(|| {
                forbid("of another subject's data", &|place, leak| {
                    crossings.found.contains_key(&case.leaks[place]).then(|| route(leak))
                })
            }),
        ),
    ];
    let mut evaluation =
        PolicyEvaluation { flows: (flows.count() > 0).then(|| describe_flows(case)), ..PolicyEvaluation::default() };
    for (rule, violation) in checks.into_iter().filter_map(|(rule, check)| Some((rule, check?))) {
        evaluation.assertions_checked.push(rule.into());
        evaluation.violations.extend(violation.map(|(message, count, finding_ids)| PolicyViolation {
            rule: rule.into(),
            message,
            count,
            finding_ids,
        }));
    }
    PolicyEvaluation {
        enabled: !evaluation.assertions_checked.is_empty(),
        passed: evaluation.violations.is_empty(),
        ..evaluation
    }
}

fn describe_flows(case: &Case) -> FlowEvaluation {
    let violation = |(place, leak): (usize, &Sighting)| {
        let ((rule, reason), event) = (case.settings.flows.objection(leak.judgement)?, case.event(leak));
        let origin = case
            .masker
            .text(origin(case.trace, event, case.analysis.secrets[leak.secret as usize].entered))
            .to_string();
        let [sender, recipient, purpose] =
            [event.source, event.target, event.purpose].map(|name| case.masker.name(name).to_string());
        let path = [&origin, &sender, &recipient].into_iter().filter(|name| !name.is_empty()).cloned().collect();
        let (finding_id, data_type) = (finding_id(place), leak.rule.kind.name.clone());
        Some(FlowViolation {
            finding_id,
            data_type,
            sender,
            recipient,
            purpose,
            permitted: false,
            reason,
            rule,
            origin,
            path,
        })
    };
    FlowEvaluation {
        rules_applied: case.settings.flows.count(),
        checked: case.analysis.sightings.iter().filter(|sighting| sighting.judgement != Judgement::Unjudged).count(),
        violations: case.leaks().filter_map(violation).take(MOST_CITED).collect(),
    }
}
