//! Intervals whose unit is the query. Its rows and repeats share its fate, so they are not independent trials.

use std::time::Instant;

use arena_model::arena::Interval;

const RESAMPLES: usize = 400;

pub fn round(value: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale
}

pub fn elapsed_ms(since: Instant) -> f64 {
    round(since.elapsed().as_secs_f64() * 1000.0, 4)
}

/// `hits / total` as a percentage, with Wilson's interval for a sample of `queries`.
pub fn rate(hits: f64, total: usize, queries: usize) -> (Option<f64>, Option<Interval>) {
    if queries == 0 {
        return (None, None);
    }
    let share = hits / total.max(1) as f64;
    let Interval { low, high } = Interval::wilson(share, queries as f64);
    let percent = |share: f64| round(100.0 * share.clamp(0.0, 1.0), 1);
    (Some(percent(share)), Some(Interval { low: percent(low), high: percent(high) }))
}

/// Interpolates linearly between the two nearest samples.
pub fn quantile(samples: impl IntoIterator<Item = f64>, share: f64) -> Option<f64> {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    let position = share * samples.len().checked_sub(1)? as f64;
    let (_, &mut below, rest) = samples.select_nth_unstable_by(position as usize, f64::total_cmp);
    let above = rest.iter().copied().min_by(f64::total_cmp).unwrap_or(below);
    Some(round(below + (above - below) * position.fract(), 4))
}

pub fn difference(minuend: Option<f64>, subtrahend: Option<f64>) -> Option<f64> {
    Some(round(minuend? - subtrahend?, 4))
}

/// A bootstrap interval for the second side's median less the first's. Each entry is one query's samples.
pub fn median_gap(queries: &[[Vec<f64>; 2]]) -> Option<Interval> {
    if queries.len() < 2 {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let gaps: Vec<f64> = (0..RESAMPLES)
        .filter_map(|_| {
            let drawn: Vec<_> = queries.iter().map(|_| &queries[random.usize(..queries.len())]).collect();
            let median = |side: usize| quantile(drawn.iter().flat_map(|query| &query[side]).copied(), 0.5);
            difference(median(1), median(0))
        })
        .collect();
    Some(Interval { low: quantile(gaps.iter().copied(), 0.025)?, high: quantile(gaps, 0.975)? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_leak_in_eight_queries_still_allows_a_third() {
        assert_eq!(rate(0.0, 8, 8), (Some(0.0), Some(Interval { low: 0.0, high: 32.4 })));
        assert_eq!(rate(39.0, 40, 40), (Some(97.5), Some(Interval { low: 87.1, high: 99.6 })));
        assert_eq!(rate(0.0, 0, 0), (None, None));
    }

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile([4.0, 1.0, 3.0, 2.0], 0.5), Some(2.5));
        assert_eq!(quantile([4.0, 1.0, 3.0, 2.0], 0.95), Some(3.85));
        assert_eq!((quantile([7.0], 0.95), quantile([], 0.5)), (Some(7.0), None));
    }

    #[test]
    fn repeating_each_query_does_not_narrow_the_interval() {
        let width = |repeats| {
            let queries: Vec<_> = (0..21).map(|query| [vec![1.0; repeats], vec![f64::from(query); repeats]]).collect();
            median_gap(&queries).map(|Interval { low, high }| high - low).unwrap()
        };
        assert!(width(1) > 4.0);
        assert_eq!(width(1), width(9));
    }
}
