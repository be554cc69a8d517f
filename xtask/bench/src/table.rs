/// Prints a Markdown table, a row as soon as it is measured.
pub struct Table;

impl Table {
    pub fn start() -> Self {
        println!("| Job | leak-arena | Peer | Ratio |\n|---|--:|--:|--:|");
        Self
    }

    /// A cost, where less is better.
    pub fn cost(&self, job: &str, unit: &str, ours: f64, peer: Option<f64>) {
        row(job, unit, ours, peer.map(|peer| (peer, peer / ours)));
    }

    /// A rate, where more is better.
    pub fn rate(&self, job: &str, unit: &str, ours: f64, peer: impl Into<Option<f64>>) {
        row(job, unit, ours, peer.into().map(|peer| (peer, ours / peer)));
    }
}

/// A table of milliseconds on small input and on ten times as much.
pub struct Growth;

impl Growth {
    pub fn start() -> Self {
        println!("\n| Job | Small | Ten times | Peer, small | Ratio |\n|---|--:|--:|--:|--:|");
        Self
    }

    pub fn times(&self, job: &str, small: f64, large: Option<f64>, peer: Option<f64>) {
        let job = format!("`{job}` | {}", shown(small, "ms"));
        let large = large.map(|large| shown(large, "ms")).unwrap_or_default();
        println!("| {job} | {large} | {} |", beside("ms", peer.map(|peer| (peer, peer / small))));
    }
}

fn shown(value: f64, unit: &str) -> String {
    format!("{value:.*} {unit}", if value < 1.0 { 3 } else { usize::from(value < 100.0) })
}

fn beside(unit: &str, peer: Option<(f64, f64)>) -> String {
    peer.map_or("|".into(), |(peer, ratio)| format!("{} | {ratio:.1}x", shown(peer, unit)))
}

fn row(job: &str, unit: &str, ours: f64, peer: Option<(f64, f64)>) {
    println!("| {job} | {} | {} |", shown(ours, unit), beside(unit, peer));
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
