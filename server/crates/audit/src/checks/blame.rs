//! Finds why a probe of a table worked, and records it.

use anyhow::Result;
use arena_model::verdict::{Access, Who};
use arena_postgres::sql;
use arena_postgres::sql::ident;

use super::{
    ANONYMOUS, BYPASS, COPY_EXPOSED, Check, EDITABLE, FLAG, LEAKY_POLICY, OPEN_WRITE, OTHER_ROLE, OWNER_BYPASS,
    PARTITION, RLS_DISABLED, RLS_MISSING, UNSET, USER_SCOPE,
};
use crate::buckets;
use crate::catalog::{Function, Policy};
use crate::fix::{Fault, Fix, PolicyFault};
use crate::infer::names;
use crate::probe::{Bench, Caller, Draft, Ledger, Object, Probe, Session, Shown, Sign, Situation, Step};

impl Bench<'_> {
    /// Completes a draft with what a probe did, and its proof.
    pub fn proven(&self, draft: Draft, caller: &Caller, probe: &Probe, row: usize) -> Draft {
        let evidence = self.evidence(caller, probe, row);
        let planted = &self.world.rows[row];
        let mark = match &probe.sign {
            Sign::Row => planted.has_canary().then_some(&planted.token),
            Sign::Mark(mark) => Some(mark),
            Sign::None => None,
        };
        let mark = mark.map(|mark| format!(" It is marked {mark}."));
        let rows = [&probe.needs[..], &[row]].concat();
        let proof = self.proof(caller, &probe.steps, &rows, &format!("{evidence}{}", mark.unwrap_or_default()));
        let shown = vec![Shown { caller: caller.clone(), probe: probe.clone(), row, fault: None }];
        Draft { evidence: vec![evidence], proof, commands: vec![command_name(probe.command)], shown, ..draft }
    }

    pub fn evidence(&self, caller: &Caller, probe: &Probe, row: usize) -> String {
        format!("{} {} {}{}.", caller.role, probe.did, self.describe(row, caller.actor), self.circumstance(caller))
    }

    /// What an answer must cover to say that this caller may do this to these rows.
    pub fn accesses(&self, caller: &Caller, object: &Object, can: &str, rows: &[usize]) -> Vec<Access> {
        let columns = match object {
            Object::Relation(at) if can == "read" => self.grants(&caller.role, *at).select.clone(),
            _ => Vec::new(),
        };
        let access = |&row: &usize| {
            let who = match caller.actor {
                None => Who::Anyone,
                Some(_) if self.model.has_tenants() && !self.oracle.crosses_tenants(row, caller.actor) => {
                    Who::Colleagues
                }
                Some(_) => Who::Strangers,
            };
            let rows = self.world.rows[row].variant.clone();
            Access { rows, columns: columns.clone(), ..Access::new(&self.title(object), who, can) }
        };
        rows.iter().map(access).collect()
    }

    /// An object's name in a report.
    pub fn title(&self, object: &Object) -> String {
        match object {
            Object::Relation(at) => self.buckets.title(&self.catalog.relations[*at]),
            Object::Bucket(name) => buckets::title(name),
            Object::Function(at) => self.catalog.functions[*at].title(),
            Object::Search(name) | Object::Role(name) => name.clone(),
        }
    }

    fn circumstance(&self, caller: &Caller) -> String {
        let what = |source: &Option<usize>| {
            source.map_or("the identity".into(), |at| self.model.sources[at].carrier.to_string())
        };
        match &caller.situation {
            Situation::Unset { is_fresh: true, source } => format!(", on a fresh connection without {}", what(source)),
            Situation::Unset { is_fresh: false, source } => {
                format!(", on a used connection where {} is empty", what(source))
            }
            Situation::Flag { source, value } => {
                format!(", with {} set to '{value}'", self.model.sources[*source].carrier)
            }
            Situation::EditedClaim { source } => format!(", after editing {}", self.model.sources[*source].carrier),
            Situation::OtherRole => format!(", after {} switched to it", caller.login),
            Situation::Normal | Situation::Anonymous => String::new(),
        }
    }
}

/// A policy's letter for a command, as an answer names it.
pub fn command_name(command: char) -> &'static str {
    match command {
        'a' => "insert",
        'w' => "update",
        'd' => "delete",
        _ => "read",
    }
}

/// The check that a caller's situation calls for, if it is what made the difference.
fn for_situation(bench: &Bench, caller: &Caller) -> Option<Check> {
    match caller.situation {
        Situation::Normal => None,
        Situation::Unset { .. } => Some(UNSET),
        Situation::Flag { source, .. } if bench.model.sources[source].is_editable => Some(EDITABLE),
        Situation::Flag { source, .. } if is_a_switch_for_the_server(bench, source) => Some(BYPASS),
        Situation::Flag { .. } => Some(FLAG),
        Situation::EditedClaim { .. } => Some(EDITABLE),
        Situation::Anonymous => Some(ANONYMOUS),
        Situation::OtherRole => Some(OTHER_ROLE),
    }
}

/// Whoever can set it can state any identity too, unless that is sealed. So only a user's flag is a leak.
fn is_a_switch_for_the_server(bench: &Bench, source: usize) -> bool {
    let name = bench.model.sources[source].carrier.name().unwrap_or_default();
    bench.model.seal.is_none() && !bench.model.identifies_by_role() && names::words(name).contains(&"bypass".into())
}

/// Lists an object under the finding about the role, if the role is the cause.
pub fn explained_by_role(
    bench: &Bench,
    ledger: &mut Ledger,
    caller: &Caller,
    object: &Object,
    probe: &Probe,
    row: usize,
) -> bool {
    let role = bench.role_of(caller);
    if caller.situation == Situation::OtherRole
        && ledger.failure_of(object).is_none_or(|found| ledger.drafts[found].role != bench.role.name)
    {
        let way = if role.name == caller.login {
            "undo its own switch of role with set_config('role', 'none', false)".into()
        } else {
            format!("SET ROLE to {}", role.name)
        };
        let why = if role.bypasses_rls {
            "which row-level security does not bind"
        } else {
            "which its policies do not hold to one tenant"
        };
        let cause = format!("Any SQL run by {} can {way}, and act as {}, {why}.", caller.login, role.name);
        let draft =
            Draft::new(OTHER_ROLE, Object::Role(role.name.clone()), &role.name, cause, bench.fix_reachable_role(role));
        if ledger.failure_of(&draft.object).is_none() {
            ledger.add(bench.proven(draft, caller, probe, row));
        }
    }
    let found = ledger
        .failure_of(&Object::Role(role.name.clone()))
        .or_else(|| ledger.failure_of(object).filter(|_| caller.situation == Situation::OtherRole));
    found.inspect(|&finding| ledger.explain(finding, object.clone(), &caller.role)).is_some()
}

/// Records that `probe` wronged `rows` through a table.
pub async fn table(
    bench: &Bench<'_>,
    ledger: &mut Ledger,
    session: &mut Session,
    table: usize,
    probe: &Probe,
    rows: &[usize],
) -> Result<()> {
    let (caller, object, row) = (session.caller.clone(), Object::Relation(table), rows[0]);
    if explained_by_role(bench, ledger, &caller, &object, probe, row) {
        return Ok(());
    }
    let (relation, role, root) = (&bench.catalog.relations[table], bench.role_of(&caller), bench.catalog.root(table));
    let holder = bench.world.rows[row].table;
    let is_copy = holder != root && bench.catalog.relations[holder].parent != Some(relation.oid);
    let is_a_colleagues = |row: &usize| !bench.oracle.crosses_tenants(*row, caller.actor);
    // No policy on such a table can tell one user's copies from another's.
    let is_too_wide = is_copy && !bench.model.ownership[root].is_personal && is_a_colleagues(&row);
    if !bench.is_guarded(table, role) || is_too_wide {
        unguarded(bench, ledger, &caller, table, is_copy, probe, row);
    } else if let Some(finding) = trusted_parent(bench, ledger, &caller, table, row) {
        ledger.explain(finding, object, &caller.role);
    } else {
        let check = for_situation(bench, &caller).unwrap_or(match probe.command {
            'r' if bench.model.has_tenants() && rows.iter().all(is_a_colleagues) => USER_SCOPE,
            'r' => LEAKY_POLICY,
            _ => OPEN_WRITE,
        });
        let fault = PolicyFault { table, by_user: rows.iter().any(is_a_colleagues), ..PolicyFault::default() };
        policies(bench, ledger, session, check, fault, probe, row).await?;
    }
    Ok(())
}

/// A policy that trusts the parent's policy fails with it.
fn trusted_parent(bench: &Bench, ledger: &Ledger, caller: &Caller, table: usize, row: usize) -> Option<usize> {
    let parents = bench.catalog.references(bench.catalog.root(table)).map(|(_, parent)| parent);
    let trusted =
        parents.filter(|parent| *parent != table && bench.model.relation_reach[table].relations.contains(parent));
    let is_readable = |parent: &usize| {
        let leaks = |above: &usize| bench.world.rows[*above].table == *parent && ledger.leaking_rows.contains(above);
        bench.world.rows[row].parents.iter().any(leaks) || caller.situation != Situation::Normal
    };
    trusted.filter(is_readable).find_map(|parent| ledger.failure_of(&Object::Relation(parent)))
}

/// Records a leak through a table whose policies, if it has any, had no say.
pub fn unguarded(
    bench: &Bench,
    ledger: &mut Ledger,
    caller: &Caller,
    table: usize,
    is_copy: bool,
    probe: &Probe,
    row: usize,
) {
    let (relation, role, root) = (&bench.catalog.relations[table], bench.role_of(caller), bench.catalog.root(table));
    let (name, closing) = (relation.title(), |fix| Fault::Closing(table, fix));
    let (check, cause, fault) = match () {
        _ if bench.is_guarded(table, role) => (
            COPY_EXPOSED,
            format!("A trigger copies users' private rows into {name}, which their whole tenant reads."),
            closing(bench.fix_revoke_reading(table, role)),
        ),
        _ if relation.rls => (
            OWNER_BYPASS,
            format!(
                "{} owns {name}, or is a member of its owner, and policies do not bind an owner without FORCE.",
                role.name
            ),
            closing(bench.fix_force(table)),
        ),
        _ if root != table => (
            PARTITION,
            format!("The parent's policies do not apply when {name} is named directly."),
            closing(bench.fix_revoke(table, role)),
        ),
        _ if !relation.policies.is_empty() => (
            RLS_DISABLED,
            format!("{name} has policies, but row-level security is not enabled on it."),
            Fault::Unprotected(table),
        ),
        _ if is_copy && !bench.model.ownership[table].is_owned() => (
            COPY_EXPOSED,
            format!("A trigger copies other tables' rows into {name}, which has no row-level security."),
            closing(bench.fix_revoke_reading(table, role)),
        ),
        _ => (
            RLS_MISSING,
            format!("{name} has no row-level security, and {} is granted access to it.", role.name),
            Fault::Unprotected(table),
        ),
    };
    let advice = Fix::advice("Let row-level security hold it to the caller's rows.");
    let mut draft = Draft::new(check, Object::Relation(table), &caller.role, cause, advice);
    if root != table {
        draft.cause_key = format!("partitions of {root}");
    } else if check.is(OWNER_BYPASS) && bench.copy.assumed_owner.is_some() {
        draft.cause_key = check.id.into();
    }
    ledger.add(bench.proven(draft, caller, probe, row).due_to(fault));
}

/// Records a finding for each policy of a table that lets a probe through.
pub async fn policies(
    bench: &Bench<'_>,
    ledger: &mut Ledger,
    session: &mut Session,
    check: Check,
    fault: PolicyFault,
    probe: &Probe,
    row: usize,
) -> Result<()> {
    let (caller, relation) = (session.caller.clone(), &bench.catalog.relations[fault.table]);
    let (object, guilty) = (Object::Relation(fault.table), culprits(bench, session, fault.table, probe).await?);
    let is_one_of_several = relation.policies_for(bench.role_of(&caller), probe.command).count() > 1;
    for policy in &guilty {
        let (shown, audience) =
            (conditions(policy, probe.command), if policy.roles == ["public"] { "every role" } else { &caller.role });
        let ending = if is_one_of_several { " Permissive policies are ORed, so one is enough." } else { "" };
        let cause = format!(
            "The policy \"{}\" on {} applies to {audience} and admits {shown}.{ending}",
            policy.name,
            relation.title()
        );
        // Tables that share a faulty helper, or a faulty habit, share the finding.
        let is_in_it = |function: &Function| function.schema != "auth" && shown.contains(function.sql.as_str());
        let is_shared = ![Situation::Normal, Situation::Anonymous].contains(&caller.situation)
            || bench.catalog.functions.iter().any(is_in_it);
        let cause_key = if is_shared && fault.gains_by.is_empty() {
            shown.clone()
        } else {
            format!("{} {}", fault.table, policy.name)
        };
        let defined_as = Some(format!("{} on {}", policy.name, relation.name));
        let is_about_it =
            |known: &&Draft| known.defined_as == defined_as && known.object == object && !known.check.is_question;
        let known = ledger.drafts.iter().filter(|_| !fault.gains_by.is_empty()).find(is_about_it);
        let cause_key = known.map_or(cause_key, |known| known.cause_key.clone());
        let draft = match check.is_question {
            true => {
                let access = vec![Access::new(&bench.title(&object), Who::Strangers, check.id)];
                Draft::question(
                    check,
                    object.clone(),
                    &caller,
                    cause,
                    Fix::advice("Give the server a role of its own."),
                    access,
                )
            }
            false => Draft {
                cause_key,
                ..Draft::new(check, object.clone(), &caller.role, cause, Fix::advice("Correct the policy."))
            },
        };
        let others = guilty.iter().filter(|other| other.name != policy.name).map(|other| other.name.clone()).collect();
        let draft = Draft { defined_as, ..draft };
        let fault = Fault::Policy(PolicyFault { name: policy.name.clone(), others, ..fault.clone() });
        ledger.add(bench.proven(draft, &caller, probe, row).due_to(fault));
    }
    Ok(())
}

/// What a policy asks of one command, on one line.
fn conditions(policy: &Policy, command: char) -> String {
    let conditions: Vec<_> = match command {
        'w' => policy.conditions().collect(),
        'a' => Vec::from_iter(policy.conditions().last()),
        _ => Vec::from_iter(&policy.using),
    };
    conditions
        .iter()
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join(", then checks ")
}

/// The permissive policies that each let the probe through alone.
async fn culprits<'a>(
    bench: &Bench<'a>,
    session: &mut Session,
    table: usize,
    probe: &Probe,
) -> Result<Vec<&'a Policy>> {
    let (relation, role) = (&bench.catalog.relations[table], bench.role_of(&session.caller));
    let permissive: Vec<&Policy> =
        relation.policies_for(role, probe.command).filter(|policy| policy.is_permissive).collect();
    let mut guilty = Vec::new();
    for &policy in permissive.iter().filter(|_| permissive.len() > 1) {
        let others = permissive.iter().filter(|other| other.name != policy.name);
        let alone =
            probe.after(&others.flat_map(|other| bench.suspending(table, other, probe.command)).collect::<Vec<_>>());
        guilty.extend((!session.wronged(bench, &alone).await?.is_empty()).then_some(policy));
    }
    // A leak that needs two of them, or that no policy of this command explains, must still be reported.
    let fallback = permissive.last().copied().or(relation.policies.first());
    anyhow::ensure!(fallback.is_some(), "{} leaked though it has no policy", relation.title());
    Ok(if guilty.is_empty() { fallback.into_iter().collect() } else { guilty })
}

impl Bench<'_> {
    /// Takes a policy away from one command. A write's probe may still need to read by it.
    pub fn suspending(&self, table: usize, policy: &Policy, command: char) -> Vec<Step> {
        let table = &self.catalog.relations[table].sql;
        let for_reading = (policy.command == '*' && command != 'r' && policy.using.is_some())
            .then(|| Policy { command: 'r', check: None, ..policy.clone() }.create(table));
        [sql!("DROP POLICY IF EXISTS {} ON {}", ident(&policy.name), table)]
            .into_iter()
            .chain(for_reading)
            .map(Step::Arrange)
            .collect()
    }
}
