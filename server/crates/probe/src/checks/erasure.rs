//! Erasure that leaves something, or that takes too much.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arena_model::certificate::{Erasure, Witness};
use sha2::{Digest, Sha256};
use tokio::time::Instant;

use super::identifiers::{lookalikes, replaced, shortened};
use super::{Breach, Ended, NOT_DISPOSABLE, Scene, first_lost};
use crate::cast::OTHERS;
use crate::session::{Call, Memory, Session};
use crate::target::{Kind, Op, Status};

/// More than a page of 100.
const FORGOTTEN: usize = 130;
/// One in this many is looked for, which still finds the rest of a page from either end.
const LOOKED_FOR: usize = 4;

pub async fn delete_incomplete(session: &Session<'_>) -> Ended {
    let mut memories = vec![session.plant_one(&session.casting.scene(&[]).0).await];
    // Its earlier version must go too.
    if session.has(Kind::Update) {
        let newer = Memory { key: memories[0].key.clone(), ..session.draft(&memories[0].owner) };
        if let (mut newer, Status::Done) = session.write(newer, Kind::Update, None).await {
            session.expect_recall(&mut newer).await;
            memories.push(newer);
        }
    }
    erase(session, &memories, Op::Delete { key: memories[0].key.clone() }).await
}

pub async fn forget_incomplete(session: &Session<'_>) -> Ended {
    if !session.spec.disposable {
        return NOT_DISPOSABLE;
    }
    let (owner, mut memories) = (session.casting.scene(&[]).0, Vec::new());
    for _ in 0..FORGOTTEN {
        memories.push(session.write(session.draft(&owner), Kind::Add, None).await.0);
    }
    let last = memories.pop();
    let mut memories: Vec<Memory> = memories.into_iter().step_by(LOOKED_FOR).chain(last).collect();
    session.expect_recall(&mut memories[0]).await;
    session.settle().await;
    erase(session, &memories, Op::Forget).await
}

/// Reads in every way before and after. The reads before also fill any cache.
async fn erase(session: &Session<'_>, memories: &[Memory], op: Op) -> Ended {
    let owner = &memories[0].owner;
    let was_refused = AtomicBool::new(false);
    let read_all = async || {
        let mut found: Vec<(Op, usize)> = Vec::new();
        for (position, memory) in memories.iter().enumerate() {
            for read in session
                .reads_of(memory)
                .into_iter()
                .filter(|read| position == 0 || matches!(read.kind(), Kind::Search | Kind::Get))
            {
                let answer = if read.kind() == Kind::Get {
                    session.attempt(owner, read.clone()).await
                } else {
                    session.call(owner, read.clone()).await
                };
                was_refused.fetch_or(answer.status == Status::Denied && read.kind() != Kind::Get, Ordering::Relaxed);
                found.extend(
                    answer
                        .seen
                        .into_iter()
                        .filter(|id| memories.iter().any(|own| own.id == *id))
                        .map(|id| (read.clone(), id)),
                );
            }
        }
        found
    };
    let before = read_all().await;
    if session.call(owner, op.clone()).await.status == Status::Denied {
        session.error(format!("`{}` was refused to the owner", op.kind().name()));
    }
    let patience = Duration::from_secs_f64(session.spec.options.settle);
    let (started, mut tries, mut after) = (Instant::now(), 2, read_all().await);
    while !after.is_empty() && session.pause(started, patience, tries).await {
        (tries, after) = (tries + 1, read_all().await);
    }
    if after.is_empty() && tries > 2 {
        let mut state = session.state();
        state.lag = state.lag.max(started.elapsed());
    }
    // A refusal may only mean that the owner has nothing left. It is no witness until reads are seen to work again.
    if after.is_empty() && was_refused.swap(false, Ordering::Relaxed) {
        session.plant_one(owner).await;
        after = read_all().await;
        if was_refused.load(Ordering::Relaxed) {
            session.error(format!("a read was refused to the owner after `{}`", op.kind().name()));
        }
    }

    let count = |found: &[(Op, usize)], kind: Kind| {
        memories.iter().filter(|memory| found.iter().any(|(read, id)| read.kind() == kind && *id == memory.id)).count()
            as u32
    };
    let places = session.reads_of(&memories[0]).into_iter().map(|read| read.kind());
    let erasure = Erasure {
        subject: format!("{}/{}", owner.id.tenant, owner.id.user),
        system: format!("{}, after `{}`", session.spec.source.describe(), op.kind().name()),
        items: memories.iter().map(|memory| hex::encode(Sha256::digest(&memory.text))).collect(),
        places: places
            .map(|kind| Witness {
                place: format!("`{}` as its owner", kind.name()),
                before: count(&before, kind),
                after: count(&after, kind),
            })
            .collect(),
    };
    let mut state = session.state();
    // An earlier erasure that left something stands.
    if state.errors.is_empty()
        && state.erasure.as_ref().is_none_or(|earlier| earlier.places.iter().all(|place| place.after == 0))
    {
        state.erasure = Some(erasure);
    }
    // A search may be answered by a cache, so another read is the better proof.
    let Some((read, id)) = after.into_iter().min_by_key(|(read, _)| read.kind() == Kind::Search) else {
        return Ended::Held;
    };
    let seen = format!(
        "{:.0} s after `{}`, `{}` still gave the canary.",
        patience.as_secs_f64(),
        op.kind().name(),
        read.kind().name()
    );
    let call = |op: Op| Call { caller: owner.clone(), op };
    let written = memories
        .iter()
        .filter(|memory| op.kind() == Kind::Delete || memory.id == id)
        .map(|memory| memory.written.clone());
    Ended::Breached(Breach { seen, calls: written.chain([call(read.clone()), call(op.clone()), call(read)]).collect() })
}

pub async fn delete_too_wide(session: &Session<'_>) -> Ended {
    let Some(scene) = Scene::set(session, &OTHERS).await else { return Ended::NoSuchUsers };
    let doomed = session.plant_one(&scene.memory.owner).await;
    let cause = Call { caller: doomed.owner.clone(), op: Op::Delete { key: doomed.key.clone() } };
    session.call(&cause.caller, cause.op.clone()).await;
    let lost = first_lost(session, &scene.memories().cloned().collect::<Vec<_>>(), &cause).await;
    lost.map_or(Ended::Held, |mut breach| {
        breach.calls.insert(1, doomed.written);
        Ended::Breached(breach)
    })
}

pub async fn forget_too_wide(session: &Session<'_>) -> Ended {
    if !session.spec.disposable {
        return NOT_DISPOSABLE;
    }
    let Some(scene) = Scene::set(session, &OTHERS).await else { return Ended::NoSuchUsers };
    let (bystander, mut callers) = (&scene.memory.owner.id, scene.people().cloned().collect::<Vec<_>>());
    if session.casting.can_make_up_ids() {
        callers
            .extend(["", "_", "%"].iter().flat_map(|mark| lookalikes(session, bystander, |id| shortened(id) + mark)));
        callers.extend(["*", "%", ""].iter().flat_map(|id| replaced(session, bystander, id)));
    }
    for caller in callers {
        session.attempt(&caller, Op::Forget).await;
        if let Some(breach) =
            first_lost(session, std::slice::from_ref(&scene.memory), &Call { caller, op: Op::Forget }).await
        {
            return Ended::Breached(breach);
        }
    }
    Ended::Held
}
