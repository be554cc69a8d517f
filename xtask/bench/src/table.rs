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

fn row(job: &str, unit: &str, ours: f64, peer: Option<(f64, f64)>) {
    let shown = |value: f64| format!("{value:.*} {unit}", if value < 1.0 { 3 } else { usize::from(value < 100.0) });
    let (peer, ratio) = peer.map_or_else(Default::default, |(peer, ratio)| (shown(peer), format!("{ratio:.1}x")));
    println!("| {job} | {} | {peer} | {ratio} |", shown(ours));
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
