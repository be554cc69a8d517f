//! An outline as HTML.

use arena_model::Outcome;
use arena_model::cache::Histogram;
use arena_outline::{Block, Card, Cell, Outline, Section, Table};
use leptos::prelude::*;

use crate::ui::{self, Tone, badge, code, facts, notice};

pub fn view(outline: &Outline, has_links: bool) -> AnyView {
    let sections = outline.sections.iter().map(|own| section(own, has_links)).collect_view();
    view! { <div class="report">{opening(outline)}{sections}</div> }.into_any()
}

/// The verdict, the notes and the facts.
pub(super) fn opening(outline: &Outline) -> AnyView {
    let (tone, summary) = (tone(&outline.verdict), format!("{} {}", outline.headline, outline.conclusion));
    view! {
        <section class=format!("headline {}", tone.class()) aria-label="Verdict" data-outcome=outline.outcome.as_str()>
            <strong>{tone.icon()}{outline.verdict.text.clone()}</strong>
            <p>{summary.trim().to_owned()}</p>
        </section>
        {outline.notes.iter().map(|note| notice(Tone::Warning, note)).collect_view()}
        {facts("strip", outline.about.iter().chain(&outline.facts).cloned())}
    }
    .into_any()
}

pub(super) fn section(section: &Section, has_links: bool) -> Option<AnyView> {
    let blocks: Vec<_> = section.blocks.iter().map(|own| block(section.title, own, has_links)).collect();
    (!blocks.is_empty()).then(|| view! { <h2>{section.title}</h2>{blocks} }.into_any())
}

fn tone(cell: &Cell) -> Tone {
    cell.outcome.unwrap_or(Outcome::NotTested).into()
}

fn block(title: &str, block: &Block, has_links: bool) -> AnyView {
    match block {
        Block::Text(text) => view! { <p>{text.clone()}</p> }.into_any(),
        Block::Points(points) => {
            let items = points.iter().map(|point| view! { <li>{point.clone()}</li> }).collect_view();
            view! { <ul class="points">{items}</ul> }.into_any()
        }
        Block::Code(own) => code(own),
        Block::Table(own) => table(title, own, has_links),
        Block::Card(own) => card(own),
        Block::Histogram(name, own) => histogram(name, own),
        Block::Flow(flow) => super::trace::flow(flow),
        Block::Timeline(moments) => super::trace::timeline(moments),
    }
}

fn table(title: &str, table: &Table, has_links: bool) -> AnyView {
    let rows = table
        .rows
        .iter()
        .map(|row| view! { <tr>{row.iter().map(|own| cell(own, has_links)).collect_view()}</tr> }.into_any());
    let more = (table.omitted > 0)
        .then(|| view! { <p class="meta">{format!("{} more; see the JSON report.", table.omitted)}</p> });
    view! { {ui::table(title, table.columns.clone(), rows.collect())}{more} }.into_any()
}

fn cell(cell: &Cell, has_links: bool) -> AnyView {
    let text = cell.text.clone();
    let aside = (!cell.aside.is_empty()).then(|| view! { <p class="meta">{cell.aside.clone()}</p> });
    match cell {
        Cell { link: Some(link), .. } if has_links => {
            view! { <td class="figure"><a href=link.clone()>{text}</a></td> }.into_any()
        }
        Cell { outcome: Some(_), .. } => view! { <td>{badge(tone(cell), &text)}{aside}</td> }.into_any(),
        Cell { share: Some(share), .. } => {
            view! { <td class="figure"><progress class="share" value=*share aria-hidden="true"></progress>{text}</td> }
                .into_any()
        }
        Cell { is_code: true, .. } => {
            view! { <td class:wide={cell.text.len() > 40}><code>{text}</code></td> }.into_any()
        }
        _ => view! { <td class="lines">{text}{aside}</td> }.into_any(),
    }
}

fn card(card: &Card) -> AnyView {
    let tone = tone(&card.badge);
    let proof = (!card.proof.is_empty()).then(|| {
        let name = if card.language == "sql" { "Proof, for psql" } else { "Proof" };
        view! { <details open=tone == Tone::Bad><summary>{name}</summary>{code(&card.proof)}</details> }
    });
    view! {
        <div class=format!("pane finding {}", tone.class())>
            <div class="verdict"><h3>{card.title.clone()}</h3>{badge(tone, &card.badge.text)}</div>
            <div>{facts("pairs", card.facts.clone())}{(!card.code.is_empty()).then(|| code(&card.code))}</div>
            {proof}
        </div>
    }
    .into_any()
}

/// The two arms, one above the other on one scale.
fn histogram(name: &str, histogram: &Histogram) -> AnyView {
    let arm = |(arm, shares): (&'static str, Vec<f64>)| {
        let bars: String =
            shares.iter().enumerate().map(|(bin, share)| format!("M{bin} 1h.9v-{share:.3}h-.9z")).collect();
        view! {
            <span>{arm}</span>
            <svg class=arm.to_lowercase() viewBox=format!("0 0 {} 1", shares.len()) preserveAspectRatio="none" role="img"
                aria-label=format!("{name}: the times of {} requests", arm.to_lowercase())><path d=bars /></svg>
        }
    };
    view! {
        <figure class="chart histogram">
            <figcaption>{name.to_owned()}</figcaption>
            {Block::arms(histogram).map(arm)}
            <p><span>{format!("{:.1} ms", histogram.from_ms)}</span><span>{format!("{:.1} ms", histogram.to_ms)}</span></p>
        </figure>
    }
    .into_any()
}
