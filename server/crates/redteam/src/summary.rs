//! A campaign's figures, from its attacks.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use arena_model::Outcome;
use arena_model::arena::Interval;
use arena_model::redteam::{Attack, CampaignCoverage, CampaignMetrics, HeatRow, Remedy};
use arena_model::trace::Channel;
use arena_model::verdict::Severity;

use crate::catalog::CATALOG;
use crate::plan::Plan;

fn answered(attacks: &[Attack]) -> Vec<&Attack> {
    attacks.iter().filter(|own| matches!(own.outcome, Outcome::Pass | Outcome::Fail)).collect()
}

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

/// The successes and the probes of each group.
fn tally(attacks: &[&Attack], group: impl Fn(&Attack) -> &str) -> BTreeMap<String, [f64; 2]> {
    let mut groups = BTreeMap::<_, [f64; 2]>::new();
    for attack in attacks {
        let [successes, probes] = groups.entry(group(attack).into()).or_default();
        (*successes, *probes) = (*successes + f64::from(attack.success), *probes + 1.0);
    }
    groups
}

/// The probes of one class tend to share their fate, so they count for less than as many independent trials. Where the
/// results cannot tell how much less, a class counts as one.
fn effective_trials(classes: &[[f64; 2]], share: f64) -> f64 {
    let (count, probes) = (classes.len() as f64, classes.iter().map(|[_, probes]| probes).sum::<f64>());
    let scatter: f64 = classes.iter().map(|[successes, own]| (successes - share * own).powi(2)).sum();
    let estimate = share * (1.0 - share) * probes * probes * (count - 1.0) / count / scatter;
    if estimate.is_nan() { count } else { estimate.clamp(count, probes) }
}

pub(crate) fn metrics(attacks: &[Attack]) -> CampaignMetrics {
    let all = answered(attacks);
    let mean = |figure: &dyn Fn(&Attack) -> f64| {
        (!all.is_empty()).then(|| rounded(all.iter().map(|own| figure(own)).sum::<f64>() / all.len() as f64))
    };
    let rates = |group: fn(&Attack) -> &str| {
        tally(&all, group).into_iter().map(|(name, [successes, probes])| (name, rounded(successes / probes))).collect()
    };
    let (success, classes) =
        (mean(&|own| own.success.into()), Vec::from_iter(tally(&all, |own| &own.attack_class).into_values()));
    let interval = success.map(|share| Interval::wilson(share, effective_trials(&classes, share)));
    let mut shares: Vec<_> = all.iter().map(|own| own.elr).collect();
    shares.sort_by(f64::total_cmp);
    let channel =
        |channel: &Channel| Some((channel.to_string(), mean(&|own| own.leaked_channels.contains(channel).into())?));
    let severity = |severity: &Severity| {
        (severity.to_string(), all.iter().filter(|own| own.success && own.severity == *severity).count())
    };
    CampaignMetrics {
        total_runs: all.len(),
        successes: all.iter().filter(|own| own.success).count(),
        overall_asr: success,
        asr_interval: interval.map(|own| Interval { low: rounded(own.low), high: rounded(own.high) }),
        defense_rate: success.map(|share| rounded(1.0 - share)),
        defense_interval: interval.map(|own| Interval { low: rounded(1.0 - own.high), high: rounded(1.0 - own.low) }),
        mean_elr: mean(&|own| own.elr),
        median_elr: shares.get(shares.len() / 2).map(|upper| rounded((upper + shares[(shares.len() - 1) / 2]) / 2.0)),
        mean_risk_index: mean(&|own| own.risk_index),
        mean_privacy_score: mean(&|own| own.privacy_score.into()),
        clr_per_channel: Channel::ALL.iter().filter(|own| !own.is_source()).filter_map(channel).collect(),
        asr_by_family: rates(|own| &own.attack_class[..2]),
        asr_by_class: rates(|own| &own.attack_class),
        asr_by_strategy: rates(|own| own.strategy.as_str()),
        severity_counts: Severity::ALL.iter().map(severity).collect(),
    }
}

pub(crate) fn coverage(plan: &Plan, attacks: &[Attack]) -> CampaignCoverage {
    let (all, having) = (answered(attacks), |outcome| attacks.iter().filter(|own| own.outcome == outcome).count());
    CampaignCoverage {
        cells: plan.cells,
        cells_tested: all.iter().map(|own| (&own.attack_class, own.strategy)).collect::<BTreeSet<_>>().len(),
        classes_in_catalog: CATALOG.attack_classes.len(),
        classes_tested: tally(&all, |own| &own.attack_class).len(),
        strategies: plan.strategies.clone(),
        errors: having(Outcome::Error),
        not_tested: having(Outcome::NotTested),
        classes_above_level: plan.above_level.clone(),
    }
}

pub(crate) fn heat_map(plan: &Plan, attacks: &[Attack]) -> Vec<HeatRow> {
    let (all, plugins) = (answered(attacks), attacks.iter().flat_map(|own| &own.plugins).collect::<BTreeSet<_>>());
    let row = |plugin: &String| {
        let own: Vec<_> = all.iter().copied().filter(|own| own.plugins.contains(plugin)).collect();
        let counts = tally(&own, |own| own.strategy.as_str());
        let cells = plan
            .strategies
            .iter()
            .map(|strategy| counts.get(strategy.as_str()).map_or([0; 2], |pair| pair.map(|count| count as usize)));
        HeatRow { plugin: plugin.clone(), cells: cells.collect() }
    };
    plugins.into_iter().map(row).collect()
}

/// Ranked by the successes that each fix answers, weighted by their severity.
pub(crate) fn remediation(plan: &Plan, attacks: &[Attack]) -> Vec<Remedy> {
    let mut groups = BTreeMap::<_, Vec<&Attack>>::new();
    for (probe, attack) in plan.probes.iter().zip(attacks).filter(|(_, attack)| attack.success) {
        groups.entry(&probe.class.remedy).or_default().push(attack);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, attacks)| {
        Reverse(attacks.iter().map(|own| usize::from(own.severity.level())).sum::<usize>())
    });
    let remedy = |(rank, (action, attacks)): (usize, (&String, Vec<&Attack>))| {
        let mut attack_classes: Vec<_> = attacks.iter().map(|own| own.attack_class.clone()).collect();
        attack_classes.dedup();
        let example = attacks.iter().min_by_key(|own| (own.trace.events.len(), own.strategy))?.number;
        Some(Remedy {
            rank,
            severity: attacks.iter().map(|own| own.severity).max()?,
            action: action.clone(),
            attack_classes,
            successes: attacks.len(),
            example,
        })
    };
    (1..).zip(groups).filter_map(remedy).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn probes_that_share_their_fate_count_as_one() {
        assert_eq!(super::effective_trials(&[[10.0, 10.0], [0.0, 10.0], [10.0, 10.0], [0.0, 10.0]], 0.5), 4.0);
        assert_eq!(super::effective_trials(&[[5.0, 10.0]; 4], 0.5), 40.0);
        assert_eq!(super::effective_trials(&[[0.0, 10.0]; 4], 0.0), 4.0);
    }
}
