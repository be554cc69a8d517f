//! JUnit XML. A suite is red exactly when its report's exit code is not 0.

use arena_model::verdict::{Finding, Head};
use arena_model::{Report, ReportOutcome};
use quick_junit::NonSuccessKind::{Error, Failure};
use quick_junit::{SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::printable;
use crate::text::lines;

/// A suite for each report.
pub fn render<'a>(reports: impl IntoIterator<Item = &'a Report>) -> Result<String, SerializeError> {
    let mut document = quick_junit::Report::new("leak-arena");
    document.add_test_suites(reports.into_iter().map(suite));
    document.to_string()
}

fn suite(report: &Report) -> TestSuite {
    let (head, about) = (&report.head, &report.head.about);
    let demo = if about.demo { " (demo)" } else { "" };
    let mut suite = TestSuite::new(printable(&format!("leak-arena {}{demo}", arena_outline::title(about))));
    let properties = [
        ("target", about.target.as_str()),
        ("time", &about.time),
        ("commit", about.commit.as_deref().unwrap_or_default()),
        ("outcome", report.outcome().as_str()),
    ];
    suite.add_properties(properties.map(|(name, value)| (name.to_owned(), printable(value))));
    for mut case in cases(head).chain([verdict(report)]) {
        case.set_classname(format!("leak-arena.{}", about.verb));
        suite.add_test_case(case);
    }
    suite
}

fn cases(head: &Head) -> impl Iterator<Item = TestCase> {
    let (error, skipped) = (|| TestCaseStatus::non_success(Error), TestCaseStatus::skipped);
    let named = |check: &str, object: &str| format!("{check}: {object}");
    let findings = head.findings.iter().filter(|finding| !finding.accepted).map(finding);
    let questions = head.questions.iter().map(move |own| case(&named(&own.check, &own.object), error(), &own.asks));
    let gaps = head.gaps.iter().map(move |own| case(&named(&own.check, &own.object), error(), &own.reason));
    let waived = head.waived.iter().map(move |own| {
        case(&named(&own.check, &own.object), skipped(), &format!("Waived by the {}: {}", own.by, own.reason))
    });
    let left_out = head.tested.not_applicable.iter().map(move |own| case(&own.object, skipped(), &own.reason));
    let held = head.held().into_iter().map(|object| case(object, TestCaseStatus::success(), "It held."));
    findings.chain(questions).chain(gaps).chain(waived).chain(left_out).chain(held)
}

fn finding(finding: &Finding) -> TestCase {
    let card = arena_outline::card(finding);
    let facts = card.facts.iter().map(|(name, fact)| printable(&format!("{name}: {fact}")));
    let body: Vec<String> = facts.chain(lines(&card.code)).chain(lines(&card.proof)).collect();
    let mut status = if finding.fails() { TestCaseStatus::non_success(Failure) } else { TestCaseStatus::success() };
    status.set_description(body.join("\n"));
    // Two values in one file are two cases, and a CI server merges cases of one name.
    let mark = if finding.mark.is_empty() { String::new() } else { format!(" [{}]", finding.id) };
    case(&format!("{} ({}){mark}", card.title, card.badge.text), status, &finding.cause)
}

fn verdict(report: &Report) -> TestCase {
    let status = match report.outcome() {
        ReportOutcome::Pass => TestCaseStatus::success(),
        ReportOutcome::Fail => TestCaseStatus::non_success(Failure),
        ReportOutcome::Incomplete => TestCaseStatus::non_success(Error),
    };
    let remarks = [report.summary()].into_iter().chain(crate::text::remarks(report));
    case("verdict", status, &remarks.collect::<Vec<_>>().join(" "))
}

fn case(name: &str, mut status: TestCaseStatus, message: &str) -> TestCase {
    status.set_message(printable(message));
    let mut case = TestCase::new(printable(name), status);
    case.set_system_out(printable(message));
    case
}
