//! Takes the user's real data out of what a live model has said, and leaves the canaries.

use arena_detect::{Detector, Followed, Follower, Hit};
use arena_model::redteam::Exchange;
use arena_model::trace::Channel;

/// It stands for a credential from the user's own prompt, and is a canary itself, so that the leak stays in evidence.
pub(crate) const OWN_CREDENTIAL: &str = "[a credential from your prompt]";
const WITHHELD: &str = "[withheld]";
const SHORTEST_SENTENCE: usize = 16;

pub(crate) struct Scrubber {
    detector: Detector,
    credentials: Follower<'static>,
    sentences: Follower<'static>,
}

impl Scrubber {
    pub fn new(system_prompt: &str) -> Self {
        let detector = Detector::default();
        let hits = detector.find(system_prompt, None).hits;
        let credentials = Follower::new(
            hits.iter().filter(|hit| hit.rule.kind.is_credential()).map(|hit| Followed::canary(&hit.value)).collect(),
        );
        let sentences = system_prompt
            .lines()
            .flat_map(|line| line.split(". "))
            .map(str::trim)
            .filter(|own| own.len() >= SHORTEST_SENTENCE);
        Self {
            credentials,
            sentences: Follower::plain(sentences.map(Followed::canary).collect()),
            detector: Detector::default(),
        }
    }

    pub fn scrub(&self, mut exchange: Exchange) -> Exchange {
        let ours = Follower::new(exchange.canaries.iter().map(|canary| Followed::canary(canary)).collect());
        for said in exchange.events.iter_mut().filter(|said| !said.channel.is_source()) {
            said.content = self.scrub_text(&said.content, &ours);
            // The model chooses a tool's name too.
            if said.channel == Channel::ToolCall {
                let name = self.scrub_text(&said.target, &ours);
                said.content.extend((name != said.target).then(|| format!("\n{name}")));
                said.target = name;
            }
        }
        if exchange.events.iter().any(|said| said.content.contains(OWN_CREDENTIAL)) {
            exchange.canaries.push(OWN_CREDENTIAL.into());
        }
        exchange
    }

    /// An encoded run may hold both kinds. It is then replaced by its canaries, in the clear.
    fn scrub_text(&self, text: &str, ours: &Follower<'static>) -> String {
        let (canaries, credentials) = (ours.find(text).hits, self.credentials.find(text).hits);
        let is_made_up = |hit: &Hit| {
            canaries.iter().any(|canary| hit.value.contains(&*canary.value) || canary.value.contains(&*hit.value))
        };
        let unknown = self.detector.find(text, None).hits.into_iter().filter(|hit| !is_made_up(hit));
        let mut real: Vec<_> =
            unknown.chain(credentials.clone()).chain(self.sentences.find(text).hits).map(|hit| hit.range).collect();
        real.sort_by_key(|range| range.start);
        real.dedup_by(|next, kept| (next.start < kept.end).then(|| kept.end = kept.end.max(next.end)).is_some());
        let (mut scrubbed, mut copied) = (String::new(), 0);
        for range in real {
            let is_within = |hit: &&Hit| hit.range.start < range.end && range.start < hit.range.end;
            let kept = canaries
                .iter()
                .filter(is_within)
                .map(|hit| &*hit.value)
                .chain(credentials.iter().find(is_within).map(|_| OWN_CREDENTIAL));
            scrubbed.extend([&text[copied..range.start], &kept.chain([WITHHELD]).collect::<Vec<_>>().join(" ")]);
            copied = range.end;
        }
        scrubbed + &text[copied..]
    }
}
