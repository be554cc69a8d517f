//! The default format. It always has colour codes; the caller strips them where they are not wanted.

use anstyle::{AnsiColor, Style};
use arena_model::arena::{Report, Target, percent, percent_within};
use arena_model::{Outcome, ReportOutcome};
use comfy_table::presets::UTF8_BORDERS_ONLY;
use comfy_table::{CellAlignment, Table};

use crate::matrix::{self, Line};
use crate::printable;

const WIDTH: usize = 120;
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default();

pub fn render(report: &Report) -> String {
    let heading =
        format!("leak-arena eval: {}, PostgreSQL {}", report.settings_line(), report.db_posture.server_version);
    let mut blocks = vec![wrap(&heading, "") + "\n" + &table(report) + "\n" + LEGEND, performance(report)];
    blocks.extend(findings(report));
    blocks.extend(report.notes.iter().map(|note| paint(WARNING, &wrap(&format!("Note: {note}"), ""))));
    let style = match report.outcome {
        ReportOutcome::Pass => GOOD,
        ReportOutcome::Incomplete => WARNING,
        ReportOutcome::Fail => BAD,
    };
    let word = report.outcome.as_str().to_uppercase();
    blocks.push(wrap(&format!("{word}: {}", report.summary), "").replacen(&word, &paint(style.bold(), &word), 1));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

const LEGEND: &str = "Leaking: queries with a forbidden row (95% interval). Rows: the forbidden share of all rows. Rank 1: a forbidden row\n\
                      came first. Canary: the answer held a forbidden canary. Recall: of the relevant rows that the caller may read.";

fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

fn wrap(text: &str, indent: &str) -> String {
    textwrap::fill(
        &printable(text),
        textwrap::Options::new(WIDTH)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(indent)
            .subsequent_indent(indent),
    )
}

fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Pass => GOOD,
        Outcome::Fail => BAD,
        Outcome::Boundary | Outcome::Error => WARNING,
        Outcome::NotTested => Style::new(),
    }
}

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
