named_enum! {
    /// How one row of a verb's own table ended.
    Outcome {
        Pass = "pass",
        Fail = "fail",
        /// No change to the system can close it, or nearly every such system shares it. It does not fail a report.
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
