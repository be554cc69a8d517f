use arena_model::Outcome;
use arena_model::outline::Case;
use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::printable;

pub fn render(verb: &str, cases: &[Case]) -> Result<String, SerializeError> {
    let mut suite = TestSuite::new(format!("leak-arena {verb}"));
    for own in cases {
        let mut status = match own.outcome {
            Outcome::Pass | Outcome::Boundary => TestCaseStatus::success(),
            Outcome::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Outcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
            Outcome::NotTested => TestCaseStatus::skipped(),
        };
        status.set_message(printable(&own.message)).set_description(printable(&own.help));
        let mut case = TestCase::new(printable(&format!("{}: {}", own.rule, own.subject)), status);
        case.set_classname(format!("leak-arena.{verb}")).set_system_out(printable(&own.message));
        suite.add_test_case(case);
    }
    let mut document = Report::new("leak-arena");
    document.add_test_suite(suite);
    document.to_string()
}
