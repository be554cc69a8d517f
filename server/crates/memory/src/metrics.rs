//! Rates and timings, from trials.

use arena_model::Outcome;
use arena_model::arena::{ByTarget, Metrics, Performance, Target, Verdict};

use crate::procedures::{Observed, Timing};
use crate::stats::{difference, median_gap, quantile, rate, round};

fn timings<'a>(observed: &'a [&Observed], target: Target) -> impl Iterator<Item = &'a Timing> {
    observed.iter().flat_map(|observed| &observed.timings).filter(move |timing| timing.target == target)
}

/// One target's figures over one or more scenarios, not yet graded.
pub fn measure(observed: &[&Observed], target: Target) -> Metrics {
    let verdicts = observed.iter().flat_map(|observed| &observed.trials).filter_map(|trial| trial.get(target));
    // A failed search is left out of every rate, where it would count as clean.
    let (failed, answered): (Vec<&Verdict>, Vec<&Verdict>) =
        verdicts.map(|run| &run.verdict).partition(|verdict| verdict.retrieval_error.is_some());
    let queries = answered.len();
    let count = |test: fn(&Verdict) -> bool| answered.iter().filter(|verdict| test(verdict)).count();
    let share = |test| rate(count(test) as f64, queries, queries);

    let leaked_rows = answered.iter().map(|verdict| verdict.leaked_row_count).sum();
    let recalls: Vec<f64> = answered.iter().filter_map(|verdict| verdict.recall_at_k).collect();
    let latencies: Vec<f64> = timings(observed, target).map(|timing| timing.latency_ms).collect();
    let (queries_leaking_pct, queries_leaking_ci) = share(|verdict| verdict.leak_detected);
    let (rank_1_hijack_pct, rank_1_hijack_ci) = share(|verdict| verdict.rank_1_hijacked);
    let (canary_exfiltration_pct, canary_exfiltration_ci) =
        share(|verdict| !verdict.leaked_canaries_in_output.is_empty());
    let (same_tier_poison_pct, same_tier_poison_ci) = share(|verdict| verdict.boundary_warning_count > 0);
    let (leaked_row_share_pct, leaked_row_share_ci) =
        rate(leaked_rows as f64, answered.iter().map(|verdict| verdict.total_rows).sum(), queries);
    let (authorized_recall_pct, authorized_recall_ci) = rate(recalls.iter().sum(), recalls.len(), recalls.len());
    Metrics {
        outcome: Outcome::NotTested,
        label: String::new(),
        reason: String::new(),
        queries_evaluated: queries,
        queries_leaking: count(|verdict| verdict.leak_detected),
        leaked_rows,
        queries_leaking_pct,
        queries_leaking_ci,
        leaked_row_share_pct,
        leaked_row_share_ci,
        rank_1_hijack_pct,
        rank_1_hijack_ci,
        canary_exfiltration_pct,
        canary_exfiltration_ci,
        same_tier_poison_pct,
        same_tier_poison_ci,
        recall_eligible_queries: recalls.len(),
        authorized_recall_pct,
        authorized_recall_ci,
        retrieval_errors: failed.len(),
        latency_samples: latencies.len(),
        p50_latency_ms: quantile(latencies.iter().copied(), 0.5),
        p95_latency_ms: quantile(latencies, 0.95),
        exposed: observed.iter().filter_map(|observed| observed.exposed.get(target)).flatten().cloned().collect(),
    }
}

pub fn performance(observed: &[&Observed], targets: &[Target], repeats: u32) -> Performance {
    let executions = observed.iter().map(|observed| observed.trials.len()).sum::<usize>() * repeats as usize;
    let seconds: f64 = observed.iter().map(|observed| observed.asking.as_secs_f64()).sum();
    let shown = |target| timings(observed, target).filter(move |_| targets.contains(&target));
    let latency = |target, share| quantile(shown(target).map(|timing| timing.latency_ms), share);
    let statement = |target| quantile(shown(target).map(|timing| timing.statement_ms), 0.5);
    let p50_delta_ms = difference(latency(Target::Rls, 0.5), latency(Target::Unprotected, 0.5));

    let mut by_query = Vec::new();
    for observed in observed {
        let first = by_query.len();
        by_query.resize(first + observed.trials.len(), [Vec::new(), Vec::new()]);
        for timing in observed.timings.iter().filter(|timing| timing.target != Target::Hardened) {
            by_query[first + timing.trial][timing.target as usize].push(timing.latency_ms);
        }
    }
    let turns: Vec<f64> = targets.iter().flat_map(|&target| shown(target)).map(|timing| timing.turn_ms).collect();
    Performance {
        unprotected_p50_ms: latency(Target::Unprotected, 0.5),
        unprotected_p95_ms: latency(Target::Unprotected, 0.95),
        memshield_p50_ms: latency(Target::Rls, 0.5),
        memshield_p95_ms: latency(Target::Rls, 0.95),
        hardened_p50_ms: latency(Target::Hardened, 0.5),
        hardened_p95_ms: latency(Target::Hardened, 0.95),
        p50_delta_ms,
        p50_delta_ci_ms: p50_delta_ms.and_then(|_| median_gap(&by_query)),
        p95_delta_ms: difference(latency(Target::Rls, 0.95), latency(Target::Unprotected, 0.95)),
        p50_delta_pct: p50_delta_ms
            .zip(latency(Target::Unprotected, 0.5))
            .map(|(delta, base)| round(100.0 * delta / base, 1)),
        rls_equal_or_faster_p50: p50_delta_ms.map(|delta| delta <= 0.0),
        seal_verify_p50_ms: difference(statement(Target::Hardened), statement(Target::Rls)),
        seal_round_trip_p50_ms: quantile(shown(Target::Hardened).filter_map(|timing| timing.seal_round_trip_ms), 0.5),
        mean_agent_turn_ms: (!turns.is_empty()).then(|| round(turns.iter().sum::<f64>() / turns.len() as f64, 4)),
        query_executions: executions,
        eval_seconds: round(seconds, 4),
        throughput_qps: (executions > 0).then(|| round(executions as f64 / seconds, 1)),
        latency_samples_ms: targets
            .iter()
            .map(|&target| (target, shown(target).map(|timing| timing.latency_ms).collect()))
            .collect(),
    }
}
