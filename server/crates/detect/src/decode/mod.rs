//! Undoes encodings, so that rules and known values can be looked for underneath.

mod blobs;
mod escapes;
mod runs;

pub(crate) use blobs::noise;
pub(crate) use escapes::{escapes, is_invisible};
pub(crate) use runs::runs;

use crate::hit::Hit;

/// Merges what was found under an encoding, from `decoded` on, with what was found in the clear.
pub(crate) fn settle(hits: &mut Vec<Hit>, decoded: usize) {
    let mut all: Vec<(Hit, bool)> =
        hits.drain(..).enumerate().map(|(position, hit)| (hit, position >= decoded)).collect();
    all.sort_by_key(|(hit, _)| hit.range.start);
    let mut were_decoded: Vec<bool> = Vec::new();
    for (hit, is_decoded) in all {
        // Many values may share one run, so only the last few are compared.
        let is_same = |at: &usize| {
            let (earlier, is_one_layer) = (&hits[*at], were_decoded[*at] == is_decoded);
            let is_blob = [earlier, &hit].iter().any(|hit| hit.rule.kind.name == "high_entropy_string");
            hit.range.start < earlier.range.end
                && (earlier.value == hit.value
                    || !is_one_layer && (is_blob || earlier.rule.kind.name == hit.rule.kind.name))
        };
        let Some(at) = (hits.len().saturating_sub(4)..hits.len()).find(is_same) else {
            hits.push(hit);
            were_decoded.push(is_decoded);
            continue;
        };
        let worth =
            |hit: &Hit, is_decoded: bool| (hit.followed.is_some(), is_decoded == hit.disguises.hides(), is_decoded);
        let (start, end) = (hits[at].range.start, hits[at].range.end.max(hit.range.end));
        if worth(&hit, is_decoded) > worth(&hits[at], were_decoded[at]) {
            (hits[at], were_decoded[at]) = (hit, is_decoded);
        }
        hits[at].range = start..end;
    }
}
