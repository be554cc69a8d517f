use arena_model::audit::Report;
use arena_model::{Outcome, ReportOutcome};
use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::{details, heading};
use crate::printable;
use crate::text::lines;

/// A case for each finding, each gap and each object that passes. It is red exactly when the exit code is not 0.
pub fn render(report: &Report) -> Result<String, SerializeError> {
    let mut suite = TestSuite::new("Schema audit");
    let mut add = |name: &str, kind: Option<NonSuccessKind>, message: &str, body: Vec<String>| {
        let mut status = kind.map_or_else(TestCaseStatus::success, TestCaseStatus::non_success);
        status.set_message(printable(message)).set_description(body.join("\n"));
        let mut case = TestCase::new(printable(name), status);
        case.set_classname("leak-arena.audit").set_system_out(printable(message));
        suite.add_test_case(case);
    };
    for finding in &report.findings {
        let words = details(finding).into_iter().map(|(name, text)| printable(&format!("{name}: {text}")));
        let body = words.chain(finding.fix_sql.iter().chain([&finding.proof_sql]).flat_map(|sql| lines(sql))).collect();
        add(&heading(finding), finding.fails().then_some(NonSuccessKind::Failure), &finding.cause, body);
    }
    for check in report.live.iter().filter(|check| matches!(check.outcome, Outcome::Pass | Outcome::Fail)) {
        let kind = (check.outcome == Outcome::Fail).then_some(NonSuccessKind::Failure);
        add(
            &format!("live {} of {}", check.check, check.object),
            kind,
            &check.detail,
            check.remedy.iter().cloned().collect(),
        );
    }
    let gaps = report.gaps();
    for (subject, reason) in &gaps {
        add(subject, Some(NonSuccessKind::Error), reason, Vec::new());
    }
    if report.outcome == ReportOutcome::Incomplete && gaps.is_empty() {
        add("The audit is complete", Some(NonSuccessKind::Error), &report.notes.join(" "), Vec::new());
    }
    for object in
        report.coverage.objects.iter().filter(|object| matches!(object.outcome, Outcome::Pass | Outcome::Boundary))
    {
        add(&object.object, None, &object.ownership, Vec::new());
    }
    let mut document = quick_junit::Report::new("leak-arena audit");
    document.add_test_suite(suite);
    document.to_string()
}
