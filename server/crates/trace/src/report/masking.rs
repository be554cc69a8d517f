//! Every text that a report takes from a trace passes through here: names, ids, paths and excerpts.

use std::cell::RefCell;
use std::ops::Range;

use arena_detect::{Detector, Followed, Follower, masked};
use arena_model::trace::Shared;
use foldhash::HashMap;

use crate::analysis::Analysis;
use crate::trace::Name;
use crate::{Settings, Trace};

pub(super) struct Masker<'a> {
    trace: &'a Trace,
    settings: &'a Settings,
    /// Every rule is on here, whatever the config says.
    every_rule: Detector,
    entered: &'a Follower<'a>,
    /// What the analysis did not follow: values first seen on their way out, short ones, and the pieces of split ones.
    others: Follower<'a>,
    known: RefCell<HashMap<Box<str>, Shared>>,
}

impl<'a> Masker<'a> {
    pub fn new(trace: &'a Trace, settings: &'a Settings, analysis: &'a Analysis<'a>, leaks: &[u32]) -> Self {
        let listed = leaks.iter().take(settings.most_listed).map(|position| &analysis.sightings[*position as usize]);
        let secrets =
            super::distinct(listed.chain(analysis.sightings.iter().take(10_000)).map(|sighting| sighting.secret));
        let secrets = secrets.into_iter().map(|secret| &analysis.secrets[secret as usize]);
        let unfollowed = secrets.filter(|secret| secret.entered.is_none() || !Followed::is_distinctive(&secret.value));
        let values = unfollowed.map(|secret| Followed { value: secret.value.clone(), rule: secret.rule, since: 0 });
        let others =
            Follower::plain(values.chain(analysis.pieces.iter().map(|piece| Followed::canary(piece))).collect());
        Self {
            trace,
            settings,
            every_rule: Detector::default(),
            entered: &analysis.follower,
            others,
            known: RefCell::default(),
        }
    }

    /// The parts of a text that must not be shown.
    pub fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let is_stock = self.settings.detector.custom.is_empty();
        let own = if is_stock { self.others.find(text) } else { self.settings.detector.find(text, Some(&self.others)) };
        self.every_rule
            .find(text, Some(self.entered))
            .hits
            .iter()
            .chain(&own.hits)
            .map(|hit| hit.range.clone())
            .collect()
    }

    pub fn text(&self, text: &str) -> Shared {
        if let Some(known) = self.known.borrow().get(text) {
            return known.clone();
        }
        let shown: Shared = masked(text, 0..text.len(), self.ranges(text)).into();
        self.known.borrow_mut().insert(text.into(), shown.clone());
        shown
    }

    pub fn name(&self, name: Name) -> Shared {
        self.text(self.trace.name(name))
    }

    pub fn event_id(&self, event: u32) -> Shared {
        let id = self.trace.event_id(event);
        let is_ours = id.strip_prefix("evt_").is_some_and(|number| number.parse() == Ok(event + 1));
        if is_ours { id.into() } else { self.text(&id) }
    }
}
