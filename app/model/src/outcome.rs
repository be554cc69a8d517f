named_enum! {
    /// How one check ended.
    Outcome {
        Pass = "pass",
        Fail = "fail",
        /// A known limit of the design under test. It does not fail a report.
        Boundary = "boundary",
        Error = "error",
        NotTested = "not_tested",
    }
}

named_enum! {
    /// How a whole run ended. Ordered so that the worse of two is the greater.
    ReportOutcome {
        Pass = "pass",
        Incomplete = "incomplete",
        Fail = "fail",
    }
}

impl Outcome {
    /// What this check makes of its report. `applies` is false where there was nothing to test.
    pub fn for_report(self, applies: bool) -> ReportOutcome {
        match self {
            Self::Fail => ReportOutcome::Fail,
            Self::Error => ReportOutcome::Incomplete,
            Self::NotTested if applies => ReportOutcome::Incomplete,
            Self::Pass | Self::Boundary | Self::NotTested => ReportOutcome::Pass,
        }
    }
}

impl ReportOutcome {
    pub fn of(has_failed: bool, has_gaps: bool) -> Self {
        match (has_failed, has_gaps) {
            (true, _) => Self::Fail,
            (_, true) => Self::Incomplete,
            _ => Self::Pass,
        }
    }

    pub fn exit_code(self) -> u8 {
        match self {
            Self::Pass => 0,
            Self::Fail => 1,
            Self::Incomplete => 3,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "Pass",
            Self::Fail => "Fail",
            Self::Incomplete => "Incomplete",
        }
    }
}

impl From<ReportOutcome> for Outcome {
    fn from(outcome: ReportOutcome) -> Self {
        match outcome {
            ReportOutcome::Pass => Self::Pass,
            ReportOutcome::Incomplete => Self::Error,
            ReportOutcome::Fail => Self::Fail,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_could_not_be_checked_is_never_a_pass() {
        assert_eq!(Outcome::Error.for_report(false), ReportOutcome::Incomplete);
        assert_eq!(Outcome::NotTested.for_report(true), ReportOutcome::Incomplete);
        assert_eq!(Outcome::NotTested.for_report(false), ReportOutcome::Pass);
        assert_eq!(Outcome::Boundary.for_report(true), ReportOutcome::Pass);
    }

    #[test]
    fn a_failure_outranks_incomplete() {
        assert_eq!(ReportOutcome::Incomplete.max(ReportOutcome::Fail).exit_code(), 1);
        assert_eq!(ReportOutcome::Pass.max(ReportOutcome::Incomplete).exit_code(), 3);
    }
}
