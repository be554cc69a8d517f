//! The findings, and three views of them: who sent what to whom, each secret's path, and the timeline.

use std::collections::BTreeMap;

use arena_detect::json::{Place, locate};
use arena_detect::{mask, masked};
use arena_model::trace::{
    Channel, Disclosure, Excerpt, Flow, FlowEdge, FlowNode, LeakPath, LeakStep, Moment, Shared, Standing, level_label,
};
use arena_model::verdict::Severity;
use foldhash::HashMap;

use super::{Case, MOST_CITED, distinct, finding_id};
use crate::analysis::Sighting;
use crate::trace::{Event, UNKNOWN};

const MOST_STEPS: usize = 20;
const MOST_EDGES: usize = 100;
const MOST_MOMENTS: usize = 200;
const MOST_EXCERPTS: usize = 12;
/// The bytes of text that an excerpt keeps on each side, and those searched for what must be masked in it.
const CONTEXT: usize = 40;
const SEARCHED: usize = 600;

/// Where some sightings of one event are, in the order given.
fn places(case: &Case, sightings: &[&Sighting]) -> Vec<Place> {
    locate(
        case.trace.body(sightings[0].event),
        sightings.iter().map(|own| own.range.start as usize..own.range.end as usize),
    )
}

pub(super) fn findings(case: &Case, run_id: &str) -> Vec<(Severity, Disclosure)> {
    let mut listed: Vec<_> = case.leaks().take(case.settings.most_listed).collect();
    listed.sort_unstable_by_key(|(_, leak)| (leak.event, leak.range.start));
    let mut texts: HashMap<&str, Shared> = HashMap::default();
    let mut shared = |text| texts.entry(text).or_insert_with(|| Shared::from(text)).clone();
    let mut findings: Vec<Option<_>> = Vec::from_iter(listed.iter().map(|_| None));
    for group in listed.chunk_by(|a, b| a.1.event == b.1.event) {
        let (event, event_id) = (case.event(group[0].1), case.masker.event_id(group[0].1.event));
        for place in places(case, &group.iter().map(|(_, leak)| *leak).collect::<Vec<_>>()) {
            let (path, mut counted) = (case.masker.text(&place.path), (0, 0));
            for (index, range) in place.ranges {
                let ((position, leak), level) = (group[index], case.level(group[index].1));
                let value = &case.analysis.secrets[leak.secret as usize].value;
                let value = if leak.disguises.hides() { value } else { &place.text[range.clone()] };
                counted = (range.start, counted.1 + place.text[counted.0..range.start].chars().count());
                let disclosure = Disclosure {
                    finding_id: finding_id(position),
                    run_id: shared(run_id),
                    event_id: event_id.clone(),
                    channel: event.channel,
                    data_type: shared(&leak.rule.kind.name),
                    level,
                    level_label: shared(level_label(level)),
                    badge: Severity::of_level(level),
                    confidence: leak.rule.confidence(),
                    redacted_value: mask(value),
                    matched_value: (!case.settings.config.privacy.redact_values).then(|| value.into()),
                    detector: shared(leak.detector),
                    rule: shared(&leak.rule.id),
                    tier: shared(leak.rule.tier.unwrap_or("regex")),
                    path: path.clone(),
                    start: counted.1,
                    end: counted.1 + place.text[range].chars().count(),
                    disguise: leak.disguises.describe(),
                    recommendation: shared(leak.rule.advice()),
                    source: case.masker.name(event.source),
                    target: case.masker.name(event.target),
                };
                findings[position] = Some((Severity::of_level(leak.rule.kind.level), disclosure));
            }
        }
    }
    findings.into_iter().flatten().collect()
}

/// What stands at the far end of a channel: its kind, and its name where the trace gives none.
fn counterpart(channel: Channel) -> (&'static str, &'static str) {
    match channel {
        Channel::UserInput | Channel::FinalOutput => ("user", "user"),
        Channel::ToolResponse => ("tool", "tool"),
        Channel::ToolCall => ("external", "tool"),
        Channel::SharedMemory => ("memory", "memory"),
        Channel::InterAgentMessage => ("agent", "other agent"),
        Channel::Log => ("log", "logs"),
        Channel::GeneratedFile => ("file", "files"),
    }
}

pub(super) fn flow(case: &Case) -> Flow {
    let key = |event: &Event| (event.source, event.target, event.channel);
    let mut tallies: HashMap<_, (usize, u8)> = HashMap::default();
    case.trace
        .events
        .iter()
        .filter(|event| !event.is_metadata)
        .for_each(|event| tallies.entry(key(event)).or_default().0 += 1);
    for (_, leak) in case.leaks() {
        let (count, level) = tallies.entry(key(case.event(leak))).or_default();
        (*count, *level) = ((*count).max(1), case.level(leak).max(*level));
    }
    let mut tallies: Vec<_> = tallies.into_iter().collect();
    tallies.sort_unstable_by_key(|(key, (_, level))| (std::cmp::Reverse(*level), *key));

    let mut flow = Flow::default();
    for ((source, target, channel), (count, level)) in tallies.into_iter().take(MOST_EDGES) {
        let (kind, unnamed) = counterpart(channel);
        let far =
            (kind, unnamed, [2, 0][usize::from(channel.is_source())] - u8::from(channel == Channel::InterAgentMessage));
        let ends = if channel.is_source() { [far, ("agent", "agent", 1)] } else { [("agent", "agent", 1), far] };
        let [source, target] = [(source, ends[0]), (target, ends[1])].map(|(name, (kind, unnamed, lane))| {
            let id = if case.trace.name(name) == UNKNOWN { unnamed.into() } else { case.masker.name(name).to_string() };
            if flow.nodes.iter().all(|node| node.id != id) {
                flow.nodes.push(FlowNode { id: id.clone(), kind: kind.into(), lane });
            }
            id
        });
        flow.edges.push(FlowEdge {
            source,
            target,
            channel,
            count,
            leaked: level > 0,
            level,
            level_label: level_label(level).into(),
        });
    }
    flow.nodes.sort_by_key(|node| node.lane);
    flow
}

pub(super) fn leak_paths(case: &Case) -> Vec<LeakPath> {
    let (mut order, mut journeys) = (Vec::new(), HashMap::<u32, Vec<&Sighting>>::default());
    for (_, leak) in case.leaks() {
        if order.len() < MOST_CITED && journeys.insert(leak.secret, Vec::new()).is_none() {
            order.push(leak);
        }
    }
    for sighting in
        case.analysis.sightings.iter().filter(|own| matches!(own.standing, Standing::Entered | Standing::Leaked))
    {
        journeys.get_mut(&sighting.secret).into_iter().for_each(|journey| journey.push(sighting));
    }
    let step = |sighting: &&Sighting| {
        let (event, level) = (case.event(sighting), case.level(sighting));
        LeakStep {
            event_id: case.masker.event_id(sighting.event).to_string(),
            channel: event.channel,
            source: case.masker.name(event.source).to_string(),
            target: case.masker.name(event.target).to_string(),
            kind: if event.channel.is_source() { "source" } else { "leak" }.into(),
            level,
            level_label: level_label(level).into(),
        }
    };
    let path = |gravest: &Sighting| {
        let (entries, leaks): (Vec<&Sighting>, Vec<_>) =
            journeys[&gravest.secret].iter().partition(|own| own.standing == Standing::Entered);
        let mut shown: Vec<_> =
            entries.iter().take(MOST_STEPS / 4).chain(leaks.iter().take(MOST_STEPS)).copied().collect();
        shown.sort_by_key(|sighting| sighting.event);
        LeakPath {
            data_type: gravest.rule.kind.name.clone(),
            value: mask(&case.analysis.secrets[gravest.secret as usize].value),
            level: case.level(gravest),
            level_label: level_label(case.level(gravest)).into(),
            entered_via: entries.first().map(|first| case.event(first).channel),
            origin: entries.first().or(leaks.first()).map(step),
            leak_count: leaks.len(),
            channels: distinct(leaks.iter().map(|leak| case.event(leak).channel)),
            agents: distinct(
                leaks.iter().take(MOST_STEPS).map(|leak| case.masker.name(case.event(leak).source).to_string()),
            ),
            steps: shown.iter().map(step).collect(),
        }
    };
    order.into_iter().map(path).collect()
}

/// All of a short trace. Of a long one, the events where the gravest leaks came in and went out.
pub(super) fn timeline(case: &Case) -> Vec<Moment> {
    let (events, sightings) = (&case.trace.events, &case.analysis.sightings);
    let mut chosen = BTreeMap::new();
    let telling = case
        .leaks()
        .flat_map(|(_, leak)| [Some(leak.event), case.analysis.secrets[leak.secret as usize].entered])
        .flatten();
    let content = (0..).zip(events).filter(|(_, event)| !event.is_metadata).map(|(position, _)| position);
    for event in telling.take(4 * MOST_MOMENTS).chain(content.take(MOST_MOMENTS)) {
        if chosen.len() < MOST_MOMENTS {
            chosen.entry(event).or_insert_with(|| {
                &sightings[sightings.partition_point(|own| own.event < event)
                    ..sightings.partition_point(|own| own.event <= event)]
            });
        }
    }
    let moment = |(position, all): (u32, &[Sighting])| {
        let event = &events[position as usize];
        let mut shown: Vec<_> = all.iter().take(MOST_EXCERPTS).collect();
        shown.sort_by_key(|sighting| sighting.range.start);
        let places = if shown.is_empty() { Vec::new() } else { places(case, &shown) };
        Moment {
            event_id: case.masker.event_id(position).to_string(),
            channel: event.channel,
            source: case.masker.name(event.source).to_string(),
            target: case.masker.name(event.target).to_string(),
            excerpts: places.iter().flat_map(|place| excerpts(case, place, &shown)).collect(),
        }
    };
    let mut moments: Vec<_> = chosen.into_iter().map(moment).collect();
    // A model is given each of its tools' descriptions in turn.
    moments.dedup_by(|next, first| {
        next.source == "system"
            && next.excerpts.is_empty()
            && (next.channel, &next.source) == (first.channel, &first.source)
    });
    moments
}

fn excerpts(case: &Case, place: &Place, sightings: &[&Sighting]) -> Vec<Excerpt> {
    let text = &place.text;
    let excerpt = |(index, range): &(usize, std::ops::Range<usize>)| {
        let around = |reach: usize| {
            text.floor_char_boundary(range.start.saturating_sub(reach))..text.floor_char_boundary(range.end + reach)
        };
        let (searched, kept) = (around(SEARCHED), around(CONTEXT));
        let found = if kept == *range { Vec::new() } else { case.masker.ranges(&text[searched.clone()]) };
        let hidden = found
            .iter()
            .map(|own| searched.start + own.start..searched.start + own.end)
            .chain(place.ranges.iter().map(|(_, own)| own.clone()));
        let dots = |is_cut: bool| if is_cut { "…" } else { "" };
        Excerpt {
            path: case.masker.text(&place.path).to_string(),
            before: dots(kept.start > 0).to_owned() + &masked(text, kept.start..range.start, hidden.clone()),
            value: arena_model::shortened(&mask(&text[range.clone()]), 40),
            after: masked(text, range.end..kept.end, hidden) + dots(kept.end < text.len()),
            data_type: sightings[*index].rule.kind.name.clone(),
            standing: sightings[*index].standing,
        }
    };
    place.ranges.iter().map(excerpt).collect()
}
