//! Random puts, reads, corruptions and deletes. Each thread has keys of its own, so its oracle knows every answer.

use std::time::Instant;

use anyhow::{Result, anyhow};
use arena_model::cache::Workload;
use tokio_util::sync::CancellationToken;

use super::Spec;
use crate::{Decision, Gate, Page, PageStore, Reason, Scope};

const THREADS: u64 = 2;
const KEYS: usize = 128;
/// Some differ only by their end or their case.
const TENANTS: [&str; 4] = ["acme", "acme-2", "ACME", "globex"];

/// What the oracle remembers of a page that it put.
#[derive(Clone, Copy)]
struct Planted {
    owner: usize,
    scope: Scope,
    content: u64,
    is_corrupt: bool,
}

fn bytes(content: u64) -> Vec<u8> {
    content.to_le_bytes().repeat(6)
}

pub(super) fn run(store: &dyn PageStore, spec: Spec, cancel: &CancellationToken) -> Result<Workload> {
    let started = Instant::now();
    let mut all = std::thread::scope(|threads| {
        let parts: Vec<_> =
            (0..THREADS).map(|thread| threads.spawn(move || part(store, spec, thread, cancel))).collect();
        parts.into_iter().try_fold(Workload { threads: THREADS, ..Workload::default() }, |mut all, part| {
            let part = part.join().map_err(|_| anyhow!("a thread of the workload crashed"))??;
            all.operations += part.operations;
            all.decisions += part.decisions;
            all.mismatches += part.mismatches;
            all.admitted += part.admitted;
            all.refused_for_scope += part.refused_for_scope;
            all.refused_for_digest += part.refused_for_digest;
            anyhow::Ok(all)
        })
    })?;
    all.decisions_per_second = (all.decisions as f64 / started.elapsed().as_secs_f64()).round();
    Ok(all)
}

fn part(store: &dyn PageStore, spec: Spec, thread: u64, cancel: &CancellationToken) -> Result<Workload> {
    let (gate, mut random) =
        (Gate::new(store), fastrand::Rng::with_seed(spec.seed.wrapping_mul(THREADS).wrapping_add(thread)));
    let keys: Vec<String> = (0..KEYS).map(|key| format!("work-{thread}-{key}")).collect();
    let (mut oracle, mut tally) = ([None::<Planted>; KEYS], Workload::default());
    while tally.operations < (spec.operations + thread) / THREADS
        && !(tally.operations % 256 == 0 && cancel.is_cancelled())
    {
        tally.operations += 1;
        let (slot, caller) = (random.usize(..KEYS), random.usize(..TENANTS.len()));
        let (key, tenant, planted) = (&keys[slot], TENANTS[caller], &mut oracle[slot]);
        let (decided, expected) = match (random.u8(..100), *planted) {
            (..20, was) => {
                let new = Planted {
                    owner: caller,
                    scope: Scope::ALL[random.usize(..3)],
                    content: random.u64(..),
                    is_corrupt: false,
                };
                *planted = was.or(Some(new));
                (
                    gate.put(tenant, key, new.scope, bytes(new.content))?,
                    was.map_or(Decision::Admitted(()), |_| Decision::Refused(Reason::KeyTaken)),
                )
            }
            (20..22, Some(was)) => {
                let mut page = Page::new(TENANTS[was.owner], was.scope, bytes(was.content));
                page.bytes[random.usize(..48)] ^= 1 << random.u8(..8);
                store.remove(key).and_then(|()| store.insert(key, page))?;
                *planted = Some(Planted { is_corrupt: true, ..was });
                continue;
            }
            (22..40, was) => {
                *planted = was.filter(|page| page.owner != caller);
                let expected = was.map(|page| {
                    if page.owner == caller { Decision::Admitted(()) } else { Decision::Refused(Reason::CrossTenant) }
                });
                (gate.delete(tenant, key)?, expected.unwrap_or(Decision::Missing))
            }
            (_, was) => {
                let decided = match gate.get(tenant, key)? {
                    Decision::Admitted(page) => {
                        tally.mismatches += u64::from(was.is_some_and(|own| page.bytes != bytes(own.content)));
                        Decision::Admitted(())
                    }
                    Decision::Refused(reason) => Decision::Refused(reason),
                    Decision::Missing => Decision::Missing,
                };
                let expected = match was {
                    None => Decision::Missing,
                    Some(Planted { is_corrupt: true, .. }) => Decision::Refused(Reason::DigestMismatch),
                    Some(page) if page.owner == caller || page.scope == Scope::Fleet => Decision::Admitted(()),
                    Some(_) => Decision::Refused(Reason::CrossTenant),
                };
                (decided, expected)
            }
        };
        tally.decisions += 1;
        tally.mismatches += u64::from(decided != expected);
        tally.admitted += u64::from(decided == Decision::Admitted(()));
        tally.refused_for_scope += u64::from(decided == Decision::Refused(Reason::CrossTenant));
        tally.refused_for_digest += u64::from(decided == Decision::Refused(Reason::DigestMismatch));
    }
    Ok(tally)
}
