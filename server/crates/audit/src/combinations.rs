//! Ways to choose one value from each of several lists, given the lists' sizes.

pub fn count(sizes: &[usize]) -> usize {
    sizes.iter().fold(1, |all, size| all.saturating_mul(*size))
}

/// A position in each list. The first list's changes fastest.
pub fn nth(sizes: &[usize], number: usize) -> Vec<usize> {
    sizes.iter().scan(number, |rest, size| Some(std::mem::replace(rest, *rest / size) % size)).collect()
}

/// All of them, or else `most` drawn at random, the same on every run.
pub fn sample(sizes: &[usize], most: usize) -> impl Iterator<Item = Vec<usize>> {
    let (all, mut random) = (count(sizes), fastrand::Rng::with_seed(0));
    (0..all.min(most)).map(move |number| nth(sizes, if all > most { random.usize(..all) } else { number }))
}
