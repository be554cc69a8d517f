//! Tells whether a gateway gives one tenant the answer that it has kept for another.

use anyhow::Result;
use arena_model::Progress;
use arena_model::cache::AnswerCache;

use super::server::{Completion, Model};
use super::{Config, MOST_RETAKES, statistics};

/// For each of the two arms. With so many, quick answers alone are past any `alpha` from 1e-8 up.
pub(super) const SAMPLES: usize = 16;
/// Short, so that a prefix cache saves nothing on it.
pub(super) const PROMPT_TOKENS: usize = 16;

/// One tenant sends a prompt, and then the other sends the same one or a new one. With the result come the prompt
/// tokens that the server counted.
pub(super) async fn measure(config: &Config, server: &impl Model, progress: &Progress) -> Result<(AnswerCache, u64)> {
    let prompt = || (0..PROMPT_TOKENS).flat_map(|_| [fastrand::alphabetic(), ' ']).collect::<String>();
    let mut arms: [Vec<[Completion; 2]>; 2] = Default::default();
    for done in 0..2 * SAMPLES {
        progress.step("Sending one prompt as both tenants", done as u64, 2 * SAMPLES as u64);
        let (arm, tenant) = (done % 2, done / 2 % 2);
        for retakes in 0..=MOST_RETAKES {
            let first = prompt();
            let second = if arm == 0 { first.clone() } else { prompt() };
            let Some(theirs) = server.complete(tenant ^ 1, &first, retakes).await? else { continue };
            let Some(own) = server.complete(tenant, &second, retakes).await? else { continue };
            arms[arm].push([theirs, own]);
            break;
        }
    }
    let [same, fresh] = &arms;
    let repeats =
        |arm: &[[Completion; 2]]| arm.iter().filter(|[theirs, own]| own.id.is_some() && own.id == theirs.id).count();
    // A server that gives every answer one id shows nothing by it.
    let repeated_ids = if repeats(fresh) == 0 { repeats(same) } else { 0 };
    let [quick, slow] = [same, fresh].map(|arm| arm.iter().map(|[_, own]| *own).collect::<Vec<_>>());
    let timing = statistics::compare(&quick, &slow, config, config.alpha);
    // A kept answer skips the model, and so takes a fraction of the time.
    let is_quicker = timing.p_value <= config.alpha && timing.median_primed_ms < timing.median_fresh_ms / 2.0;
    let is_shared = repeated_ids > 0 || is_quicker;
    let spent = arms.iter().flatten().flatten().filter_map(|own| own.prompt_tokens).sum();
    Ok((AnswerCache { is_shared, samples: SAMPLES, repeated_ids, p_value: timing.p_value }, spent))
}
