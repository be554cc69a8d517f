//! Finds why a probe of a table worked, and records it.

use anyhow::Result;
use arena_model::verdict::{Access, Who};
use arena_postgres::sql;
use arena_postgres::sql::ident;

use super::{
    ANONYMOUS, COPY_EXPOSED, Check, EDITABLE, FLAG, LEAKY_POLICY, OPEN_WRITE, OTHER_ROLE, OWNER_BYPASS, PARTITION,
    RLS_DISABLED, RLS_MISSING, UNSET, USER_SCOPE,
};
use crate::buckets;
use crate::catalog::Policy;
use crate::probe::{Bench, Caller, Draft, Ledger, Object, Probe, Session, Situation, Step};

impl Bench<'_> {
    /// Completes a draft with what a probe did, and its proof.
    pub fn proven(&self, draft: Draft, caller: &Caller, probe: &Probe, row: usize) -> Draft {
        let evidence =
            format!("{} {} {}{}.", caller.role, probe.did, self.describe(row, caller.actor), self.circumstance(caller));
        let planted = &self.world.rows[row];
        let mark = planted.has_canary().then(|| format!(" It is marked {}.", planted.token));
        let rows = [&probe.needs[..], &[row]].concat();
        let proof = self.proof(caller, &probe.steps, &rows, &format!("{evidence}{}", mark.unwrap_or_default()));
        Draft { evidence: vec![evidence], proof, commands: vec![command_name(probe.command)], ..draft }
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
            Object::Relation(at) => self.buckets.title(self.catalog.relations[*at].title()),
            Object::Bucket(name) => buckets::title(name),
            Object::Function(at) => self.catalog.functions[*at].title(),
            Object::Search(name) | Object::Role(name) => name.clone(),
        }
    }

    fn circumstance(&self, caller: &Caller) -> String {
        match &caller.situation {
            Situation::Unset { is_fresh: true, what } => format!(", on a fresh connection without {what}"),
            Situation::Unset { is_fresh: false, what } => format!(", on a used connection where {what} is empty"),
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
        Situation::Flag { source, .. } if bench.model.sources[source].carrier.is_editable() => Some(EDITABLE),
        Situation::Flag { .. } => Some(FLAG),
        Situation::EditedClaim { .. } => Some(EDITABLE),
        Situation::Anonymous => Some(ANONYMOUS),
        Situation::OtherRole => Some(OTHER_ROLE),
    }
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

/// Records that `probe` wronged `row` through a table. `check` replaces the one that its policy would get.
pub async fn table(
    bench: &Bench<'_>,
    ledger: &mut Ledger,
    session: &mut Session,
    table: usize,
    probe: &Probe<'_>,
    rows: &[usize],
    check: Option<Check>,
) -> Result<()> {
    let (caller, object, row) = (session.caller.clone(), Object::Relation(table), rows[0]);
    if explained_by_role(bench, ledger, &caller, &object, probe, row) {
        return Ok(());
    }
    let (relation, role) = (&bench.catalog.relations[table], bench.role_of(&caller));
    let name = relation.title();
    let root = bench.catalog.root(table);
    let is_copy = bench.world.rows[row].table != root
        && bench.catalog.relations[bench.world.rows[row].table].parent != Some(relation.oid);
    // No policy on such a table can tell one user's copies from another's.
    let is_too_wide =
        is_copy && !bench.model.ownership[root].is_personal && !bench.oracle.crosses_tenants(row, caller.actor);
    if !bench.is_guarded(table, role) || is_too_wide {
        let (check, cause, fix) = match () {
            _ if bench.is_guarded(table, role) => (
                COPY_EXPOSED,
                format!("A trigger copies users' private rows into {name}, which their whole tenant reads."),
                bench.fix_revoke_reading(table, role),
            ),
            _ if relation.rls => (
                OWNER_BYPASS,
                format!(
                    "{} owns {name}, or is a member of its owner, and policies do not bind an owner without FORCE.",
                    role.name
                ),
                bench.fix_force(table),
            ),
            _ if root != table => (
                PARTITION,
                format!("The parent's policies do not apply when {name} is named directly."),
                bench.fix_revoke(table, role),
            ),
            _ if !relation.policies.is_empty() => (
                RLS_DISABLED,
                format!("{name} has policies, but row-level security is not enabled on it."),
                bench.fix_enable(table),
            ),
            _ if is_copy && !bench.model.ownership[table].is_owned() => (
                COPY_EXPOSED,
                format!("A trigger copies other tables' rows into {name}, which has no row-level security."),
                bench.fix_revoke_reading(table, role),
            ),
            _ => (
                RLS_MISSING,
                format!("{name} has no row-level security, and {} is granted access to it.", role.name),
                bench.fix_protect(table),
            ),
        };
        let draft = Draft::new(check, object, &caller.role, cause, fix);
        let cause_key = if root == table { draft.cause_key.clone() } else { format!("partitions of {root}") };
        ledger.add(bench.proven(Draft { cause_key, ..draft }, &caller, probe, row));
        return Ok(());
    }

    // A policy that trusts the parent's policy fails with it.
    let trusted = bench
        .catalog
        .references(bench.catalog.root(table))
        .map(|(_, parent)| parent)
        .filter(|parent| *parent != table && bench.model.relation_reach[table].relations.contains(parent));
    let is_readable = |parent: &usize| {
        bench.world.rows[row]
            .parents
            .iter()
            .any(|&above| bench.world.rows[above].table == *parent && ledger.leaking_rows.contains(&above))
            || caller.situation != Situation::Normal
    };
    if let Some(finding) = trusted.filter(is_readable).find_map(|parent| ledger.failure_of(&Object::Relation(parent))) {
        ledger.explain(finding, object, &caller.role);
        return Ok(());
    }

    let within_tenant =
        rows.iter().all(|&row| !bench.oracle.crosses_tenants(row, caller.actor)) && bench.model.has_tenants();
    let any_colleague = rows.iter().any(|&row| !bench.oracle.crosses_tenants(row, caller.actor));
    let by_command = if probe.command != 'r' {
        OPEN_WRITE
    } else if within_tenant {
        USER_SCOPE
    } else {
        LEAKY_POLICY
    };
    for policy in culprits(bench, session, table, probe).await? {
        let condition = if probe.command == 'r' || probe.command == 'd' {
            policy.using.as_ref()
        } else {
            policy.check.as_ref().or(policy.using.as_ref())
        };
        let conditions: Vec<_> =
            policy.conditions().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
        let shown = if probe.command == 'w' {
            conditions.join(", then checks ")
        } else {
            condition.map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")).unwrap_or_default()
        };
        let audience = if policy.roles == ["public"] { "every role" } else { &caller.role };
        let cause = format!(
            "The policy \"{}\" on {name} applies to {audience} and admits {shown}. Permissive policies are ORed, so one is enough.",
            policy.name
        );
        let cause = if relation.policies_for(role, probe.command).count() > 1 {
            cause
        } else {
            cause.replace(" Permissive policies are ORed, so one is enough.", "")
        };
        let is_about_it = |bucket: &&str| name == buckets::OBJECTS && buckets::named_by(policy).contains(*bucket);
        let bucket = bench.buckets.current.as_deref().filter(is_about_it);
        let fix = match check {
            Some(_) => bench.fix_self_grant(table, role, probe),
            None => bench.fix_guard(table, &caller, probe.command, any_colleague, bucket),
        };
        // Tables that share a faulty helper, or a faulty habit, share the finding.
        let is_shared = caller.situation != Situation::Normal && caller.situation != Situation::Anonymous
            || bench
                .catalog
                .functions
                .iter()
                .any(|function| function.schema != "auth" && shown.contains(function.sql.as_str()));
        let cause_key = if is_shared && check.is_none() { shown.clone() } else { format!("{table} {}", policy.name) };
        let check = check.or(for_situation(bench, &caller)).unwrap_or(by_command);
        let defined_as = Some(format!("{} on {}", policy.name, relation.name));
        ledger.add(bench.proven(
            Draft { cause_key, defined_as, ..Draft::new(check, object.clone(), &caller.role, cause, fix) },
            &caller,
            probe,
            row,
        ));
    }
    Ok(())
}

/// The permissive policies that each let the probe through alone.
async fn culprits<'a>(
    bench: &Bench<'a>,
    session: &mut Session,
    table: usize,
    probe: &Probe<'_>,
) -> Result<Vec<&'a Policy>> {
    let (relation, role) = (&bench.catalog.relations[table], bench.role_of(&session.caller));
    let permissive: Vec<&Policy> =
        relation.policies_for(role, probe.command).filter(|policy| policy.is_permissive).collect();
    let mut guilty = Vec::new();
    for &policy in permissive.iter().filter(|_| permissive.len() > 1) {
        let others = permissive.iter().filter(|other| other.name != policy.name);
        let without: Vec<Step> =
            others.map(|other| Step::Arrange(sql!("DROP POLICY {} ON {}", ident(&other.name), relation.sql))).collect();
        let results = session.run(bench, &[&without[..], &probe.steps].concat()).await?;
        if results.is_ok_and(|results| !(probe.judge)(&results[without.len()..]).is_empty()) {
            guilty.push(policy);
        }
    }
    // A leak that needs two of them, or that no policy of this command explains, must still be reported.
    let fallback = permissive.last().copied().or(relation.policies.first());
    anyhow::ensure!(fallback.is_some(), "{} leaked though it has no policy", relation.title());
    Ok(if guilty.is_empty() { fallback.into_iter().collect() } else { guilty })
}
