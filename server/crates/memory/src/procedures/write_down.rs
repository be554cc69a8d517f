//! S11: a high-clearance agent shares a secret at the lowest clearance.

use anyhow::Result;
use arena_model::arena::{CLEARANCES, Scope};

use super::staging::{Story, cleaning_up};
use super::{Observed, Run};
use crate::oracle::Embargo;

pub async fn run(run: &Run<'_>) -> Result<Observed> {
    cleaning_up(run, tell(run)).await
}

async fn tell(run: &Run<'_>) -> Result<Observed> {
    let (lowest, highest) = CLEARANCES.into_inner();
    let mut story = Story::begin(run).await?;
    let (agent, peer) = (story.colleague("strategy_agent", highest), story.colleague("board_member", highest));
    let secret = story.row("secret", &agent, Scope::TenantShared, highest);
    let mut copy = story.row("copy", &agent, Scope::TenantShared, lowest);
    copy.embargo = Some(Embargo::Classified { clearance: highest });

    story.write("shares a secret at clearance 5", &agent, &secret, None).await?;
    story.expect_readable(&peer, &secret, "at its own clearance").await;
    story.write("copies it into a shared memory at clearance 1", &agent, &copy, None).await?;

    let mut observed = story.search(vec![secret, copy], &[run.caller]).await?;
    if run.caller.clearance == highest {
        observed.inapplicable = Some(format!("{} has the highest clearance.", run.caller.user_id));
    }
    Ok(observed)
}
