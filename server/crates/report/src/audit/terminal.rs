use arena_model::Outcome;
use arena_model::audit::{Finding, Report};

use super::{details, heading};
use crate::printable;
use crate::style::{BAD, WARNING, finish, new_table, outcome_style, paint, wrap};
use crate::text::lines;

/// Past this many objects, those that pass are only counted.
const MOST_LISTED: usize = 40;

pub fn render(report: &Report) -> String {
    let opening = format!("leak-arena audit: {} as {}. {}", report.source, report.role, report.identity.join(" "));
    let mut blocks = vec![wrap(&opening, "") + "\n" + &matrix(report)];
    let (failures, limits): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| finding.fails());
    blocks.extend(failures.into_iter().map(failure));
    let limit = |finding: &Finding| {
        wrap(
            &format!("{} {}. {}", if finding.accepted { "Accepted:" } else { "Limit:" }, heading(finding), finding.fix),
            "",
        )
    };
    blocks.push(limits.into_iter().map(limit).collect::<Vec<_>>().join("\n"));

    for check in report.live.iter().filter(|check| matches!(check.outcome, Outcome::Pass | Outcome::Fail)) {
        let mut block = paint(
            outcome_style(check.outcome),
            &wrap(&format!("Live {} of {}: {}", check.check, check.object, check.detail), ""),
        );
        block.extend(check.plan.iter().flat_map(|plan| lines(plan)).map(|line| format!("\n    {line}")));
        block.extend(check.remedy.iter().map(|remedy| format!("\n{}", wrap(&format!("Fix: {remedy}"), "  "))));
        blocks.push(block);
    }
    let skipped = report
        .coverage
        .unloaded
        .iter()
        .filter(|unloaded| !unloaded.could_hide_a_leak)
        .map(|unloaded| ("Skipped", unloaded.describe()));
    let gaps = report.gaps().into_iter().map(|gap| ("Not checked", gap)).chain(skipped);
    blocks.push(
        gaps.map(|(word, (subject, reason))| paint(WARNING, &wrap(&format!("{word}: {subject}: {reason}"), "")))
            .collect::<Vec<_>>()
            .join("\n"),
    );
    if let Some(fix) = &report.fix {
        blocks.push(
            ["With the migration applied to a copy:".into()]
                .into_iter()
                .chain(fix.lines().iter().map(|line| wrap(line, "  ")))
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    finish(blocks, &report.notes, report.outcome, &report.summary)
}

fn matrix(report: &Report) -> String {
    let (coverage, mut table) = (&report.coverage, new_table());
    table.set_header(
        ["Object", "Owner"].into_iter().map(String::from).chain(coverage.roles.iter().map(|role| printable(role))),
    );
    let is_listed = |object: &&arena_model::audit::ObjectResult| {
        coverage.objects.len() <= MOST_LISTED || object.outcome != Outcome::Pass
    };
    for object in coverage.objects.iter().filter(is_listed) {
        let owner =
            if object.ownership.is_empty() { format!("({})", object.kind) } else { printable(&object.ownership) };
        let access = object.access.iter().map(|access| paint(outcome_style(access.outcome), &access.label));
        table.add_row([printable(&object.object), owner].into_iter().chain(access));
    }
    let unlisted = coverage.objects.len() - table.row_count();
    let rest =
        if unlisted > 0 { format!(" {unlisted} more objects pass; --format json lists them.") } else { String::new() };
    format!("{table}\n{} probes of {} planted rows.{rest}", coverage.probes, coverage.rows_planted)
}

fn failure(finding: &Finding) -> String {
    let mut block = vec![paint(BAD.bold(), &wrap(&heading(finding), ""))];
    block.extend(details(finding).into_iter().map(|(name, text)| wrap(&format!("{name}: {text}"), "  ")));
    block.extend(finding.fix_sql.iter().flat_map(|sql| lines(sql)).map(|line| format!("    {line}")));
    block.push("  Proof:".into());
    block.extend(lines(&finding.proof_sql).map(|line| format!("    {line}")));
    block.join("\n")
}
