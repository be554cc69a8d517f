//! One audit of one copy: load, infer, plant, probe.

use std::collections::HashMap;

use anyhow::{Context, Result};
use arena_model::audit::AuditReport;
use arena_model::verdict::{Head, id_of};
use arena_model::{BadInput, Outcome, Progress};
use arena_postgres::{Home, address};

use crate::buckets::Buckets;
use crate::catalog::{Catalog, Rights};
use crate::copy::{Copy, Order, is_supabase};
use crate::fix::{self, Fix};
use crate::infer::Model;
use crate::plant::{Oracle, plant};
use crate::probe::{Bench, callers, working_role};
use crate::source::{describe_server, forward_part};
use crate::text::script::{Statement, split};
use crate::{Source, Spec, checks, head, live, report};

/// The user's schema, ready to load as often as needed.
pub struct Schema {
    name: String,
    statements: Vec<Statement>,
    order: Order,
    is_dump: bool,
    role: String,
}

pub struct Pass {
    pub head: Head,
    pub report: AuditReport,
    /// For each failure that is not accepted: a comment, and the fix.
    pub fixes: Vec<(String, Fix)>,
    pub sealing: Result<Fix, &'static str>,
}

/// The audit of one copy, which has one storage bucket's policies.
struct Part {
    found: (Head, AuditReport),
    /// For each failure: its check, its cause, and the fix.
    fixes: Vec<(&'static str, String, Fix)>,
    sealing: Result<Fix, &'static str>,
    buckets: usize,
}

impl Schema {
    pub async fn read(spec: &Spec) -> Result<Self> {
        let role = spec.config.role.clone();
        match &spec.source {
            Source::Sql { name, files } => {
                let statements = files
                    .iter()
                    .map(|(file, text)| split(file, &forward_part(text)))
                    .collect::<Result<Vec<_>, _>>()?
                    .concat();
                anyhow::ensure!(!statements.is_empty(), BadInput::new(name, "holds no SQL statement"));
                let is_dump = files.iter().any(|(_, text)| {
                    text.contains("PostgreSQL database dump") || text.contains("SET row_security = off")
                });
                let role = role.or_else(|| is_supabase(&statements).then(|| "authenticated".into()));
                let role = role.context(BadInput::new("--role", "name the role that the application connects as"))?;
                Ok(Self { name: name.clone(), statements, order: Order::AsWritten, is_dump, role })
            }
            Source::Server(options) => {
                let described = describe_server(options).await?;
                let ask = format!(
                    "{} is exempt from row-level security, so it may be an administrator. Name the application's role, even if it is this one",
                    described.login
                );
                let role =
                    role.or((!described.is_exempt).then_some(described.login)).context(BadInput::new("--role", ask))?;
                Ok(Self {
                    name: address(options),
                    statements: described.statements,
                    order: Order::Any,
                    is_dump: true,
                    role,
                })
            }
        }
    }

    /// Audits a new copy, with `migration` applied on top, and one more for each storage bucket after the first.
    pub async fn audit(&self, spec: &Spec, migration: &str, home: &Home, progress: &Progress) -> Result<Pass> {
        let Part { mut found, mut fixes, sealing, buckets } =
            self.audit_copy(spec, migration, 0, home, progress).await?;
        for position in 1..buckets {
            let part = self.audit_copy(spec, migration, position, home, progress).await?;
            report::merge(&mut found, part.found);
            fixes.extend(part.fixes);
        }
        let (found, report) = found;
        let mut head = head::head(&report, Head { waived: head::configured_answers(&spec.config), ..found });
        tell_apart(&mut head);
        spec.acceptance.apply(&mut head);
        let is_open = |check: &str, cause: &str| {
            head.findings.iter().any(|finding| finding.fails() && finding.check == check && finding.cause == cause)
        };
        let open = fixes.into_iter().filter(|(check, cause, _)| is_open(check, cause));
        let fixes = open.map(|(check, cause, fix)| (format!("{check}: {cause}"), fix)).collect();
        Ok(Pass { head, report, fixes, sealing })
    }

    async fn audit_copy(
        &self,
        spec: &Spec,
        migration: &str,
        bucket: usize,
        home: &Home,
        progress: &Progress,
    ) -> Result<Part> {
        let mut copy = Copy::start(home, progress).await?;
        let prelude = copy.prelude(&self.statements, &self.role, self.is_dump);
        for (statements, order) in [
            (&prelude, Order::AsWritten),
            (&self.statements, self.order),
            (&split("the migration", migration)?, Order::AsWritten),
        ] {
            if !statements.is_empty() {
                copy.load(statements, order, progress).await?;
            }
        }
        copy.finish_loading().await?;
        let (mut catalog, mut config) = (Catalog::read(&mut copy.root).await?, spec.config.clone());
        let buckets = Buckets::single_out(bucket, &copy, &catalog, &mut config).await?;
        if buckets.named.len() > 1 {
            catalog = Catalog::read(&mut copy.root).await?;
        }
        let login = catalog.role(&self.role).with_context(|| {
            let known: Vec<_> = catalog.roles.iter().map(|role| role.name.as_str()).take(12).collect();
            BadInput::new(
                "--role",
                format!(
                    "the schema never mentions {}. Its roles are {}, where postgres is whoever runs the migrations{}",
                    self.role,
                    known.join(", "),
                    if copy.is_supabase { ". For Supabase, it is authenticated" } else { "" }
                ),
            )
        })?;
        progress.log(&format!(
            "Loaded {} relations and {} functions.",
            catalog.relations.len(),
            catalog.functions.len()
        ));

        let mut rights = HashMap::new();
        let is_tried = |role: &&crate::catalog::Role| {
            role.name == login.name
                || login.can_become.contains(&role.name)
                || crate::infer::names::is_anonymous(&role.name)
                || config.anonymous_roles.contains(&role.name)
                || (!login.can_login && role.can_login && role.name != "postgres")
        };
        for role in catalog.roles.iter().filter(is_tried) {
            rights.insert(role.name.clone(), Rights::read(&mut copy.root, &catalog, &role.name).await?);
            copy.allow_login(&role.name).await?;
        }
        let role = working_role(&catalog, login, &|name| rights.get(name));
        let model = Model::infer(&catalog, role, &config)?;
        let world = plant(&mut copy, &catalog, &model, role, &config, progress).await?;
        progress.log(&format!("Planted {} rows.", world.rows.len()));

        let mut bench = Bench {
            copy: &copy,
            catalog: &catalog,
            model: &model,
            world: &world,
            oracle: Oracle::new(&catalog, &model, &world)?,
            config: &config,
            buckets: &buckets,
            login,
            role,
            rights: &rights,
            callers: callers(&catalog, &model, &world.cast, login, role, &config),
            probes: 0.into(),
            before: HashMap::new(),
        };
        bench.record_tables().await?;
        let ledger = checks::run(&mut bench, progress).await?;
        let live = match &spec.source {
            Source::Server(options) if spec.live && migration.is_empty() && bucket == 0 => {
                live::check(&bench, options).await?
            }
            _ => Vec::new(),
        };
        let found = report::assemble(&bench, &ledger, spec, &self.name, live);
        let failing = ledger.drafts.into_iter().filter(|draft| draft.check.judged(spec.strict) == Outcome::Fail);
        let fixes = failing.map(|draft| (draft.check.id, draft.cause, draft.fix)).collect();
        Ok(Part { found, fixes, sealing: fix::seal(&catalog, &model), buckets: buckets.named.len() })
    }
}

/// Two policies of one table can have the same fault, and each finding still needs an id of its own.
fn tell_apart(head: &mut Head) {
    let mut seen = HashMap::<String, usize>::new();
    for finding in &mut head.findings {
        let earlier = *seen.entry(finding.id.clone()).and_modify(|count| *count += 1).or_insert(0);
        if earlier > 0 {
            finding.id = id_of(&[&finding.id, &earlier.to_string()]);
        }
    }
}
