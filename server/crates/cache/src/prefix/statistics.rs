//! Compares the primed requests of one level with its fresh ones.

use arena_model::cache::{CacheLevel, Histogram};

use super::Config;
use super::server::Completion;

const BINS: usize = 32;

/// Both arms have the same number of samples.
pub(super) fn compare(primed: &[Completion], fresh: &[Completion], config: &Config, alpha: f64) -> CacheLevel {
    let sorted = |arm: &[Completion]| {
        let mut times: Vec<f64> = arm.iter().map(|own| own.milliseconds).collect();
        times.sort_by(f64::total_cmp);
        times
    };
    let (quick, slow) = (sorted(primed), sorted(fresh));
    let (lead, p_value) = kolmogorov_smirnov(&quick, &slow);

    // A chat template is cached for everyone, so a hit is what goes well beyond the usual fresh request.
    let reported = primed.iter().chain(fresh).any(|own| own.cached_tokens.is_some());
    let mut counts: Vec<_> = fresh.iter().map(|own| own.cached_tokens.unwrap_or(0)).collect();
    let enough = *counts.select_nth_unstable(fresh.len() / 2).1
        + (config.prompt_tokens as f64 * config.prefix_fraction / 5.0).max(8.0) as u64;
    let hits =
        |arm: &[Completion]| arm.iter().filter(|own| own.cached_tokens.is_some_and(|cached| cached >= enough)).count();
    let reported_hits = reported.then(|| [hits(primed), hits(fresh)]);

    let slower = |time: &f64| {
        slow.len() as f64
            - (slow.partition_point(|own| own < time) + slow.partition_point(|own| own <= time)) as f64 / 2.0
    };
    CacheLevel {
        hit_detected: match reported_hits {
            // Two tests share the level.
            Some(hits) => p_value.min(fisher(hits, primed.len())) <= alpha / 2.0,
            None => p_value <= alpha,
        },
        p_value,
        ks_statistic: lead as f64 / quick.len() as f64,
        effect_size: quick.iter().map(slower).sum::<f64>() / (quick.len() * slow.len()) as f64,
        median_primed_ms: quick[quick.len() / 2],
        median_fresh_ms: slow[slow.len() / 2],
        reported_hits,
        histogram: histogram(&quick, &slow),
    }
}

/// The most by which `quick` is ever ahead of `slow`, in samples, and the exact chance of such a lead between two arms
/// that do not differ: C(2n, n - lead) / C(2n, n).
fn kolmogorov_smirnov(quick: &[f64], slow: &[f64]) -> (usize, f64) {
    let done_by = |arm: &[f64], time: &f64| arm.partition_point(|own| own <= time);
    let lead = quick.iter().map(|time| done_by(quick, time).saturating_sub(done_by(slow, time))).max().unwrap_or(0);
    (lead, (0..lead).map(|step| (quick.len() - step) as f64 / (quick.len() + step + 1) as f64).product())
}

/// The chance that so many of all the hits fall in the first of two like arms.
fn fisher([first, second]: [usize; 2], size: usize) -> f64 {
    let ln_choose =
        |all: usize, some: usize| (0..some).map(|taken| ((all - taken) as f64 / (taken + 1) as f64).ln()).sum::<f64>();
    let (hits, all) = (first + second, ln_choose(2 * size, first + second));
    (first..=hits.min(size)).map(|own| (ln_choose(size, own) + ln_choose(size, hits - own) - all).exp()).sum()
}

/// Whether the level across tenants is much quieter than the control. Short of that, its silence may be chance.
pub(super) fn is_quieter(across: &CacheLevel, control: &CacheLevel) -> bool {
    let excess = |level: &CacheLevel| level.reported_hits.map_or(0, |[primed, fresh]| primed.saturating_sub(fresh));
    if excess(control) > 0 {
        4 * excess(across) < excess(control)
    } else {
        2.0 * across.ks_statistic < control.ks_statistic
    }
}

fn histogram(quick: &[f64], slow: &[f64]) -> Histogram {
    let usual_end = |arm: &[f64]| arm[(arm.len() - 1) * 98 / 100];
    let (from_ms, to_ms) = (quick[0].min(slow[0]), usual_end(quick).max(usual_end(slow)));
    let counts = |arm: &[f64]| {
        let mut counts = vec![0; BINS];
        arm.iter().for_each(|time| {
            counts[(((time - from_ms) / (to_ms - from_ms) * BINS as f64) as usize).min(BINS - 1)] += 1
        });
        counts
    };
    Histogram { from_ms, to_ms, primed: counts(quick), fresh: counts(slow) }
}

#[cfg(test)]
mod tests {
    use super::{fisher, kolmogorov_smirnov};

    #[test]
    fn one_reported_hit_is_as_likely_as_not() {
        for (hits, expected) in [([1, 0], 0.5), ([0, 0], 1.0), ([6, 0], 1.0 / 924.0), ([5, 1], 37.0 / 924.0)] {
            assert!((fisher(hits, 6) - expected).abs() < 1e-12, "{hits:?}");
        }
    }

    #[test]
    fn the_p_value_is_the_share_of_all_orders_with_such_a_lead() {
        let split = |order: u32| {
            [1, 0].map(|arm| (0..12).filter(|at| order >> at & 1 == arm).map(f64::from).collect::<Vec<_>>())
        };
        let orders = (0..1u32 << 12).filter(|order| order.count_ones() == 6).map(split);
        let tests: Vec<_> = orders.map(|[quick, slow]| kolmogorov_smirnov(&quick, &slow)).collect();
        for (lead, p_value) in &tests {
            let share = tests.iter().filter(|(other, _)| other >= lead).count() as f64 / tests.len() as f64;
            assert!((share - p_value).abs() < 1e-12);
        }
    }
}
