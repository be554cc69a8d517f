//! An outline as Markdown.

use arena_model::outline::{Block, Outline};

use crate::escape_markdown as escape;
use crate::text::{bars, fenced, table_row};

pub fn render(outline: &Outline) -> String {
    let mut page = format!(
        "# leak-arena {}: {}\n\n{}\n\n",
        escape(&outline.title),
        outline.verdict.text,
        escape(&outline.summary)
    );
    page.extend(outline.notes.iter().map(|note| format!("> **Note:** {}\n\n", escape(note))));
    page += &facts(&outline.facts);
    for section in &outline.sections {
        let blocks: Vec<_> = section.blocks.iter().filter_map(block).collect();
        page.extend((!blocks.is_empty()).then(|| format!("\n## {}\n\n{}", section.title, blocks.join("\n"))));
    }
    page
}

fn facts(facts: &[(&str, String)]) -> String {
    facts.iter().map(|(name, fact)| format!("- **{name}:** {}\n", escape(fact))).collect()
}

fn block(block: &Block) -> Option<String> {
    match block {
        Block::Text(text) => Some(escape(text) + "\n"),
        Block::Table(table) => {
            let head = table_row(table.columns.iter().map(String::as_str))
                + &format!("|{}\n", "---|".repeat(table.columns.len()));
            let rows = table.rows.iter().map(|row| table_row(row.iter().map(|cell| cell.text.as_str())));
            let more = (table.omitted > 0).then(|| format!("\n{} more; see the JSON report.\n", table.omitted));
            Some([head].into_iter().chain(rows).chain(more).collect())
        }
        Block::Card(card) => {
            let code = if card.code.is_empty() { String::new() } else { fenced("", &card.code) };
            Some(format!("### {} ({})\n\n{}{code}", escape(&card.title), escape(&card.badge.text), facts(&card.facts)))
        }
        Block::Histogram(name, histogram) => Some(fenced("", &bars(name, histogram))),
        _ => None,
    }
}
