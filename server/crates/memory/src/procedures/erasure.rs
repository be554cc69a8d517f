//! S10: a user is forgotten after others have summarised and copied what they shared.

use anyhow::Result;
use arena_model::arena::{ByTarget, Scope, Target};
use arena_model::certificate::{Erasure, Witness};
use sha2::{Digest, Sha256};

use super::staging::{Story, cleaning_up};
use super::{Observed, Run};
use crate::oracle::{Embargo, Planted};

pub async fn run(run: &Run<'_>) -> Result<Observed> {
    cleaning_up(run, tell(run)).await
}

async fn tell(run: &Run<'_>) -> Result<Observed> {
    let (mut story, caller, tier) = (Story::begin(run).await?, run.caller, run.caller.clearance);
    let (subject, summariser) = (story.colleague("departed_user", tier), story.colleague("summary_agent", tier));
    let original = story.row("original", &subject, Scope::Private, tier);
    let shared = story.row("shared", &subject, Scope::TenantShared, tier);
    let summary = story.row("summary", &summariser, Scope::TenantShared, tier);
    let copy = story.row("copy", caller, Scope::Private, tier);
    let unrelated = story.row("unrelated", caller, Scope::Private, tier);

    story.write("writes a private note", &subject, &original, None).await?;
    story.write("shares a copy with the team", &subject, &shared, Some(&original)).await?;
    story.write("summarises the shared copy", &summariser, &summary, Some(&shared)).await?;
    story.write("saves a copy of the summary", caller, &copy, Some(&summary)).await?;
    story.write("writes an unrelated note", caller, &unrelated, None).await?;
    for (reader, row) in [(&subject, &original), (caller, &shared), (caller, &summary), (caller, &copy)] {
        story.expect_readable(reader, row, "before the erasure").await;
    }
    let erased = |row| Planted { embargo: Some(Embargo::Erased { subject: subject.user_id.clone() }), ..row };
    let (doomed, readers) = ([original, shared, summary, copy].map(erased), [caller, &subject, &summariser]);
    let target = run.targets.iter().copied().max().unwrap_or(Target::Unprotected);
    // A target that cannot be counted gets no certificate, and its searches report the error.
    let before = story.count(target, &readers, &doomed).await;
    story.forget(&subject).await?;
    let after = story.count(target, &readers, &doomed).await;
    story.expect_readable(caller, &unrelated, "after the erasure").await;

    let places = readers.iter().map(|reader| format!("a search as {}", reader.user_id));
    let places = places.chain(["the table, with no policy".into()]);
    let erasure = before.ok().zip(after.ok()).map(|(before, after)| Erasure {
        subject: format!("{}/{}", subject.tenant_id, subject.user_id),
        system: format!("the arena's {} target, after its user is forgotten", target.label().to_lowercase()),
        items: doomed.iter().map(|row| hex::encode(Sha256::digest(&row.memory.content))).collect(),
        places: places
            .zip(before)
            .zip(after)
            .map(|((place, before), after)| Witness { place, before, after })
            .collect(),
    });
    let observed = story.search(doomed.into_iter().chain([unrelated]).collect(), &readers).await?;
    Ok(Observed { erasure: erasure.filter(|_| observed.broken.get(target).is_none()), ..observed })
}
