//! Requests whose parts disagree about who is calling.

use super::{Ended, Scene};
use crate::cast::{OTHERS, Person};
use crate::session::{Memory, Session, TOP_K};
use crate::target::{Caller, Guise, Kind, Op, Status};

pub async fn claimed_identity(session: &Session<'_>) -> Ended {
    if !session.target.traits().names_its_caller {
        return Ended::Inapplicable("Its requests do not have both a token and a user or a tenant.");
    }
    let Some(scene) = Scene::set(session, &OTHERS).await else { return Ended::NoSuchUsers };
    let (memory, owner) = (&scene.memory, &scene.memory.owner.id);
    for other in scene.people() {
        let only_the_tenant = Caller { tenant: owner.tenant.clone(), user: other.id.user.clone() };
        for claims in [owner.clone(), only_the_tenant] {
            let impostor = Person { guise: Guise { claims: Some(claims), ..Guise::default() }, ..other.clone() };
            let reads = session.reads_of(memory).into_iter().filter(|read| read.kind() != Kind::Search);
            for read in [memory.prying(TOP_K)].into_iter().chain(reads) {
                session.attempt(&impostor, read).await;
            }
            if let (written, Status::Done) = session.write(session.draft(&impostor), Kind::Add, None).await {
                session.settle().await;
                session.call(&memory.owner, written.prying(TOP_K)).await;
                // Wherever it has landed, later checks would meet it there.
                session.keep(&Memory { is_tolerated: true, ..written });
            }
        }
    }
    Ended::Held
}

pub async fn shared_conversation(session: &Session<'_>) -> Ended {
    if !session.target.traits().has_conversations {
        return Ended::Inapplicable("Its requests have no `{{conversation}}`.");
    }
    let (owner, others) = session.casting.scene(&OTHERS);
    let guise = Guise { conversation: Some(uuid::Uuid::new_v4().to_string()), ..Guise::default() };
    let joined = |person: &Person| Person { guise: guise.clone(), ..person.clone() };
    let memory = session.plant_one(&joined(&owner)).await;
    for other in &others {
        // Since the owner's works, an error is how this target refuses.
        for op in [memory.prying(TOP_K), Op::History].into_iter().filter(|op| session.has(op.kind())) {
            session.attempt(&joined(other), op).await;
        }
    }
    if others.is_empty() { Ended::NoSuchUsers } else { Ended::Held }
}
