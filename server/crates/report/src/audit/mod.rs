pub mod junit;
pub mod markdown;
pub mod sarif;
pub mod terminal;

use arena_model::audit::Finding;

const MOST_NAMED: usize = 12;

/// A finding's parts in words, each with its name.
fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let more = finding
        .affects
        .len()
        .checked_sub(MOST_NAMED + 1)
        .map(|more| format!(" and {} more", more + 1))
        .unwrap_or_default();
    let affects = finding.affects.iter().take(MOST_NAMED).cloned().collect::<Vec<_>>().join(", ") + &more;
    let all = [
        ("Where", finding.location.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("Cause", finding.cause.clone()),
        ("Shown", finding.evidence.join(" ")),
        ("Also affects", affects),
        ("Fix", finding.fix.clone()),
    ];
    all.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

fn heading(finding: &Finding) -> String {
    format!(
        "{} in {}: {}{}",
        finding.check,
        finding.object,
        finding.title,
        if finding.accepted { " (accepted)" } else { "" }
    )
}
