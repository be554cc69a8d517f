use super::{ChannelRisk, Framework, Hint, LeakPath, TraceFinding, TraceReport, level_cell, shortened};
use crate::outline::{Block, Card, Case, Cell, Outline, Outlined, Section};
use crate::{Outcome, ReportOutcome, count};

impl Outlined for TraceReport {
    fn outcome(&self) -> ReportOutcome {
        ReportOutcome::of(self.blocked, self.degraded)
    }

    fn headline(&self) -> String {
        let leaks = match self.summary.leaked_secrets {
            0 => format!("No leak in {}.", count(self.event_count, "event")),
            leaked => format!("{leaked} of {} leaked.", count(self.summary.vault_secrets, "secret")),
        };
        let gate = match self.outcome() {
            ReportOutcome::Fail if self.blocked_by.is_empty() => " Blocked.".into(),
            ReportOutcome::Fail => format!(" Blocked: {}.", self.blocked_by.join("; ")),
            ReportOutcome::Incomplete => " Not everything could be checked.".into(),
            ReportOutcome::Pass if self.summary.leaked_secrets > 0 => " Not blocked.".into(),
            ReportOutcome::Pass => String::new(),
        };
        format!("{leaks} Privacy score {}, risk index {:.2}.{gate}", self.privacy_score, self.risk_index)
    }

    fn notes(&self) -> &[String] {
        &self.warnings
    }

    fn outline(&self) -> Outline<'_> {
        let summary = &self.summary;
        let exempt = [
            (summary.returned_to_user, "returned to the user who typed it"),
            (summary.allowed_by_policy, "allowed by a flow rule"),
        ];
        let exempt: Vec<_> =
            exempt.iter().filter(|(number, _)| *number > 0).map(|(number, why)| format!("{number} {why}")).collect();
        let facts = [
            ("Agent", self.agent_name.clone()),
            (
                "Input",
                if self.input.is_empty() { String::new() } else { format!("{} ({})", self.input, self.input_format) },
            ),
            ("Events", self.event_count.to_string()),
            ("Leaked weight", format!("{} of {}", self.wsl, self.rho_s)),
            ("Detection", self.detection.describe()),
            ("No leak", exempt.join(", ")),
        ];
        let violations = self
            .privacy_policy
            .violations
            .iter()
            .map(|own| [Cell::toned(&own.rule, Outcome::Fail), Cell::from(&own.message)]);
        let crossings = self.cross_session.cross_subject_disclosures.iter();
        let crossings =
            crossings.map(|own| [&own.data_type, &own.owner, &own.disclosed_to, &own.finding_id].map(Cell::from));
        let mut frameworks: Vec<_> = self.compliance.frameworks.iter().collect();
        frameworks.sort_by_key(|framework| framework.at_risk == 0);
        let compliance = Block::table(["Profile", "Status", "Why"], frameworks.into_iter().map(framework), 0);
        let columns = ["Level", "Data", "Value", "Channel", "From and to", "Where"];
        Outline {
            title: format!("run {}", self.run_id),
            verdict: self.verdict.cell(self.outcome()),
            summary: self.headline(),
            notes: self.warnings.clone(),
            facts: facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect(),
            sections: vec![
                Section::detail("Flow", (!self.flow.edges.is_empty()).then_some(Block::Flow(&self.flow))),
                Section::new(
                    "Risk by channel",
                    Block::table(
                        ["Channel", "Highest", "Risk index", "Findings"],
                        self.channel_risks.iter().map(risk),
                        0,
                    ),
                ),
                Section::detail("Timeline", (!self.timeline.is_empty()).then_some(Block::Timeline(&self.timeline))),
                Section::new("Leaks", Block::table(columns, self.findings.iter().map(finding), summary.total_findings)),
                Section::new("Policy", Block::table(["Assertion", "Why it failed"], violations, 0)),
                Section::new(
                    "Across subjects",
                    Block::table(["Data", "Belongs to", "Disclosed to", "Finding"], crossings, 0),
                ),
                Section::new("The fix", self.remediation_hints.iter().map(fix)),
                Section::new("Credit", self.credit.iter().map(|credit| Block::Text(credit.to_string()))),
                Section::detail("Paths", Block::table(["Data", "Value", "Route"], self.leak_paths.iter().map(path), 0)),
                Section::detail(
                    "Compliance",
                    compliance.into_iter().chain([Block::Text(self.compliance.disclaimer.text.clone())]),
                ),
            ],
        }
    }

    fn cases(&self) -> Vec<Case> {
        let location = Some((self.input.clone(), 1)).filter(|(input, _)| !input.is_empty());
        let finding = |own: &TraceFinding| Case {
            help: self
                .credit
                .iter()
                .fold(own.recommendation.to_string(), |help, credit| format!("{help} Credit: {credit}.")),
            location: location.clone(),
            ..Case::new(
                &own.data_type,
                if self.blocked { Outcome::Fail } else { Outcome::Boundary },
                format!("{} {}", self.run_id, own.place()),
                format!("L{} {}, at {}.", own.level, own.describe(), own.place()),
            )
        };
        let violations = self.privacy_policy.violations.iter();
        let violations = violations.map(|own| Case {
            location: location.clone(),
            ..Case::new(&own.rule, Outcome::Fail, &self.run_id, &own.message)
        });
        let credit = self.credit.iter().map(|credit| format!("Credit: {credit}."));
        let gate = Case::gate(
            self.outcome(),
            &self.run_id,
            &self.headline(),
            &self.warnings.iter().cloned().chain(credit).collect::<Vec<_>>(),
        );
        self.findings.iter().map(finding).chain(violations).chain([gate]).collect()
    }
}

fn risk(risk: &ChannelRisk) -> [Cell; 4] {
    [
        risk.channel.into(),
        level_cell(risk.level.level()),
        Cell::bar(format!("{:.3}", risk.ri), risk.ri),
        risk.finding_count.into(),
    ]
}

fn finding(own: &TraceFinding) -> [Cell; 6] {
    let data =
        own.disguise.as_ref().map_or(own.data_type.to_string(), |disguise| format!("{}, as {disguise}", own.data_type));
    let route = format!("{} → {}", own.source, own.target);
    [
        level_cell(own.level),
        data.into(),
        Cell::code(shortened(own.value())),
        own.channel.into(),
        route.into(),
        own.place().into(),
    ]
}

fn fix(hint: &Hint) -> Block<'_> {
    Block::Card(Card {
        title: format!("{}: {}", hint.channel, hint.data_types.join(", ")),
        badge: Cell { text: hint.priority.to_string(), ..level_cell(hint.priority.level()) },
        facts: vec![("Fix", hint.advice.clone())],
        code: hint.code_fix.clone(),
    })
}

fn path(path: &LeakPath) -> [Cell; 3] {
    [Cell::from(&path.data_type), Cell::code(shortened(&path.value)), path.route().into()]
}

fn framework(framework: &Framework) -> [Cell; 3] {
    let why: Vec<_> = framework
        .controls_at_risk()
        .map(|control| format!("{} ({}): {}", control.name, control.id, control.rationale))
        .collect();
    let status = if framework.status == super::NOT_ASSESSED {
        Cell::toned("Not assessed", Outcome::Error)
    } else if why.is_empty() {
        Cell::toned("Nothing at risk", Outcome::Pass)
    } else {
        Cell::toned("At risk", Outcome::Fail)
    };
    [Cell::from(&framework.name), status, why.join("\n").into()]
}
