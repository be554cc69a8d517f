//! Scans source code for credentials and personal data, and for the calls that hand them on.

mod calls;
mod file;
mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Result, ensure};
use arena_detect::{Followed, Follower, Profile, masked};
use arena_model::scan::{ScanReport, ScanSummary};
use arena_model::trace::{Band, level_profile};
use arena_model::{BadInput, count};
use arena_trace::Settings;
use arena_trace::tiers::Consultation;

pub use source::{Login, Source};

const POINTS_A_LEVEL: u64 = 4;

/// What fails a scan, beside a credential.
#[derive(Default)]
pub struct Gate {
    pub fail_under: Option<f64>,
    pub baseline: BTreeSet<String>,
}

pub struct Scan {
    pub report: ScanReport,
    /// A line for each finding. A report does not have these, since a digest gives a short value away.
    pub baseline: BTreeSet<String>,
}

pub fn scan(source: &Source, settings: &Settings, gate: &Gate) -> Result<Scan> {
    let canaries = Follower::new(settings.canaries.iter().map(|canary| Followed::canary(canary)).collect());
    let scanner = file::Scanner {
        settings,
        consultation: Consultation::new(settings),
        canaries: Some(&canaries).filter(|own| !own.values.is_empty()),
        every_rule: Default::default(),
    };
    let shown = |name: &str| {
        let hits = scanner.every_rule.find_as(name, scanner.canaries, Profile::Code).hits;
        masked(
            name,
            0..name.len(),
            hits.into_iter().filter(|hit| hit.rule.kind.name != "high_entropy_string").map(|hit| hit.range),
        )
    };
    let (files, mut skipped) = source.read(&|name, text| scanner.scan(name, text))?;
    ensure!(
        !files.is_empty(),
        BadInput::new(
            shown(&source.name()),
            skipped.first().map_or("has no file to scan".into(), |own| format!(
                "has no file to scan: {} {}",
                shown(&own.path),
                own.reason
            ))
        )
    );

    let (files_scanned, mut findings, mut baseline, mut ignored, mut accepted) =
        (files.len(), Vec::new(), BTreeSet::new(), 0, 0);
    for file in files {
        ignored += file.ignored;
        skipped.extend(file.gap);
        let name = file.findings.first().map(|(finding, _)| shown(&finding.file)).unwrap_or_default();
        for (mut finding, digest) in file.findings {
            finding.file.clone_from(&name);
            let line = format!("{} {} {digest}", finding.rule, name.replace(char::is_control, " "));
            if gate.baseline.contains(&line) {
                accepted += 1
            } else {
                findings.push(finding)
            }
            baseline.insert(line);
        }
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    skipped.sort_by_key(|own| !own.is_fault);
    skipped.iter_mut().for_each(|own| own.path = shown(&own.path));

    let tally = |name_of: fn(&arena_model::scan::ScanFinding) -> &String| {
        let mut counts = BTreeMap::new();
        findings.iter().for_each(|finding| *counts.entry(name_of(finding).clone()).or_default() += 1);
        counts
    };
    let score = 100u64
        .saturating_sub(POINTS_A_LEVEL * findings.iter().map(|finding| u64::from(finding.level)).sum::<u64>())
        as u8;
    let credentials = findings.iter().filter(|finding| finding.credential).count();
    let blocked_by: Vec<String> = [
        (credentials > 0 && settings.config.scoring.block_on_critical).then(|| count(credentials, "credential")),
        gate.fail_under.filter(|least| f64::from(score) < *least).map(|least| format!("the score is under {least}")),
    ]
    .into_iter()
    .flatten()
    .collect();
    let (mut detection, mut warnings) = scanner.consultation.detection();
    detection.tiers.extend(["deobfuscation", "entropy", "correlation"].map(String::from));
    let faults = skipped.iter().filter(|own| own.is_fault).count();
    warnings.extend((faults > 0).then(|| format!("{} could not be read whole.", count(faults, "file"))));
    detection.degraded |= faults > 0;
    let verdict = Band::of(score, findings.is_empty() && !detection.degraded);
    let summary = ScanSummary {
        total_findings: findings.len(),
        files_scanned,
        files_skipped: skipped.len(),
        ignored,
        accepted,
        by_rule: tally(|finding| &finding.rule),
        by_tier: tally(|finding| &finding.tier),
        level_profile: level_profile(
            [1, 2, 3, 4].map(|level| findings.iter().filter(|finding| finding.level == level).count() as u64),
        ),
        score,
        verdict,
    };
    findings.truncate(settings.most_listed);
    let report = ScanReport {
        masked: settings.config.privacy.redact_values,
        scan: "agentleak-code".into(),
        version: 2,
        arena_version: arena_model::VERSION.into(),
        source_type: source.kind().into(),
        source_ref: shown(&source.name()),
        generated_at: SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs_f64(),
        detection,
        score,
        verdict,
        blocked: !blocked_by.is_empty(),
        blocked_by,
        warnings,
        summary,
        findings,
        skipped,
    };
    Ok(Scan { report, baseline })
}
