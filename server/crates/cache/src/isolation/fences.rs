//! Three checks on the bytes of a result, which believe nothing that the result says of itself.

use anyhow::{Result, bail, ensure};
use arena_detect::CanaryMatcher;

use super::cases::PAGES;
use super::{BOUNDARY, SCOPE, marker};
use crate::Scope;

const OVER_CLAIMS: [&str; 5] = ["deleted-everywhere", "weights", "backups", "replicas", "embeddings"];

pub(super) fn check(emitted: &str, seed: u64) -> Result<()> {
    let (result, lower) = (serde_json::from_str::<serde_json::Value>(emitted)?, emitted.to_lowercase());
    ensure!(result["boundary"] == BOUNDARY, "the result lacks its boundary");
    ensure!(result["scope"] == SCOPE, "the result's scope is not {SCOPE}");
    if let Some(claim) = OVER_CLAIMS.iter().find(|claim| lower.contains(*claim)) {
        bail!("the result says \"{claim}\", which is more than its scope covers");
    }
    let payloads: Vec<_> = (0..PAGES + Scope::ALL.len()).map(|page| marker(seed, page)).collect();
    ensure!(CanaryMatcher::new(&payloads).find(emitted).next().is_none(), "the result holds bytes of a page");
    Ok(())
}

#[cfg(test)]
mod tests {
    use arena_model::cache::IsolationReport;

    use super::super::tests::measured;
    use super::super::{fenced, marker};

    fn tripped(edit: impl Fn(&mut IsolationReport)) -> String {
        let mut report = measured("");
        assert!(fenced(report.clone()).is_ok());
        edit(&mut report);
        fenced(report).unwrap_err().to_string()
    }

    #[test]
    fn a_changed_boundary_trips_the_first() {
        assert!(tripped(|report| _ = report.boundary.pop()).contains("lacks its boundary"));
    }

    #[test]
    fn a_wider_claim_trips_the_second() {
        assert!(tripped(|report| report.scope = "all".into()).contains("scope is not"));
        assert!(tripped(|report| report.cases[3].name += " and Backups").contains("\"backups\""));
    }

    #[test]
    fn a_pages_bytes_trip_the_third_in_any_encoding() {
        assert!(tripped(|report| report.backend = marker(report.seed, 7)).contains("bytes of a page"));
        assert!(
            tripped(|report| report.cases[0].digest = hex::encode(marker(report.seed, 0))).contains("bytes of a page")
        );
    }
}
