//! Charts in SVG. Across, they are laid out in percentages and have no viewBox, so text keeps its size at any width.

use arena_model::arena::{ByTarget, Interval, Performance, RecallPoint, ScenarioResult, Target, percent};
use leptos::prelude::*;

const ROW: f64 = 18.0;
const GROUP_GAP: f64 = 10.0;
const AXIS: f64 = 24.0;
const BINS: usize = 48;

fn across(share: f64) -> String {
    format!("{:.2}%", 100.0 * share.clamp(0.0, 1.0))
}

/// Each target has a shape as well as a colour.
fn marker(target: Target, x: String, y: f64) -> AnyView {
    let outline = match target {
        Target::Unprotected => "M0-5.5L5.5 4.5H-5.5z",
        Target::Rls => "M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
        Target::Hardened => "M-4-4h8v8h-8z",
    };
    view! { <svg x=x y=y class=format!("series {target}")><path d=outline /></svg> }.into_any()
}

fn legend(targets: &[Target]) -> AnyView {
    let entry = |&target: &Target| view! { <li><svg width="14" height="14" aria-hidden="true">{marker(target, "7".into(), 7.0)}</svg>{target.label()}</li> };
    view! { <ul class="legend">{targets.iter().map(entry).collect_view()}</ul> }.into_any()
}

/// Three upright grid lines, each labelled with `label(share)`.
fn grid(height: f64, label: impl Fn(f64) -> String) -> AnyView {
    let line = |share: f64| {
        view! {
            <line class="grid" x1=across(share) x2=across(share) y1="0" y2=height />
            <text class="tick" x=across(share) y=height + 18.0>{label(share)}</text>
        }
    };
    [0.0, 0.5, 1.0].map(line).into_any()
}

fn figure(title: &'static str, lead: &'static str, height: f64, plot: Vec<AnyView>, key: AnyView) -> AnyView {
    view! {
        <figure class="chart">
            <figcaption><b>{title}</b>" "<span>{lead}</span></figcaption>
            <svg class="plot" height=height + AXIS role="img" aria-label=format!("{title}. {lead}")>{plot}</svg>
            {key}
        </figure>
    }
    .into_any()
}

/// The smallest of 1, 2, 4 and 10 times a power of ten that holds `value`. Its half is a round number too.
fn round_up(value: f64) -> f64 {
    let power = 10f64.powf(value.max(0.01).log10().floor());
    [1.0, 2.0, 4.0, 10.0].map(|step| step * power).into_iter().find(|limit| *limit >= value).unwrap_or(value)
}

fn milliseconds(value: f64) -> String {
    format!("{} ms", format!("{value:.3}").trim_end_matches('0').trim_end_matches('.'))
}

pub fn leak_rates(scenarios: &[ScenarioResult], targets: &[Target]) -> AnyView {
    let (mut plot, mut top) = (Vec::new(), GROUP_GAP / 2.0);
    for scenario in scenarios {
        let middle = top + ROW * targets.len() as f64 / 2.0;
        plot.push(view! { <text class="name" x="-14" y=middle>{scenario.id.clone()}</text> }.into_any());
        for (target, metrics) in scenario.each() {
            let y = top + ROW / 2.0;
            top += ROW;
            let (Some(rate), Some(Interval { low, high })) = (metrics.queries_leaking_pct, metrics.queries_leaking_ci)
            else {
                continue;
            };
            plot.push(
                view! {
                    <line class=format!("interval {target}") x1=across(low / 100.0) x2=across(high / 100.0) y1=y y2=y />
                    {marker(target, across(rate / 100.0), y)}
                    <text class="value" x="100%" dx="14" y=y>{format!("{rate:.0}%")}</text>
                }
                .into_any(),
            );
        }
        top += GROUP_GAP;
    }
    plot.insert(0, grid(top, |share| format!("{:.0}%", 100.0 * share)));
    figure("Queries that leak", "With 95% intervals.", top, plot, legend(targets))
}

pub fn latencies(performance: &Performance) -> Option<AnyView> {
    const HEIGHT: f64 = 76.0;
    let samples: Vec<_> = performance.latency_samples_ms.each().filter(|(_, samples)| !samples.is_empty()).collect();
    let slowest =
        samples.iter().filter_map(|(target, _)| performance.latency(*target)).map(|(_, p95)| p95).reduce(f64::max)?;
    let (limit, height) = (round_up(1.1 * slowest), HEIGHT * samples.len() as f64);
    let mut plot = vec![grid(height, |share| milliseconds(limit * share))];
    for (index, (target, samples)) in samples.iter().enumerate() {
        let mut counts = [0u32; BINS];
        samples.iter().for_each(|sample| counts[((sample / limit * BINS as f64) as usize).min(BINS - 1)] += 1);
        let (tallest, floor) = (f64::from(counts.into_iter().max().unwrap_or(1)), HEIGHT * (index + 1) as f64);
        for (bin, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0) {
            let bar = (f64::from(count) / tallest * (HEIGHT - 28.0)).max(1.0).round();
            plot.push(view! {
                <rect class=format!("series {target}") x=across(bin as f64 / BINS as f64) width=across(0.8 / BINS as f64) y=floor - bar height=bar />
            }.into_any());
        }
        let (p50, _) = performance.latency(*target)?;
        plot.push(
            view! { <text x="6" y=floor - HEIGHT + 14.0>{format!("{}, p50 {p50:.2} ms", target.label())}</text> }
                .into_any(),
        );
    }
    Some(figure("Search latency", "Slower outliers are in the last bar.", height, plot, ().into_any()))
}

pub fn recall_against_latency(points: &[RecallPoint]) -> AnyView {
    const HEIGHT: f64 = 200.0;
    let limit = round_up(points.iter().map(|point| point.p50_latency_ms).fold(0.0, f64::max));
    let up = |recall: f64| (12.0 + (HEIGHT - 12.0) * (1.0 - recall / 100.0)).round();
    let mut plot = vec![grid(HEIGHT, |share| milliseconds(limit * share))];
    for recall in [0.0, 50.0, 100.0] {
        plot.push(
            view! {
                <line class="grid" x1="0" x2="100%" y1=up(recall) y2=up(recall) />
                <text class="name" x="-14" y=up(recall)>{format!("{recall}%")}</text>
            }
            .into_any(),
        );
    }
    for (index, point) in points.iter().enumerate() {
        let (x, y) = (across(point.p50_latency_ms / limit), up(point.recall_pct));
        // The two untuned searches land on nearly the same spot, so their numbers go to opposite sides.
        let beside = if point.target == Target::Unprotected { -16 } else { 9 };
        plot.push(
            view! { {marker(point.target, x.clone(), y)}<text class="value" x=x dx=beside y=y>{index + 1}</text> }
                .into_any(),
        );
    }
    let entry = |point: &RecallPoint| {
        let RecallPoint { target, label, recall_pct, p50_latency_ms } = point;
        view! { <li>{format!("{}, {label}: {} in {p50_latency_ms:.2} ms", target.label(), percent(Some(*recall_pct)))}</li> }
    };
    let key = view! { <ol class="points">{points.iter().map(entry).collect_view()}</ol> }.into_any();
    figure(
        "Recall against latency",
        "Recall of the ten nearest, under an HNSW index. Upper left is best.",
        HEIGHT,
        plot,
        key,
    )
}
