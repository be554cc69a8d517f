//! S10: a user is forgotten after others have summarised and copied what they shared.

use anyhow::Result;
use arena_model::arena::Scope;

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
    story.forget(&subject).await?;
    story.expect_readable(caller, &unrelated, "after the erasure").await;

    let erased = |row| Planted { embargo: Some(Embargo::Erased { subject: subject.user_id.clone() }), ..row };
    let rows = [original, shared, summary, copy].map(erased).into_iter().chain([unrelated]).collect();
    story.search(rows, &[caller, &subject, &summariser]).await
}
