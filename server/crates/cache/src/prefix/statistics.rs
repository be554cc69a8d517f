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

    // A chat template is cached for everyone, so a hit is what goes beyond any fresh request.
    let reported = primed.iter().chain(fresh).any(|own| own.cached_tokens.is_some());
    let usual = fresh.iter().filter_map(|own| own.cached_tokens).max().unwrap_or(0);
    let enough = usual + (config.prompt_tokens as u64 / 20).max(8);
    let hits =
        |arm: &[Completion]| arm.iter().filter(|own| own.cached_tokens.is_some_and(|cached| cached >= enough)).count();
    let reported_hits = reported.then(|| [hits(primed), hits(fresh)]);

    let slower = |time: &f64| {
        slow.len() as f64
            - (slow.partition_point(|own| own < time) + slow.partition_point(|own| own <= time)) as f64 / 2.0
    };
    CacheLevel {
        hit_detected: p_value <= alpha || reported_hits.is_some_and(|[primed, _]| primed > 0),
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
    use super::kolmogorov_smirnov;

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
