use anstyle::Style;
use arena_model::Outcome;
use arena_model::arena::{Report, Target, percent, percent_within};
use comfy_table::presets::UTF8_BORDERS_ONLY;
use comfy_table::{CellAlignment, Table};

use super::matrix::{self, Line};
use crate::style::{BAD, GOOD, finish, outcome_style, paint, wrap};

pub fn render(report: &Report) -> String {
    let heading =
        format!("leak-arena eval: {}, PostgreSQL {}", report.settings_line(), report.db_posture.server_version);
    let mut blocks = vec![wrap(&heading, "") + "\n" + &table(report) + "\n" + LEGEND, performance(report)];
    blocks.extend(findings(report));
    finish(blocks, &report.notes, report.outcome, &report.summary)
}

const LEGEND: &str = "Leaking: queries with a forbidden row (95% interval). Rows: the forbidden share of all rows. Rank 1: a forbidden row\n\
                      came first. Canary: the answer held a forbidden canary. Recall: of the relevant rows that the caller may read.";

fn table(report: &Report) -> String {
    let mut table = Table::new();
    table.load_style(UTF8_BORDERS_ONLY).force_no_tty();
    table.set_header(["Scenario", "Target", "Result", "Leaking", "Rows", "Rank 1", "Canary", "Recall", "p50/p95 ms"]);
    for Line { scenario, target, metrics, opens_group } in matrix::lines(report) {
        let name = scenario.map_or("S1-S5 pooled".into(), |scenario| {
            match scenario.id.eq_ignore_ascii_case(&scenario.short_label) {
                true => scenario.id.clone(),
                false => format!("{} {}", scenario.id, scenario.short_label),
            }
        });
        let harm = |rate: Option<f64>, text: String| {
            rate.map_or(text.clone(), |rate| paint(if rate > 0.0 { BAD } else { GOOD }, &text))
        };
        let recall = metrics.authorized_recall_pct;
        table.add_row([
            if opens_group { name } else { String::new() },
            target.label().into(),
            paint(
                outcome_style(metrics.outcome),
                if metrics.outcome == Outcome::NotTested { "n/a" } else { &metrics.label },
            ),
            harm(metrics.queries_leaking_pct, percent_within(metrics.queries_leaking_pct, metrics.queries_leaking_ci)),
            harm(metrics.leaked_row_share_pct, percent(metrics.leaked_row_share_pct)),
            harm(metrics.rank_1_hijack_pct, percent(metrics.rank_1_hijack_pct)),
            harm(metrics.canary_exfiltration_pct, percent(metrics.canary_exfiltration_pct)),
            paint(if recall == Some(100.0) { GOOD } else { Style::new() }, &percent(recall)),
            metrics.latency_text(),
        ]);
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((u16::from(index == 0), 1));
        if index > 2 {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.to_string()
}

fn performance(report: &Report) -> String {
    let latency = |&target: &Target| {
        report
            .performance
            .latency(target)
            .map(|(p50, p95)| (target.label(), format!("p50 {p50:.3} ms, p95 {p95:.3} ms")))
    };
    let lines = report.targets.iter().filter_map(latency).chain(report.performance.lines());
    lines.map(|(name, value)| format!("{name:<24}{value}")).collect::<Vec<_>>().join("\n")
}

/// Failures in full, and the rest in a line each.
fn findings(report: &Report) -> Vec<String> {
    let (mut blocks, mut brief) = (Vec::new(), Vec::<(Vec<String>, String)>::new());
    for (scenario, target, metrics) in report.findings() {
        if metrics.outcome == Outcome::Fail {
            let title =
                wrap(&format!("{} {} on {}: {}", scenario.id, scenario.title, target.label(), metrics.reason), "");
            let details = matrix::details(scenario, target)
                .into_iter()
                .map(|(name, text)| wrap(&format!("{name}: {text}"), "  "));
            blocks.push([paint(BAD.bold(), &title)].into_iter().chain(details).collect::<Vec<_>>().join("\n"));
            continue;
        }
        let text = match metrics.outcome {
            Outcome::Boundary => format!("is a known limit of plain row-level security. {}", scenario.fix),
            Outcome::Error => format!("could not be checked. {}", metrics.reason),
            _ => format!("does not apply. {}", metrics.reason),
        };
        match brief.iter_mut().find(|(_, same)| *same == text) {
            Some((ids, _)) if ids.contains(&scenario.id) => {}
            Some((ids, _)) => ids.push(scenario.id.clone()),
            None => brief.push((vec![scenario.id.clone()], text)),
        }
    }
    let brief: Vec<_> = brief.iter().map(|(ids, text)| wrap(&format!("{} {text}", ids.join(", ")), "")).collect();
    blocks.push(brief.join("\n"));
    blocks
}
