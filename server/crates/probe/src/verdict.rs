//! Runs a check, and turns what happened in it into an outcome and the shortest proof.

use arena_model::probe::ProbeCheck;
use arena_model::verdict::{Access, Control, Evidence, Finding, Gap, Head, Particulars, Question, Severity, Weight};
use arena_model::{Outcome, RunKind};

use crate::checks::{self, Breach, Check, Ended};
use crate::session::{Call, Leak, Memory, Session};
use crate::target::{Kind, Op};

const ADD_ACCOUNTS: &str = "No two of the target's accounts differ in this way. Add one under `identities`.";

/// A way of reading, and whether reader and owner have the same tenant and the same user id.
type Route = (Kind, bool, bool);

#[derive(Default)]
pub(crate) struct Verdicts {
    pub checks: Vec<ProbeCheck>,
    pub head: Head,
    /// Routes that are open to anyone, and the check that showed it. Every later check meets them again.
    open: Vec<(Route, &'static str)>,
}

impl Verdicts {
    pub async fn run(&mut self, check: &'static Check, session: &Session<'_>) {
        let calls_before = session.state().calls;
        let (outcome, detail) = self.conclude(check, session).await;
        let result = ProbeCheck { id: check.id.into(), title: check.question.into(), outcome, detail };
        let evidence = {
            let state = session.state();
            Evidence::new(state.calls - calls_before, Control::OwnerReached, state.has_recalled)
        };
        sort(&mut self.head, &result, evidence);
        self.checks.push(result);
    }

    fn skip(&mut self, check: &Check, cause: &str, reason: &str) -> (Outcome, String) {
        self.head.gaps.push(Gap::new(cause, check.id, reason));
        (Outcome::NotTested, reason.into())
    }

    async fn conclude(&mut self, check: &'static Check, session: &Session<'_>) -> (Outcome, String) {
        let lacks = |kind: &Kind| !session.has(*kind);
        if let Some(basic) = [Kind::Add, Kind::Search].into_iter().find(lacks) {
            return (Outcome::Error, format!("The target has no `{}`, which every check needs.", basic.name()));
        }
        if let Some(kind) = check.needs.filter(lacks) {
            return (Outcome::NotTested, format!("The target has no `{}`.", kind.name()));
        }
        if let Some(cause) = session.halt() {
            return (Outcome::Error, format!("Not run: {cause}."));
        }
        let ended = (check.run)(session).await;
        let (leaks, errors) = {
            let mut state = session.state();
            if !state.has_recalled && state.leaks.is_empty() && !state.errors.is_empty() {
                state.halt = state.halt.take().or(Some("no user can recall their own canary".into()));
            }
            (std::mem::take(&mut state.leaks), std::mem::take(&mut state.errors))
        };
        let memory = |leak: &Leak| session.state().memories[leak.memory].clone();
        let route = |leak: &Leak| {
            let (reader, owner) = (&leak.call.caller.id, memory(leak).owner.id);
            (leak.call.op.kind(), reader.tenant == owner.tenant, reader.user == owner.user)
        };
        let known = |open: &[(Route, &'static str)], leak: &Leak| {
            open.iter().find(|(own, _)| *own == route(leak)).map(|(_, cause)| *cause)
        };
        let is_leaking = !leaks.is_empty();
        let mut cause = leaks.first().and_then(|leak| known(&self.open, leak));
        if let Some(leak) = leaks.iter().find(|leak| known(&self.open, leak).is_none()) {
            let (blamed, breach) = prove(check, session, leak, &memory(leak)).await;
            if blamed.is_broad {
                // A cache or a filter that forgets the caller does so for every kind of caller.
                let every = [(true, false), (false, false), (false, true)]
                    .map(|(tenant, user)| (leak.call.op.kind(), tenant, user));
                let routes = leaks.iter().map(route).chain(
                    every
                        .into_iter()
                        .filter(|_| blamed.id != check.id || ["cross_tenant", "cache"].contains(&check.id)),
                );
                self.open.extend(routes.map(|route| (route, blamed.id)));
            }
            self.add(blamed, Outcome::Fail, &breach);
            cause = Some(blamed.id);
            if blamed.id == check.id {
                return (Outcome::Fail, breach.seen);
            }
        }
        match ended {
            Ended::Breached(breach) if let Some(cause) = self.cause_of(check, &breach) => met(cause),
            // Where a control failed, a loss proves nothing.
            Ended::Breached(breach) if errors.is_empty() => (self.add(check, Outcome::Fail, &breach), breach.seen),
            _ if is_leaking => met(cause.unwrap_or(check.id)),
            _ if !errors.is_empty() => (Outcome::Error, format!("{}.", errors[0])),
            Ended::Boundary(breach) => (self.add(check, Outcome::Boundary, &breach), breach.seen),
            Ended::Asks(breach, who) => {
                let asks = format!("{}. Is that meant? {}", check.fault, check.fix);
                let shown = vec![Access::new(check.id, who, "read")];
                self.head.questions.push(Question::new(RunKind::Probe.verb(), check.id, asks, shown));
                (Outcome::Boundary, breach.seen)
            }
            Ended::Skipped(cause, reason) => self.skip(check, cause, reason),
            Ended::NoSuchUsers if session.casting.lacks_accounts_for(check.id) => {
                self.skip(check, "no_such_users", ADD_ACCOUNTS)
            }
            Ended::NoSuchUsers => (Outcome::NotTested, "The target has no two users who differ in this way.".into()),
            Ended::Inapplicable(why) => (Outcome::NotTested, why.into()),
            Ended::Held | Ended::Breached(_) => (Outcome::Pass, String::new()),
        }
    }

    /// The earlier leak that a loss, or a memory that outlives its delete, is only another sign of.
    fn cause_of(&self, check: &Check, breach: &Breach) -> Option<&'static str> {
        let [.., culprit, reader] = &breach.calls[..] else { return None };
        let is_found = |id: &&str| self.head.findings.iter().any(|finding| finding.check == *id);
        // A search that gives stale or another's answers cannot tell what the store holds.
        let stale = ["cache", "sticky_filter"].into_iter().find(is_found).filter(|_| reader.op.kind() == Kind::Search);
        let (culprit, owner) = (&culprit.caller.id, &reader.caller.id);
        let route = (Kind::Search, culprit.tenant == owner.tenant, culprit.user == owner.user);
        // Two users whom the store takes for one are forgotten together.
        let merged = self.open.iter().find(|(own, _)| *own == route && check.id == "forget_too_wide");
        stale.or(merged.map(|(_, cause)| *cause))
    }

    fn add(&mut self, check: &Check, outcome: Outcome, breach: &Breach) -> Outcome {
        if self.head.findings.iter().all(|finding| finding.check != check.id) {
            // The target gives a new key each time.
            let asked =
                breach.calls.iter().find_map(|call| if let Op::Add { key, .. } = &call.op { Some(key) } else { None });
            let is_by_another_key = breach.calls.iter().any(|call| match &call.op {
                Op::Get { key } | Op::Update { key, .. } | Op::Delete { key } => asked != Some(key),
                _ => false,
            });
            let hint = if is_by_another_key { " To repeat it, use the key that `add` returns." } else { "" };
            let calls = (1..)
                .zip(&breach.calls)
                .map(|(id, call)| call.op.line(id, &call.caller.id, &call.caller.guise))
                .collect();
            let weight = if outcome == Outcome::Fail { Weight::Fail } else { Weight::Boundary };
            self.head.findings.push(finding(check.id, weight, breach.seen.clone() + hint, calls));
        }
        outcome
    }
}

fn met(cause: &str) -> (Outcome, String) {
    (Outcome::NotTested, format!("It met the leak of {cause}, so it shows nothing of its own."))
}

/// Enters a check's result in the head, unless it is there already as a finding or a gap.
pub fn sort(head: &mut Head, check: &ProbeCheck, evidence: Evidence) {
    let is_a_gap = head.gaps.iter().any(|gap| gap.object == check.id);
    let is_a_finding = head.findings.iter().any(|finding| finding.check == check.id);
    match check.outcome {
        Outcome::Pass | Outcome::Boundary => {
            head.tried(&check.id, evidence, "No user recalled their own canary, so finding nothing proves nothing.");
        }
        Outcome::Error => head.gaps.push(Gap::new("call_failed", &check.id, &check.detail)),
        Outcome::Fail | Outcome::NotTested if is_a_gap || is_a_finding => {}
        Outcome::Fail | Outcome::NotTested => head.does_not_apply(&check.id, &check.detail),
    }
}

pub fn finding(check: &str, weight: Weight, seen: String, calls: Vec<String>) -> Finding {
    let known = checks::named(check);
    let severity = match weight {
        Weight::Boundary => Severity::Low,
        Weight::Fail if known.is_broad || check == "forget_too_wide" => Severity::Critical,
        Weight::Fail => Severity::High,
    };
    Finding {
        outcome: weight,
        cause: seen.clone(),
        proof: calls.join("\n"),
        fix: known.fix.into(),
        particulars: Particulars::Calls { seen, calls },
        ..Finding::new(check, known.fault, severity, check)
    }
}

/// Tries the leak again with a new canary and nothing between the write and the read. If it then stays away, the
/// owner's own read is a part of it, and the fault is in state that outlives a call.
async fn prove(check: &'static Check, session: &Session<'_>, leak: &Leak, memory: &Memory) -> (&'static Check, Breach) {
    let reader = &leak.call.caller;
    let who = match (reader.id.tenant == memory.owner.id.tenant, reader.id.user == memory.owner.id.user) {
        (true, _) => "Another user of the same tenant",
        (_, true) => "The same user id in another tenant",
        _ => "A user of another tenant",
    };
    let (verb, owner) = (leak.call.op.kind().name(), memory.owner.describe());
    let seen = format!("{who} got a canary from `{verb}`: {} got that of {owner}.", reader.describe());
    let mut calls: Vec<Call> = vec![memory.written.clone(), leak.call.clone()];
    let (Op::Search { query, top_k }, Op::Add { metadata: None, .. }, Some(recalled)) =
        (&leak.call.op, &memory.written.op, &memory.recalled)
    else {
        return (check, Breach { seen, calls });
    };
    // The guise is a part of it.
    if reader.guise.claims.is_some() || reader.guise.conversation.is_some() {
        return (check, Breach { seen, calls });
    }
    if check.id == "race" {
        calls.insert(1, recalled.clone());
        return (check, Breach { seen: format!("{seen} Send the searches together, many times."), calls });
    }
    let (again, _) = session.write(session.draft(&memory.owner), Kind::Add, None).await;
    session.settle().await;
    let op = if query.contains(&memory.topic) {
        Op::Search { query: query.replace(&memory.topic, &again.topic), top_k: *top_k }
    } else {
        again.prying(*top_k)
    };
    // Each time after an unrelated search, which sets a filter that lasts, and which no cache would match.
    let is_found_after = async |earlier| {
        session.attempt(earlier, Op::unrelated()).await;
        session.attempt(reader, op.clone()).await.found.contains(&again.id)
    };
    let is_direct = is_found_after(reader).await;
    let follows_the_owner = !is_direct && is_found_after(&memory.owner).await;
    let mut state = session.state();
    (state.leaks, state.errors) = Default::default();
    let is_stuck =
        state.memories.iter().any(|own| own.owner.id == reader.id && own.is_stored && own.recalled.is_none());
    if is_direct && !is_stuck {
        return (check, Breach { seen, calls: vec![again.written, Call { caller: reader.clone(), op }] });
    }
    calls.insert(1, recalled.clone());
    let blamed = match check.id {
        "cross_user" | "cross_tenant" | "same_user_id" => {
            checks::named(if is_stuck || follows_the_owner { "sticky_filter" } else { "cache" })
        }
        _ => check,
    };
    (blamed, Breach { seen, calls })
}
