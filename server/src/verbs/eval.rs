use std::path::Path;

use anyhow::Result;
use arena_memory::{Plan, Setup, evaluate};
use arena_model::{Detail, Report, RunKind};
use arena_report::markdown;

use super::Setting;
use super::frame::{Frame, Subject};

pub const BUILT_IN: &str = "the built-in arena";

/// With the built-in policies it is a demo, whatever the corpus.
pub async fn run(setup: &Setup, plan: &Plan, setting: Setting<'_>) -> Result<Option<Report>> {
    let subject = match setup.policies.source.as_deref().map(Path::new) {
        Some(policies) => Subject {
            identity: setup.corpus.source.clone().unwrap_or_default(),
            file: Some(policies.into()),
            ..Subject::at(policies)
        },
        None => Subject::demo(BUILT_IN),
    };
    let frame = Frame::new(RunKind::Arena, subject, setting.terms);
    let Some((head, benchmark)) = evaluate(setup, plan, setting.progress, setting.cancel).await? else {
        return Ok(None);
    };
    let mut report = frame.conclude(head, benchmark);
    let caveats: String = caveats(&report).iter().map(|caveat| markdown::note(caveat) + "\n").collect();
    if let Detail::Arena(benchmark) = &mut report.detail {
        benchmark.markdown_table = caveats + &markdown::table(&arena_outline::arena::intervals(benchmark));
    }
    Ok(Some(report))
}

/// What must go with a benchmark's figures wherever they are pasted, such as an engine that fell back.
pub fn caveats(report: &Report) -> Vec<String> {
    let whole_run = report.head.gaps.iter().filter(|gap| gap.check != "no_control");
    let reasons = whole_run.map(|gap| &gap.reason).filter(|reason| !report.head.notes.contains(reason));
    report.head.notes.iter().chain(reasons).cloned().collect()
}
