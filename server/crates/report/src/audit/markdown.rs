use std::fmt::Write;

use arena_model::audit::Report;

use super::{details, heading};
use crate::escape_markdown as escape;
use crate::text::{fenced, table_row};

pub fn render(report: &Report) -> String {
    let mut page = format!("# leak-arena audit: {}\n\n{}\n\n", report.outcome.label(), escape(&report.summary));
    page.extend(report.notes.iter().map(|note| format!("> **Note:** {}\n\n", escape(note))));
    writeln!(page, "{}\n", escape(&format!("{} as {}. {}", report.source, report.role, report.identity.join(" "))))
        .ok();
    let roles = &report.coverage.roles;
    page += &table_row(["Object", "Kind", "Owner"].into_iter().chain(roles.iter().map(String::as_str)));
    page += &format!("|{}\n", "---|".repeat(3 + roles.len()));
    for object in &report.coverage.objects {
        page += &table_row(
            [&object.object, &object.kind, &object.ownership]
                .into_iter()
                .chain(object.access.iter().map(|access| &access.label))
                .map(String::as_str),
        );
    }
    for finding in &report.findings {
        writeln!(page, "\n## {} ({})\n", escape(&heading(finding)), finding.outcome).ok();
        page.extend(details(finding).into_iter().map(|(name, text)| format!("- **{name}:** {}\n", escape(&text))));
        page.extend(finding.fix_sql.iter().map(|sql| code(sql)));
        page += &format!("\nProof:\n{}", code(&finding.proof_sql));
    }
    for check in &report.live {
        writeln!(
            page,
            "\n## Live {} of {} ({})\n\n{}",
            escape(&check.check),
            escape(&check.object),
            check.outcome,
            escape(&check.detail)
        )
        .ok();
        page.extend(
            check
                .plan
                .iter()
                .map(|plan| code(plan))
                .chain(check.remedy.iter().map(|remedy| format!("\n{}\n", escape(remedy)))),
        );
    }
    let skipped = report
        .coverage
        .unloaded
        .iter()
        .filter(|unloaded| !unloaded.could_hide_a_leak)
        .map(|unloaded| unloaded.describe());
    let pairs = |pairs: Vec<(String, String)>| {
        pairs.into_iter().map(|(subject, reason)| format!("{subject}: {reason}")).collect()
    };
    let fixed = report.fix.iter().flat_map(|fix| fix.lines()).collect();
    for (title, items) in [
        ("Not checked", pairs(report.gaps())),
        ("Skipped", pairs(skipped.collect())),
        ("With the migration applied", fixed),
    ] {
        let items: Vec<String> = items;
        page.extend(
            (!items.is_empty())
                .then(|| format!("\n## {title}\n\n"))
                .into_iter()
                .chain(items.iter().map(|item| format!("- {}\n", escape(item)))),
        );
    }
    page
}

fn code(sql: &str) -> String {
    fenced("sql", sql)
}
