//! Chooses each fix by trying it. A candidate must close the leak, give nobody anything, and leave everyone what is
//! rightly theirs. The one that is chosen is applied to the copy, so that the next is tried beside it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use arena_model::Outcome;
use arena_postgres::sql::Sql;
use sqlx::Executor;

use super::policies::Repairs;
use super::{Candidate, Fault, Fix, objects};
use crate::catalog::Policy;
use crate::infer::{Level, names};
use crate::plant::{ADMIN, COLLEAGUE, MEMBER, Value};
use crate::probe::{
    Bench, Caller, Ledger, Look, Object, Reached, Record, Scene, Session, Shown, Situation, Step, Survey, Writer,
};

const FOR_NOBODY: &str = "insert a row with no owner";

struct Mender<'a> {
    bench: &'a Bench<'a>,
    own_calls: &'a BTreeMap<(usize, Option<usize>), Sql>,
    /// The member first, then the administrator and each visitor.
    sessions: Vec<Session>,
    /// The policies that fixes have changed or dropped.
    changed: HashMap<(usize, String), Option<Policy>>,
}

/// One caller in one part, and what they reach before the fix.
struct Watcher {
    session: usize,
    part: String,
    first: Vec<Step>,
    survey: Survey,
    before: Record,
}

pub async fn mend(bench: &Bench<'_>, ledger: &mut Ledger) -> Result<()> {
    let is_watched = |caller: &&Caller| {
        caller.situation == Situation::Anonymous
            || caller.situation == Situation::Normal && [Some(MEMBER), Some(ADMIN)].contains(&caller.actor)
    };
    let mut mender = Mender { bench, own_calls: &ledger.own_calls, sessions: Vec::new(), changed: HashMap::new() };
    for draft in ledger.drafts.iter_mut().filter(|draft| draft.check.outcome == Outcome::Fail) {
        let (mut advice, mut tried) = (Vec::<String>::new(), Vec::new());
        for shown in &draft.shown {
            let Some(fault) = shown
                .fault
                .as_ref()
                .filter(|&fault| !tried.contains(&(fault, &shown.caller.role, shown.probe.command)))
            else {
                continue;
            };
            for caller in bench.callers.iter().filter(is_watched).skip(mender.sessions.len()) {
                mender.sessions.push(Session::open(bench, caller).await?);
            }
            let is_a_repeat = tried.iter().any(|(known, ..)| is_the_same_object(known, fault));
            tried.push((fault, &shown.caller.role, shown.probe.command));
            match mender.repair(shown, fault, is_a_repeat).await? {
                Ok(fix) => {
                    advice
                        .extend((!fix.advice.is_empty() && !advice.contains(&fix.advice)).then(|| fix.advice.clone()));
                    draft.fix.extend(fix);
                }
                Err(why) if advice.is_empty() => {
                    advice.push(format!("{} No SQL is offered, since {why}.", draft.fix.advice))
                }
                Err(_) => {}
            }
        }
        // What the application must do comes last.
        advice.sort_by_key(|own| Fix::advice(own).duty().is_some());
        if !advice.is_empty() {
            draft.fix.advice = advice.join(" ");
        }
    }
    Ok(())
}

fn is_the_same_object(one: &Fault, other: &Fault) -> bool {
    match (one, other) {
        (Fault::Policy(one), Fault::Policy(other)) => (one.table, &one.name) == (other.table, &other.name),
        _ => one == other,
    }
}

impl Mender<'_> {
    /// The first candidate that passes, or else why the likeliest did not.
    async fn repair(&mut self, shown: &Shown, fault: &Fault, is_a_repeat: bool) -> Result<Result<Fix, String>> {
        let (bench, caller) = (self.bench, &shown.caller);
        let (object, candidates, mut without_accomplices) = match fault {
            Fault::Columns { relation, command, columns } => {
                return Ok(Ok(objects::for_columns(bench, *relation, command, columns, caller)));
            }
            Fault::Closing(at, fix) => {
                (Object::Relation(*at), vec![Candidate::from(fix.clone()).closing()], Vec::new())
            }
            Fault::Unprotected(at) => (Object::Relation(*at), objects::for_a_table(bench, *at), Vec::new()),
            Fault::View(at) => (Object::Relation(*at), objects::for_a_view(bench, *at, caller), Vec::new()),
            Fault::Function(at) => (Object::Function(*at), objects::for_a_function(bench, *at, caller), Vec::new()),
            Fault::Policy(fault) => {
                let Some(policy) = self.policy(fault.table, &fault.name) else { return Ok(Ok(Fix::default())) };
                let accomplices = fault.others.iter().filter_map(|name| self.policy(fault.table, name));
                let suspended =
                    accomplices.flat_map(|own| bench.suspending(fault.table, &own, shown.probe.command)).collect();
                let repairs = Repairs { bench, fault, policy: &policy, caller, command: shown.probe.command };
                (Object::Relation(fault.table), repairs.candidates(), suspended)
            }
        };
        let mut attacker = Session::open(bench, caller).await?;
        if is_a_repeat && attacker.wronged(bench, &shown.probe.after(&without_accomplices)).await?.is_empty() {
            return Ok(Ok(Fix::default()));
        }
        let (watchers, mut why) = (self.watchers(&object).await?, None);
        for candidate in candidates.into_iter().filter(|own| !own.fix.statements.is_empty()) {
            let script = Sql::join(candidate.fix.statements.clone(), ";\n");
            let mut applied = vec![Step::Arrange(script.clone())];
            applied.extend(stated_anew(bench, &candidate.fix, caller));
            without_accomplices.splice(0..0, applied.clone());
            let is_open = !attacker.wronged(bench, &shown.probe.after(&without_accomplices)).await?.is_empty();
            without_accomplices.drain(..applied.len());
            if is_open {
                continue;
            }
            match self.losses(&watchers, &candidate, &script, &object).await? {
                Ok(must_go) => {
                    // An application that does not state the new settings yet would be locked out of the copy.
                    if candidate.fix.duty().is_none() {
                        bench.copy.as_auditor().await?.execute(script).await?;
                    }
                    if let Fault::Policy(fault) = fault {
                        self.changed.insert((fault.table, fault.name.clone()), candidate.policy);
                    }
                    let mut fix = candidate.fix;
                    fix.must_go.extend(must_go);
                    return Ok(Ok(fix));
                }
                Err(reason) => why = Some(reason),
            }
        }
        Ok(Err(why.map_or("no change that was tried closes it".into(), |why| {
            format!("with each change that closes it, {why}")
        })))
    }

    fn policy(&self, table: usize, name: &str) -> Option<Policy> {
        let original =
            || self.bench.catalog.relations[table].policies.iter().find(|policy| policy.name == name).cloned();
        self.changed.get(&(table, name.into())).cloned().unwrap_or_else(original)
    }

    /// Each caller as they are, and the member in each other role and as each other party to a colleague's row.
    async fn watchers(&mut self, object: &Object) -> Result<Vec<Watcher>> {
        let (bench, model) = (self.bench, self.bench.model);
        let (reach, parties) = match *object {
            Object::Relation(at) => (&model.relation_reach[at], bench.sources(at)),
            Object::Function(at) => (&model.function_reach[at], model.function_reach[at].relations.clone()),
            _ => return Ok(Vec::new()),
        };
        let gates = reach.relations.iter().copied().filter(|&table| model.ownership[table].is_directory);
        // A membership that has ended has no rights to keep.
        let is_a_role = |scene: &Scene| {
            (names::is_role(&scene.said) || names::is_a_right(&scene.said))
                && !scene.said.contains("service_role")
                && (scene.identity.is_none() || bench.api.is_some())
        };
        let roles = bench.with_any_role(MEMBER, gates).into_iter().filter(is_a_role);
        let scenes: Vec<Scene> = roles.chain(parties.into_iter().flat_map(|table| as_a_party(bench, table))).collect();
        let parts = (0..self.sessions.len())
            .map(|session| (session, Scene::default()))
            .chain(scenes.into_iter().map(|scene| (0, scene)));
        let mut watchers = Vec::new();
        for (at, scene) in parts.collect::<Vec<_>>() {
            let survey = self.survey(object, &self.sessions[at].caller, scene.said.is_empty());
            let Some(first) = scene.staged(bench, &mut self.sessions[at]).await? else { continue };
            let before = survey.take(bench, &mut self.sessions[at], &first).await?.unwrap_or_default();
            watchers.push(Watcher { session: at, part: scene.said, first, survey, before });
        }
        Ok(watchers)
    }

    /// Every command on the object, and with `users_too` what may break with it.
    fn survey(&self, object: &Object, caller: &Caller, users_too: bool) -> Survey {
        let (bench, model, role) = (self.bench, self.bench.model, &caller.role);
        let uses_it = |reach: &crate::infer::Reach| match object {
            Object::Relation(at) => users_too && reach.relations.contains(at),
            Object::Function(at) => users_too && reach.functions.contains(at),
            _ => false,
        };
        let all = 0..bench.catalog.relations.len();
        let written: Vec<usize> =
            all.clone().filter(|&at| Object::Relation(at) == *object || bench.triggers_of(at).any(uses_it)).collect();
        let read = all.filter(|&at| Object::Relation(at) == *object || uses_it(&model.relation_reach[at]));
        let calls = self.own_calls.iter().filter(|((at, actor), _)| {
            (Object::Function(*at) == *object || uses_it(&model.function_reach[*at]))
                && *actor == caller.actor.or(Some(MEMBER))
        });
        let inserts = written
            .iter()
            .filter_map(|&at| Writer::new(bench, role, at))
            .flat_map(|writer| inserts(writer, caller.actor));
        let survey = Survey::reading(bench, role, read).changing(bench, role, written.clone()).with(inserts);
        survey.with(calls.map(|((at, _), call)| Look::call(bench, *at, call.clone())))
    }

    /// The proper access that a candidate takes away and may, or else why it will not do.
    async fn losses(
        &mut self,
        watchers: &[Watcher],
        candidate: &Candidate,
        script: &Sql,
        object: &Object,
    ) -> Result<Result<Vec<String>, String>> {
        let (bench, mut lost) = (self.bench, BTreeMap::<(String, String), BTreeSet<&str>>::new());
        for watcher in watchers {
            let (session, applied) = (&mut self.sessions[watcher.session], [Step::Arrange(script.clone())]);
            let caller = session.caller.clone();
            let first =
                [&applied[..], &watcher.first, &Vec::from_iter(stated_anew(bench, &candidate.fix, &caller))].concat();
            let Some(after) = watcher.survey.take(bench, session, &first).await? else {
                return Ok(Err("PostgreSQL refuses the change".into()));
            };
            let who = match () {
                _ if !watcher.part.is_empty() => format!("{} with {}", caller.role, watcher.part),
                _ if caller.actor == Some(ADMIN) => format!("{} as a tenant's administrator", caller.role),
                _ => caller.role.clone(),
            };
            if let Some(gained) = after.keys().find(|own| !watcher.before.contains_key(own)) {
                return Ok(Err(format!(
                    "{who} would gain the right to {} {}",
                    gained.command,
                    bench.title(&gained.object)
                )));
            }
            let is_lost =
                |own: &&Reached| !after.contains_key(own) && is_rightful(bench, own, watcher, &watchers[0], &caller);
            for own in watcher.before.keys().filter(is_lost) {
                if !candidate.may_close || own.object != *object {
                    return Ok(Err(format!("{who} could no longer {} {}", own.command, bench.title(&own.object))));
                }
                // What the plain caller loses, each of their parts loses too.
                let (title, command) = (
                    bench.title(&own.object),
                    if matches!(own.object, Object::Function(_)) { "call" } else { own.command },
                );
                let is_said =
                    lost.get(&(caller.role.clone(), title.clone())).is_some_and(|known| known.contains(command));
                (!is_said).then(|| lost.entry((who.clone(), title)).or_default().insert(command));
            }
        }
        let said = |((who, title), commands): ((String, String), BTreeSet<&str>)| {
            format!("{who} can no longer {} {title}.", Vec::from_iter(commands).join(", "))
        };
        Ok(Ok(lost.into_iter().map(said).collect()))
    }
}

/// Whether a watcher had something by right, and not through the leak.
fn is_rightful(bench: &Bench, own: &Reached, watcher: &Watcher, member: &Watcher, caller: &Caller) -> bool {
    let Some(row) = own.row else { return true };
    let may_cross = !bench.model.has_tenants()
        || watcher.part.starts_with("its id")
        || names::is_platform_role(&watcher.part)
        || names::is_privileged(&watcher.part);
    let is_from_its_part = !watcher.part.is_empty()
        && !member.before.contains_key(own)
        && (may_cross || !bench.oracle.crosses_tenants(row, caller.actor));
    // Rank is no reason for what any colleague got as well.
    let member_had_it_too = member.before.keys().any(|other| {
        (&other.object, other.command) == (&own.object, own.command)
            && other.row.is_some_and(|row| bench.oracle.is_wrong(row, Some(MEMBER), own.command))
    });
    let is_by_the_leak = member_had_it_too && bench.oracle.is_private_but_for_rank(row, caller.actor);
    let is_under_a_leak = |&parent: &usize| {
        let is_hidden = bench.oracle.is_wrong(parent, caller.actor, "read")
            || bench.oracle.is_private_but_for_rank(parent, caller.actor);
        is_hidden && !bench.model.ownership[bench.world.rows[parent].table].is_directory
    };
    let is_by_the_leak = is_by_the_leak
        || bench.world.rows[row].actor != caller.actor && bench.world.rows[row].parents.iter().any(is_under_a_leak);
    is_from_its_part || !bench.oracle.is_wrong(row, caller.actor, own.command) && !is_by_the_leak
}

/// The member as the assignee, the recipient or whoever else a colleague's row names beside its owner.
fn as_a_party(bench: &Bench, table: usize) -> Vec<Scene> {
    let (model, relation) = (bench.model, &bench.catalog.relations[table]);
    let owner = model.ownership[table].main(Level::User, relation).map(|slot| slot.column);
    let parties = model.ownership[table].at(Level::User).filter(|slot| slot.is_guarded && Some(slot.column) != owner);
    let scene = |slot: &crate::infer::Slot| {
        let (row, mine) = (bench.world.usual(table, COLLEAGUE)?, bench.world.usual(table, MEMBER)?);
        let scene = bench.setting(row, &[(slot.column, Value::of(&bench.world.rows[mine].stored[slot.column]))]);
        Some(Scene { said: format!("its id in {}", slot.name(relation)), ..scene })
    };
    parties.filter_map(scene).collect()
}

/// A row of the caller's own, and one that is nobody's if the table takes such.
fn inserts(writer: Writer, actor: Option<usize>) -> Vec<Look> {
    let (object, table, ownership) =
        (Object::Relation(writer.relation), writer.base(), &writer.bench.model.ownership[writer.table]);
    let mut anonymous = writer.draft(MEMBER);
    let is_optional = ownership.parents.is_empty()
        && ownership.slots.iter().all(|slot| slot.path.is_empty() && !table.columns[slot.column].required);
    ownership.slots.iter().for_each(|slot| anonymous.values[slot.column] = Value::Null);
    let own = actor.into_iter().flat_map(|actor| writer.variants(actor)).map(|draft| ("insert", draft));
    let drafts = own.chain((is_optional && actor.is_none()).then_some((FOR_NOBODY, anonymous)));
    let look = |(command, draft): (_, crate::plant::Draft)| {
        Some(Look { scene: writer.clearing(&draft), ..Look::new(object.clone(), command, writer.insert(&draft)?) })
    };
    drafts.filter_map(look).collect()
}

/// Sets the settings that a fix asks the application to state from now on.
fn stated_anew(bench: &Bench, fix: &Fix, caller: &Caller) -> Option<Step> {
    let (model, duty, actor) = (bench.model, fix.duty()?, caller.actor?);
    let each = [("app.tenant_id", Level::Tenant), ("app.user_id", Level::User)]
        .into_iter()
        .filter(|(name, _)| duty.contains(name));
    let calls = each.filter_map(|(name, level)| {
        let key = (0..model.keys.len())
            .filter(|&key| model.keys[key].level == level)
            .max_by_key(|&key| model.keys[key].columns.len())?;
        let value = arena_postgres::sql::literal(bench.world.cast.value(model, key, actor));
        Some(arena_postgres::sql!("set_config({}, {}, true)", arena_postgres::sql::literal(name), value))
    });
    Some(Step::Try(arena_postgres::sql!("SELECT {}", Sql::join(calls, ", "))))
}
