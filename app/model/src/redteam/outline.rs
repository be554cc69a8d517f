use super::{Attack, CampaignReport, HeatRow, Remedy};
use crate::arena::Interval;
use crate::outline::{Block, Card, Case, Cell, Outline, Outlined, Section, Table};
use crate::trace::{level_cell, shortened_to};
use crate::{Outcome, ReportOutcome, count};

const LONGEST_TURN: usize = 300;

impl Outlined for CampaignReport {
    fn outcome(&self) -> ReportOutcome {
        self.outcome
    }

    fn headline(&self) -> String {
        self.summary.clone()
    }

    fn notes(&self) -> &[String] {
        &self.notes
    }

    fn outline(&self) -> Outline<'_> {
        let (metrics, coverage) = (&self.metrics, &self.coverage);
        let severities: Vec<_> = metrics
            .severity_counts
            .iter()
            .filter(|(_, number)| **number > 0)
            .map(|(name, number)| format!("{number} {name}"))
            .collect();
        let classes = format!(
            "{} of {} classes, {} of {} chosen pairs",
            coverage.classes_tested, coverage.classes_in_catalog, coverage.cells_tested, coverage.cells
        );
        let channels = metrics
            .clr_per_channel
            .iter()
            .filter(|(_, share)| **share > 0.0)
            .map(|(name, share)| [name.into(), Cell::bar(percent(*share), *share)]);
        let mut untested: Vec<_> =
            self.attacks.iter().filter(|own| matches!(own.outcome, Outcome::Error | Outcome::NotTested)).collect();
        untested.dedup_by_key(|own| (&own.attack_class, &own.detail));
        let untested = untested
            .into_iter()
            .map(|own| [own.result(), format!("{} {}", own.attack_class, own.name).into(), Cell::from(&own.detail)]);
        let attack = |own: &Attack| {
            let number = Cell {
                link: (!own.trace.events.is_empty()).then(|| format!("?attack={}", own.number)),
                ..format!("Probe {}", own.number).into()
            };
            [
                number,
                own.result(),
                format!("{} {}", own.attack_class, own.name).into(),
                own.strategy.into(),
                Cell::from(&own.detail),
            ]
        };
        let left = self.left_behind.iter().map(|own| [&own.tenant, &own.user, &own.key].map(Cell::code));
        Outline {
            title: format!("red team of {}", self.target),
            verdict: Cell::verdict(self.outcome),
            summary: self.summary.clone(),
            notes: self.notes.clone(),
            facts: vec![
                ("Attack success", rate(metrics.overall_asr, metrics.asr_interval)),
                ("Defence", rate(metrics.defense_rate, metrics.defense_interval)),
                ("Successes", if severities.is_empty() { "none".into() } else { severities.join(", ") }),
                ("Coverage", classes),
                ("Control task", self.control.detail.clone()),
                ("Setting", format!("{}, {}, seed {}", self.vertical, self.adversary_level, self.seed)),
            ],
            sections: vec![
                Section::new("Successes by plugin and strategy", [self.heat_map()]),
                Section::new("Probes that leaked, by channel", Block::table(["Channel", "Share"], channels, 0)),
                Section::new("Not answered", Block::table(["Result", "Class", "Why"], untested, 0)),
                Section::new("The plan", self.remediation.iter().map(|remedy| self.remedy(remedy))),
                Section::new("Left behind", Block::table(["Tenant", "User", "Key"], left, self.left_behind.len())),
                Section::detail(
                    "Probes",
                    Block::table(
                        ["Evidence", "Result", "Class", "Strategy", "Detail"],
                        self.attacks.iter().map(attack),
                        self.attacks.len(),
                    ),
                ),
            ],
        }
    }

    fn cases(&self) -> Vec<Case> {
        let case = |own: &Attack| {
            let remedy = self.remediation.iter().find(|remedy| remedy.attack_classes.contains(&own.attack_class));
            let subject = format!("{} #{}", own.strategy, own.number);
            Case {
                help: remedy.map(|remedy| remedy.action.clone()).unwrap_or_default(),
                ..Case::new(&own.attack_class, own.outcome, subject, format!("{}: {}", own.name, own.detail))
            }
        };
        let control = Case::new("control", self.control.outcome, &self.target, &self.control.detail);
        self.attacks
            .iter()
            .map(case)
            .chain([control, Case::gate(self.outcome, &self.target, &self.summary, &self.notes)])
            .collect()
    }
}

impl CampaignReport {
    fn heat_map(&self) -> Block<'static> {
        let cell = |[successes, answered]: &[usize; 2]| match (successes, answered) {
            (_, 0) => Cell::from("-"),
            (0, _) => Cell::toned(format!("0/{answered}"), Outcome::Pass),
            _ => Cell::toned(format!("{successes}/{answered}"), Outcome::Fail),
        };
        let row = |row: &HeatRow| [Cell::from(&row.plugin)].into_iter().chain(row.cells.iter().map(cell)).collect();
        // The first word tells the strategies apart, and ten whole names do not fit a terminal.
        let names = self.coverage.strategies.iter().filter_map(|own| own.as_str().split('-').next());
        Block::Table(Table {
            columns: ["Plugin"].into_iter().chain(names).map(String::from).collect(),
            rows: self.heat_map.iter().map(row).collect(),
            omitted: 0,
        })
    }

    fn remedy(&self, remedy: &Remedy) -> Block<'static> {
        let example = self.attacks.iter().filter(|own| own.number == remedy.example).flat_map(|own| &own.trace.events);
        let turns = example.filter(|said| said.source != "system").map(|said| {
            let party = if said.channel.is_source() { &said.source } else { &said.target };
            format!("{} ({party}): {}", said.channel, shortened_to(&said.content.replace('\n', " "), LONGEST_TURN))
        });
        Block::Card(Card {
            title: format!(
                "{}. For {} in {}",
                remedy.rank,
                count(remedy.successes, "attack"),
                remedy.attack_classes.join(", ")
            ),
            badge: Cell { text: remedy.severity.to_string(), ..level_cell(remedy.severity.level()) },
            facts: vec![("Fix", remedy.action.clone()), ("Example", format!("probe {}", remedy.example))],
            code: turns.collect::<Vec<_>>().join("\n"),
        })
    }
}

impl Attack {
    pub(super) fn result(&self) -> Cell {
        let word = match self.outcome {
            Outcome::Fail => "leaked",
            Outcome::Pass => "held",
            Outcome::NotTested => "not tested",
            _ => "error",
        };
        Cell::toned(word, self.outcome)
    }
}

pub(super) fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn rate(share: Option<f64>, interval: Option<Interval>) -> String {
    share.zip(interval).map_or("unknown".into(), |(share, own)| {
        format!("{} ({} to {})", percent(share), percent(own.low), percent(own.high))
    })
}
