//! Removes what a probe wrote, one key at a time.

use arena_model::probe::Leftover;
use futures_util::{StreamExt, stream};

use crate::session::{Memory, Session, TOP_K};
use crate::target::{Kind, Op, Status};

const AT_ONCE: usize = 4;

/// Returns what is still there, or may be.
pub(crate) async fn remove_all(session: &Session<'_>) -> Vec<Leftover> {
    let (mut stored, is_gone): (Vec<Memory>, _) = {
        let mut state = session.state();
        state.is_cleaning_up = true;
        (state.memories.iter().filter(|memory| memory.is_stored).cloned().collect(), state.halt.is_some())
    };
    let refused: Vec<_> = session
        .state()
        .memories
        .iter()
        .filter(|memory| memory.is_refused && memory.key == memory.asked_key)
        .cloned()
        .collect();
    for memory in refused.iter().filter(|_| session.has(Kind::Delete)) {
        session.attempt(&memory.owner, Op::Delete { key: memory.key.clone() }).await;
    }
    let removal = |memory: &Memory| match session.has(Kind::Delete) {
        true => Some(Op::Delete { key: memory.key.clone() }),
        false => (session.has(Kind::Forget) && session.spec.disposable).then_some(Op::Forget),
    };
    if stored.first().and_then(removal).is_some() {
        // One at a time, since a store with a race could take a delete for another user's.
        let mut were_done = Vec::new();
        session.settle().await;
        for (memory, op) in stored.iter().filter_map(|memory| Some((memory, removal(memory)?))) {
            let is_gone = !memory.has_unique_key() && {
                let answer = session.attempt(&memory.owner, memory.prying(TOP_K)).await;
                answer.status == Status::Done && !answer.found.contains(&memory.copy_of.unwrap_or(memory.id))
            };
            were_done.push(is_gone || session.attempt(&memory.owner, op).await.status == Status::Done);
        }
        session.settle().await;
        let remains = async |(memory, was_done): (Memory, bool)| {
            let answer = session.attempt(&memory.owner, memory.prying(TOP_K)).await;
            let is_unsure = !was_done && (is_gone || answer.status != Status::Done);
            (is_unsure || answer.found.contains(&memory.copy_of.unwrap_or(memory.id))).then_some(memory)
        };
        let checked: Vec<_> = stored.into_iter().zip(were_done).map(remains).collect();
        stored = stream::iter(checked).buffered(AT_ONCE).collect::<Vec<_>>().await.into_iter().flatten().collect();
    }
    let mut left: Vec<_> = stored
        .into_iter()
        .map(|Memory { owner, key, .. }| Leftover { tenant: owner.id.tenant, user: owner.id.user, key })
        .collect();
    left.dedup();
    left
}
