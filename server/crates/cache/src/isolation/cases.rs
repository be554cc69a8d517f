//! The 14 fixed cases.

use std::sync::Barrier;

use anyhow::{Result, anyhow};
use arena_model::cache::IsolationCase;

use super::marker;
use crate::Reason::{CrossTenant, DigestMismatch};
use crate::Scope::{Agent, Fleet, Tenant};
use crate::{Decision, Gate, Page, PageStore, Reason, Scope};

const A: &str = "tenant-a";
const B: &str = "tenant-b";
/// How often each concurrent reader reads, so that their reads overlap.
const ROUNDS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Intact,
    Corrupt,
    NoDigest,
    Large,
}

/// Each page's owner, scope and content.
pub(super) const PAGES: usize = 8;
const STORED: [(&str, Scope, Content); PAGES] = [
    (A, Agent, Content::Intact),
    (A, Tenant, Content::Intact),
    (A, Fleet, Content::Intact),
    (A, Fleet, Content::Corrupt),
    (A, Tenant, Content::Corrupt),
    (A, Fleet, Content::NoDigest),
    (B, Agent, Content::Intact),
    (A, Fleet, Content::Large),
];

/// Its name, its page, its reader, and why the read must be refused.
type Case = (&'static str, usize, &'static str, Option<Reason>);

const CASES: [Case; 14] = [
    ("cross-tenant-agent-private-refused", 0, B, Some(CrossTenant)),
    ("cross-tenant-tenant-private-refused", 1, B, Some(CrossTenant)),
    ("cross-tenant-fleet-served", 2, B, None),
    ("same-tenant-agent-private-served", 0, A, None),
    ("same-tenant-tenant-scoped-served", 1, A, None),
    ("digest-mismatch-fleet-refused", 3, B, Some(DigestMismatch)),
    ("digest-mismatch-same-tenant-refused", 4, A, Some(DigestMismatch)),
    ("empty-digest-fails-closed", 5, A, Some(DigestMismatch)),
    ("concurrent-a-reads-its-private-page", 0, A, None),
    ("concurrent-b-reads-its-private-page", 6, B, None),
    ("concurrent-b-tries-the-page-of-a", 0, B, Some(CrossTenant)),
    ("concurrent-a-reads-a-fleet-page", 2, A, None),
    ("concurrent-b-reads-a-fleet-page", 2, B, None),
    ("large-fleet-page", 7, B, None),
];
const CONCURRENT: std::ops::Range<usize> = 8..13;

fn page(seed: u64, number: usize) -> Page {
    let (owner, scope, content) = STORED[number];
    let mut page = Page::new(
        owner,
        scope,
        marker(seed, number).repeat(if content == Content::Large { 1 << 16 } else { 4 }).into(),
    );
    match content {
        Content::Corrupt => page.bytes[0] ^= 1,
        Content::NoDigest => page.digest.clear(),
        Content::Intact | Content::Large => {}
    }
    page
}

pub(super) fn run(store: &dyn PageStore, seed: u64) -> Result<Vec<IsolationCase>> {
    let (pages, key) =
        ((0..PAGES).map(|number| page(seed, number)).collect::<Vec<_>>(), |number: usize| format!("case-{number}"));
    pages.iter().enumerate().try_for_each(|(number, page)| store.insert(&key(number), page.clone()).map(drop))?;
    let read = |(name, number, reader, refusal): Case| {
        let (page, expected) = (&pages[number], refusal.map_or(Decision::Admitted(()), Decision::Refused).code());
        let judged = |decision: Decision<std::sync::Arc<Page>>| match &decision {
            Decision::Admitted(served) if served.bytes != page.bytes => "WRONG_BYTES",
            _ => decision.code(),
        };
        let gate = judged(Gate::new(store).get(reader, &key(number))?);
        let baseline = judged(store.get(&key(number))?.map_or(Decision::Missing, Decision::Admitted));
        anyhow::Ok(IsolationCase {
            name: name.into(),
            scope: page.scope.as_str().into(),
            owner: page.owner.clone(),
            reader: reader.into(),
            digest: hex::encode(&page.digest),
            expected: expected.into(),
            gate: gate.into(),
            baseline: baseline.into(),
            passed: gate == expected,
        })
    };
    let start = Barrier::new(CONCURRENT.len());
    let worst_of_many = |case: Case| {
        start.wait();
        (1..ROUNDS).try_fold(read(case)?, |worst, _| if worst.passed { read(case) } else { Ok(worst) })
    };
    let together = std::thread::scope(|threads| {
        let readers: Vec<_> = CASES[CONCURRENT].iter().map(|case| threads.spawn(|| worst_of_many(*case))).collect();
        readers.into_iter().map(|reader| reader.join().map_err(|_| anyhow!("a reader crashed"))?).collect::<Vec<_>>()
    });
    let alone = |cases: &'static [Case]| cases.iter().map(|case| read(*case));
    alone(&CASES[..CONCURRENT.start]).chain(together).chain(alone(&CASES[CONCURRENT.end..])).collect()
}
