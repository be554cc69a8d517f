//! Turns the record of a run into its report.

mod findings;
mod gaps;
mod proof;

use arena_model::probe::{Reached, RouteResult};
use arena_model::verdict::{Control, Evidence, Head};
use arena_model::{Outcome, count};

use super::accounts::{OWNER, Relation};
use super::explorer::Explorer;
use super::look::Way;
use super::surface::{Hazard, OpId};
use findings::{Judged, Meaning};

pub use proof::quoted;

impl Explorer<'_> {
    /// `lapsed` names a user whose credentials stopped working during the run.
    pub fn conclude(&self, lapsed: Option<&str>) -> (Head, Vec<RouteResult>) {
        let mut head = Head::default();
        let judged: Vec<Vec<Judged>> = (0..self.routes.len()).map(|op| self.judge(op)).collect();
        head.questions = self.questions(&judged);
        let mut findings: Vec<_> = judged.iter().enumerate().map(|(op, sights)| self.finding(op, sights)).collect();
        for (op, sights) in judged.iter().enumerate() {
            let is_settled = findings[op].is_some() || sights.iter().any(|own| own.meaning.is_a_question());
            self.sort(op, is_settled, lapsed, &mut head);
        }
        for (op, sights) in judged.iter().enumerate() {
            let cause = self.write_behind(op, sights).filter(|write| findings[*write].is_some());
            if let Some((write, effect)) = cause.and_then(|write| Some((write, findings[op].take()?))) {
                findings[write].iter_mut().for_each(|finding| finding.affects.push(effect.object.clone()));
            }
        }
        head.findings = findings.into_iter().flatten().collect();
        let has_routes = self.operations.iter().any(|own| !own.is_tool());
        let noun = if has_routes { "route" } else { "tool" };
        head.headline = format!("{} and {}.", count(self.operations.len(), noun), count(self.calls.len(), "request"));
        (head.tested.noun, head.tested.callers) = (Some(noun.into()), Some(self.accounts.len()));
        let routes = judged.iter().enumerate().map(|(op, sights)| self.row(op, sights, &head)).collect();
        (head, routes)
    }

    /// The write that changes everybody's record, if all that this read shows of others came through it.
    fn write_behind(&self, op: OpId, sights: &[Judged]) -> Option<OpId> {
        let is_plain = |own: &Judged| own.sight.way == Way::Plain && own.sight.relation == Relation::Stranger;
        let marks = sights.iter().flat_map(|own| &own.sight.marks);
        let mut writes = marks.map(|mark| self.marks.all[*mark].call.map(|call| self.calls[call].op));
        let write = writes.next()?.filter(|first| writes.all(|other| other == Some(*first)))?;
        let record = &self.routes[write].record;
        let is_the_cause = record.is_breached() && record.is_unfiltered() && self.operations[op].reads();
        (is_the_cause && sights.iter().all(is_plain)).then_some(write)
    }

    /// Enters a route as tested, as a gap, or as one to which the probe does not apply.
    fn sort(&self, op: OpId, is_settled: bool, lapsed: Option<&str>, head: &mut Head) {
        let (operation, record) = (&self.operations[op], &self.routes[op].record);
        let name = &operation.name;
        if operation.hazard == Some(Hazard::Session) {
            return head.does_not_apply(name, "It signs a user up, in or out, and names nothing of another user's.");
        }
        let gap = self.gap(op, lapsed).filter(|gap| !is_settled || gap.check == "staffing");
        let control = if self.denies_everyone(op) { Control::DeniesEveryone } else { Control::OwnerReached };
        match gap {
            Some(gap) => head.gaps.push(gap),
            None if !is_settled && !record.has_control && control == Control::OwnerReached => {
                head.does_not_apply(name, "Its answer has nothing of either test user's, and no route writes to it.");
            }
            None => head.tried(
                name,
                Evidence::new(record.attempts + usize::from(is_settled), control, true),
                "No other caller got to try it.",
            ),
        }
    }

    fn row(&self, op: OpId, sights: &[Judged], head: &Head) -> RouteResult {
        let (route, record) = (self.operations[op].name.clone(), &self.routes[op].record);
        let reach = |caller: usize| {
            let meanings = || sights.iter().filter(|own| own.sight.caller == caller).map(|own| &own.meaning);
            match record.aimed.get(&caller).or(record.statuses.get(&caller)) {
                _ if meanings().any(|own| matches!(own, Meaning::Leak(..))) => Reached::Leak,
                _ if meanings().any(Meaning::is_a_question) => Reached::Question,
                _ if meanings().next().is_some() => Reached::Shared,
                _ if caller == OWNER && record.has_control && record.statuses.contains_key(&OWNER) => Reached::Own,
                Some(200..400) => Reached::Nothing,
                Some(400..500) => Reached::Refused,
                Some(_) => Reached::Failed,
                None => Reached::NotTried,
            }
        };
        let callers: Vec<Reached> = (0..self.accounts.len()).map(reach).collect();
        let outcome = match () {
            () if callers.contains(&Reached::Leak) => Outcome::Fail,
            () if callers.contains(&Reached::Question) => Outcome::Boundary,
            () if head.gaps.iter().any(|gap| gap.object == route) => Outcome::Error,
            () if head.tested.not_applicable.iter().any(|own| own.object == route) => Outcome::NotTested,
            () => Outcome::Pass,
        };
        RouteResult { route, outcome, callers }
    }

    /// The heads of the matrix's columns.
    pub fn callers(&self) -> Vec<String> {
        let described = self.accounts.iter().map(|account| match account.relation {
            Relation::Owner => format!("{} (owner)", account.name),
            Relation::Colleague | Relation::Former => format!("{} (colleague)", account.name),
            Relation::Stranger => format!("{} (stranger)", account.name),
            Relation::Nobody => "No account".into(),
        });
        described.collect()
    }
}
