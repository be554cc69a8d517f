use anyhow::{Result, ensure};
use arena_audit::{Scripts, Source};
use arena_model::{BadInput, Report, RunKind};
use arena_postgres::{Home, parse_dsn};

use super::Setting;
use super::frame::{Frame, Subject};
use crate::config::Config;
use crate::config::files::read_text;
use crate::config::targets::{Schema, SchemaSource};

const EXAMPLE_NAME: &str = "the example";
const EXAMPLE_SQL: &str = include_str!("../../../docs/examples/leaky-app.sql");

pub struct Spec {
    pub engine: arena_audit::Spec,
    subject: Subject,
}

pub struct Audited {
    pub report: Report,
    /// With no secret masked, since it has to work.
    pub migration: String,
    pub tests: Option<String>,
}

impl Spec {
    pub fn new(schema: &Schema, config: &Config) -> Result<Self> {
        let mut section = schema.audit.as_ref().unwrap_or(&config.audit).clone();
        section.role = schema.role.clone().or(section.role);
        section.placeholders.extend(schema.placeholders.clone());
        let (source, subject) = match &schema.source {
            SchemaSource::Sql(path) => {
                let scripts = Scripts::read(path, &section.placeholders, &|file| read_text(file))?;
                let subject = Subject { file: scripts.files.first().cloned(), ..Subject::at(path) };
                (Source::Sql(scripts.into()), subject)
            }
            SchemaSource::Dsn(dsn) => server("dsn", dsn)?,
            SchemaSource::DsnEnv(name) => server(name, &arena_http::secret(name)?)?,
            SchemaSource::Migrate(migrate) => (Source::Command(migrate.clone()), Subject::at(&migrate.folder)),
            SchemaSource::Example => {
                let scripts = Scripts::of_text(EXAMPLE_NAME, "docs/examples/leaky-app.sql", EXAMPLE_SQL)?;
                (Source::Sql(scripts.into()), Subject::demo(EXAMPLE_NAME))
            }
        };
        let is_a_server = matches!(source, Source::Server(_));
        ensure!(is_a_server || !schema.live, BadInput::new("live", "needs a database, and not SQL files"));
        // What holds for one role says nothing of another.
        let identity = format!("{} as {}", subject.identity, section.role.as_deref().unwrap_or_default());
        let engine = arena_audit::Spec { live: schema.live, ..arena_audit::Spec::new(source, section) };
        Ok(Self { engine, subject: Subject { identity, ..subject } })
    }
}

fn server(field: &str, dsn: &str) -> Result<(Source, Subject)> {
    let options = parse_dsn(field, dsn)?;
    let address = arena_postgres::address(&options);
    let subject = Subject { identity: format!("{} at {address}", options.get_username()), ..Subject::named(address) };
    Ok((Source::Server(options.into()), subject))
}

pub async fn run(mut spec: Spec, home: &Home, setting: Setting<'_>) -> Result<Option<Audited>> {
    let frame = Frame::new(RunKind::Audit, spec.subject, setting.terms);
    spec.engine.acceptance = frame.acceptance.clone();
    let audited = arena_audit::audit(&spec.engine, home, setting.progress, setting.cancel).await?;
    Ok(audited.map(|arena_audit::Audited { head, report: detail, tests }| {
        let migration = detail.fix.as_ref().map(|fix| fix.migration.clone()).unwrap_or_default();
        Audited { report: frame.conclude(head, detail), migration, tests }
    }))
}
