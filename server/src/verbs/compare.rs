use arena_model::BadInput;
use arena_model::verdict::Tally;
use arena_outline::Comparison;

/// Each side is one run: a report, or the reports of several traces. `is_one_target` overrides what the reports say.
pub fn run(before: Vec<Tally>, after: Vec<Tally>, is_one_target: bool) -> Result<Comparison, BadInput> {
    let are_lone = before.len() == 1 && after.len() == 1;
    let (mut before, after) = (one_run("before", before, are_lone)?, one_run("after", after, are_lone)?);
    if before.kind != after.kind {
        let verbs =
            format!("a report of `{}` cannot be compared with one of `{}`", before.kind.verb(), after.kind.verb());
        return Err(BadInput::new("after", verbs));
    }
    if are_lone {
        before.name_trace_like(&after);
    }
    Ok(Comparison::new(&before, &after, is_one_target || before.about.has_the_target_of(&after.about)))
}

fn one_run(side: &str, mut parts: Vec<Tally>, is_lone: bool) -> Result<Tally, BadInput> {
    let bad = |cause: &str| BadInput::new(side, cause);
    if parts.len() > 1 && parts.iter().any(|part| part.about.part.is_none()) {
        return Err(bad("holds several reports, and only those of `run` make one run together"));
    }
    // One trace of a folder is compared as itself, and not as a folder that has lost the others.
    if is_lone { parts.pop() } else { Tally::together(parts) }.ok_or_else(|| bad("holds no report"))
}
