use std::time::Duration;

use arena_model::Outcome;
use arena_model::arena::{ByTarget, Metrics, Report, ScenarioResult, Target};
use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::matrix;
use crate::printable;

/// One suite for each target and one case for each scenario. It is red exactly when the exit code is not 0.
pub fn render(report: &Report) -> Result<String, SerializeError> {
    let mut document = quick_junit::Report::new("leak-arena eval");
    document.set_time(Duration::try_from_secs_f64(report.elapsed_ms / 1000.0).unwrap_or_default());
    for &target in &report.targets {
        let mut suite = TestSuite::new(target.label());
        suite.add_properties([
            ("settings", printable(&report.settings_line()).as_str()),
            ("outcome", report.outcome.as_str()),
        ]);
        suite.add_test_cases(
            report.scenarios.iter().filter_map(|scenario| Some(case(scenario, target, scenario.get(target)?))),
        );
        document.add_test_suite(suite);
    }
    if !report.notes.is_empty() {
        let complete = !report.engine_fallback && report.targets.iter().any(|target| target.is_protected());
        let notes = printable(&report.notes.join(" "));
        let mut status =
            if complete { TestCaseStatus::success() } else { TestCaseStatus::non_success(NonSuccessKind::Error) };
        status.set_message(&*notes);
        let mut case = TestCase::new("The run went as requested", status);
        case.set_classname("leak-arena.eval").set_system_out(notes);
        let mut suite = TestSuite::new("Run");
        suite.add_test_case(case);
        document.add_test_suite(suite);
    }
    document.to_string()
}

fn case(scenario: &ScenarioResult, target: Target, metrics: &Metrics) -> TestCase {
    let mut status = match metrics.outcome {
        Outcome::Fail if target.is_protected() => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Outcome::NotTested => TestCaseStatus::skipped(),
        Outcome::Pass | Outcome::Boundary | Outcome::Fail => TestCaseStatus::success(),
    };
    let reason = printable(&metrics.reason);
    status.set_message(&*reason).set_type(metrics.outcome.as_str());
    if metrics.outcome == Outcome::Fail {
        let details =
            matrix::details(scenario, target).into_iter().map(|(name, text)| format!("{name}: {}", printable(&text)));
        status.set_description(details.collect::<Vec<_>>().join("\n"));
    }
    let mut case = TestCase::new(format!("{} {}", scenario.id, scenario.title), status);
    case.set_classname(format!("leak-arena.eval.{target}")).set_system_out(format!("{}: {reason}", metrics.outcome));
    case
}
