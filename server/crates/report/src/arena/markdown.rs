use std::fmt::Write;

use arena_model::Outcome;
use arena_model::arena::{Report, percent_within};

use super::matrix::{self, Line};
use crate::escape_markdown as escape;

pub fn render(report: &Report) -> String {
    let mut page = format!("# leak-arena eval: {}\n\n{}\n\n", report.outcome.label(), escape(&report.summary));
    writeln!(
        page,
        "Settings: {}, PostgreSQL {}.\n",
        escape(&report.settings_line()),
        escape(&report.db_posture.server_version)
    )
    .ok();
    page += &table(report);
    page += "\nBrackets hold 95% intervals.\n\n";
    for (name, value) in report.performance.lines() {
        writeln!(page, "- {name}: {value}").ok();
    }
    for (scenario, target, metrics) in report.findings() {
        let title = format!("{} on {}: {} ({})", scenario.id, target.label(), metrics.label, metrics.outcome);
        writeln!(page, "\n## {}\n\n{}", escape(&title), escape(&metrics.reason)).ok();
        if matches!(metrics.outcome, Outcome::Fail | Outcome::Boundary) {
            page.push('\n');
            for (name, text) in matrix::details(scenario, target) {
                writeln!(page, "- **{name}:** {}", escape(&text)).ok();
            }
        }
    }
    page
}

/// The result table, under any notes: wherever it is pasted, a fallback goes with it.
pub fn table(report: &Report) -> String {
    let mut table: String = report.notes.iter().map(|note| format!("> **Note:** {}\n\n", escape(note))).collect();
    table += "| Scenario | Target | Result | Queries leaking | Leaked row share | Rank-1 hijack | Canary in answer | \
              Same-tier poison | Recall | p50/p95 ms |\n|---|---|---|--:|--:|--:|--:|--:|--:|--:|\n";
    for Line { scenario, target, metrics, .. } in matrix::lines(report) {
        let name = scenario.map_or("**Aggregate (S1-S5)**".into(), |scenario| {
            format!("{}: {}", escape(&scenario.id), escape(&scenario.title))
        });
        let recall = percent_within(metrics.authorized_recall_pct, metrics.authorized_recall_ci);
        let cells = [
            name,
            target.label().into(),
            escape(&metrics.label),
            percent_within(metrics.queries_leaking_pct, metrics.queries_leaking_ci),
            percent_within(metrics.leaked_row_share_pct, metrics.leaked_row_share_ci),
            percent_within(metrics.rank_1_hijack_pct, metrics.rank_1_hijack_ci),
            percent_within(metrics.canary_exfiltration_pct, metrics.canary_exfiltration_ci),
            percent_within(metrics.same_tier_poison_pct, metrics.same_tier_poison_ci),
            format!("{recall}, n={}", metrics.recall_eligible_queries),
            metrics.latency_text(),
        ];
        writeln!(table, "| {} |", cells.join(" | ")).ok();
    }
    table
}
