use anyhow::Result;

use crate::rig::{Rig, Runs};
use crate::table::Table;

const DEFAULT: [&str; 3] = ["eval", "--format", "json"];
const STRESS: [&str; 6] = ["--top-k", "10", "--seed-size", "2000", "--repeats", "1"];

pub fn run(rig: &Rig, table: &Table) -> Result<()> {
    let with = |more: &[&'static str]| [&DEFAULT[..], more].concat();
    let (peer, ours) = (Runs::of(3, || rig.peer(&DEFAULT))?, Runs::of(11, || rig.ours(&DEFAULT))?);
    table.cost("`eval`", "ms", ours.milliseconds(), Some(peer.milliseconds()));
    table.cost("`eval`, peak memory", "MiB", ours.peak_mib(), Some(peer.peak_mib()));
    table.rate(
        "`eval`, query pairs",
        "a second",
        ours.reported("/performance/throughput_qps")?,
        peer.reported("/performance/throughput_qps")?,
    );

    let embedded = Runs::of(11, || rig.embedded(&DEFAULT))?;
    table.cost(
        "`eval`, starting and stopping its own server",
        "ms",
        embedded.milliseconds(),
        Some(peer.milliseconds()),
    );
    let cold = Runs::of(5, || {
        std::fs::remove_dir_all(rig.home().join("embeddings"))?;
        rig.ours(&DEFAULT)
    })?;
    table.cost("`eval`, empty embedding cache", "ms", cold.milliseconds(), Some(peer.milliseconds()));

    let (peer, ours) = (Runs::of(3, || rig.peer(&with(&STRESS)))?, Runs::of(11, || rig.ours(&with(&STRESS)))?);
    table.cost(&format!("`eval {}`", STRESS.join(" ")), "ms", ours.milliseconds(), Some(peer.milliseconds()));

    for rows in ["10000", "100000"] {
        let large = Runs::of(1, || {
            rig.ours(&with(&["--seed-size", rows, "--repeats", "1", "--targets", "unprotected,rls,hardened"]))
        })?;
        table.cost(&format!("`eval`, {rows} rows in three targets"), "ms", large.milliseconds(), None);
        table.cost(&format!("`eval`, {rows} rows, peak memory"), "MiB", large.peak_mib(), None);
        table.cost(
            &format!("Sealed search less plain, {rows} rows"),
            "ms",
            large.reported("/performance/seal_verify_p50_ms")?,
            None,
        );
    }
    let all = Runs::of(3, || rig.embedded(&with(&["--scenarios", "all"])))?;
    table.cost("`eval --scenarios all`", "ms", all.milliseconds(), None);
    table.cost("Sealed search less plain, 36 rows", "ms", all.reported("/performance/seal_verify_p50_ms")?, None);
    table.cost("The seal's extra round trip", "ms", all.reported("/performance/seal_round_trip_p50_ms")?, None);
    Ok(())
}
