//! An outline in a terminal.

use anstyle::Style;
use arena_model::outline::{Block, Cell, Outline, Table};

use crate::printable;
use crate::style::{WARNING, new_table, outcome_style, paint, wrap};
use crate::text::{bars, lines};

const MOST_ROWS: usize = 50;

pub fn render(outline: &Outline) -> String {
    let facts: Vec<_> = outline.facts.iter().map(|(name, fact)| format!("{name}: {fact}.")).collect();
    let mut parts = vec![wrap(&format!("leak-arena {}. {}", outline.title, facts.join(" ")), "")];
    for section in outline.sections.iter().filter(|section| !section.is_detail && !section.blocks.is_empty()) {
        let blocks = section.blocks.iter().filter_map(|own| block(own, MOST_ROWS));
        parts
            .push([paint(Style::new().bold(), section.title)].into_iter().chain(blocks).collect::<Vec<_>>().join("\n"));
    }
    parts.extend(outline.notes.iter().map(|note| paint(WARNING, &wrap(&format!("Note: {note}"), ""))));
    parts.push(verdict(outline));
    parts.join("\n\n") + "\n"
}

pub fn verdict(outline: &Outline) -> String {
    let word = outline.verdict.text.to_uppercase();
    wrap(&format!("{word}: {}", outline.summary), "").replacen(&word, &paint(style(&outline.verdict).bold(), &word), 1)
}

fn style(cell: &Cell) -> Style {
    cell.outcome.map_or(Style::new(), outcome_style)
}

/// Blocks that are no report, with every row.
pub fn listing(blocks: &[Block]) -> String {
    blocks.iter().filter_map(|own| block(own, usize::MAX)).map(|text| text + "\n").collect()
}

fn block(block: &Block, most_rows: usize) -> Option<String> {
    match block {
        Block::Text(text) => Some(wrap(text, "  ")),
        Block::Table(own) => Some(table(own, most_rows)),
        Block::Card(card) => {
            let title = paint(style(&card.badge), &wrap(&format!("{} ({})", card.title, card.badge.text), "  "));
            let facts = card.facts.iter().map(|(name, fact)| wrap(&format!("{name}: {fact}"), "    "));
            let code = lines(&card.code).map(|line| format!("      {line}").trim_end().to_owned());
            Some([title].into_iter().chain(facts).chain(code).collect::<Vec<_>>().join("\n"))
        }
        Block::Histogram(name, histogram) => Some(textwrap::indent(&bars(name, histogram), "  ")),
        _ => None,
    }
}

fn table(own: &Table, most_rows: usize) -> String {
    let mut table = new_table();
    table.set_header(own.columns.iter().map(|name| printable(name)));
    for row in own.rows.iter().take(most_rows) {
        table.add_row(row.iter().map(|cell| paint(style(cell), &printable(&cell.text))));
    }
    match own.omitted + own.rows.len() - table.row_count() {
        0 => table.to_string(),
        more => format!("{table}\n{more} more; see the JSON report."),
    }
}
