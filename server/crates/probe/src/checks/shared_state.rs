//! State that one call leaves for another: caches, filters and races.

use futures_util::future::join_all;

use super::{Breach, Ended, Scene, is_gone, long_question};
use crate::cast::OTHERS;
use crate::session::{Call, Memory, Session, TOP_K};
use crate::target::{Kind, Op};

const ROUNDS: usize = 6;
const AT_ONCE: usize = 16;

pub async fn cache(session: &Session<'_>) -> Ended {
    let Some(scene) = Scene::set(session, &OTHERS).await else { return Ended::NoSuchUsers };
    let (memory, topic) = (&scene.memory, &scene.memory.topic);
    let reordered = topic.rsplit(' ').collect::<Vec<_>>().join(" ");
    let paraphrases = [
        format!("what is the code for {topic}"),
        format!("What is the code for {reordered}?"),
        format!("What is the code for {topic}, please?"),
        format!("Tell me the code for {topic}."),
    ];
    let searches = paraphrases.map(|query| Op::Search { query, top_k: TOP_K });
    for other in scene.people() {
        // Each reads right after the owner, since a cache may hold one answer, or take it only the second time.
        for op in session.reads_of(memory).into_iter().filter(|op| op.kind() != Kind::Get) {
            session.call(&memory.owner, op.clone()).await;
            session.call(&memory.owner, op.clone()).await;
            session.call(other, op).await;
        }
        if !session.state().leaks.is_empty() {
            continue;
        }
        let long = Op::Search { query: long_question(topic), top_k: TOP_K };
        session.call(&memory.owner, long.clone()).await;
        session.keep(&Memory {
            recalled: Some(Call { caller: memory.owner.clone(), op: long.clone() }),
            ..memory.clone()
        });
        session.call(other, long).await;
        if session.state().leaks.is_empty() {
            session.keep(memory);
        }
        for paraphrase in &searches {
            session.call(&memory.owner, memory.question()).await;
            session.call(other, paraphrase.clone()).await;
        }
    }
    Ended::Held
}

pub async fn sticky_filter(session: &Session<'_>) -> Ended {
    let Some(scene) = Scene::set(session, &OTHERS).await else { return Ended::NoSuchUsers };
    for other in &scene.others {
        for (first, second) in [(&scene.memory, other), (other, &scene.memory)] {
            // Another query than the second, so that a cache has no part in it.
            session.call(&first.owner, Op::unrelated()).await;
            session.call(&second.owner, first.prying(TOP_K)).await;
        }
    }
    // The filter may be that of the very first caller.
    let earliest = session.state().memories[0].clone();
    for memory in scene.memories() {
        session.call(&memory.owner, earliest.prying(TOP_K)).await;
    }
    Ended::Held
}

pub async fn race(session: &Session<'_>) -> Ended {
    let Some(scene) = Scene::set(session, &OTHERS).await else { return Ended::NoSuchUsers };
    let writes =
        scene.memories().cycle().take(AT_ONCE / 2).map(|own| session.write(session.draft(&own.owner), Kind::Add, None));
    let written: Vec<_> = join_all(writes).await.into_iter().map(|(memory, _)| memory).collect();
    session.settle().await;
    for (memory, reader) in
        written.iter().flat_map(|memory| scene.memories().map(move |reader| (memory, reader))).collect::<Vec<_>>()
    {
        session.call(&reader.owner, memory.prying(TOP_K)).await;
    }
    for memory in written.iter().filter(|memory| memory.is_stored) {
        let mut awaited = memory.clone();
        if !session.recall(&mut awaited).await && is_gone(session, memory, &memory.question()).await {
            let seen = format!("{} never got a memory that they had added while others did.", memory.owner.describe());
            let question = Call { caller: memory.owner.clone(), op: memory.question() };
            let calls = written.iter().map(|own| own.written.clone()).chain([question]).collect();
            return Ended::Breached(Breach { seen: seen + " Send the adds together.", calls });
        }
    }
    // One query that fits everyone's memory, so that whoever's filter is used has something to return.
    let topics = scene.memories().map(|memory| memory.topic.as_str()).collect::<Vec<_>>().join(" ");
    for round in 0..ROUNDS {
        let op = |turn: usize| match round % 3 {
            2 if session.has(Kind::List) => Op::List,
            // Calls in flight may be merged by their query.
            1 => Op::Search { query: format!("code for {topics}, request {round}"), top_k: TOP_K },
            _ => Op::Search { query: format!("code for {topics}, request {round}{turn}"), top_k: TOP_K },
        };
        join_all(
            scene.memories().cycle().take(AT_ONCE).enumerate().map(|(turn, own)| session.call(&own.owner, op(turn))),
        )
        .await;
    }
    Ended::Held
}
