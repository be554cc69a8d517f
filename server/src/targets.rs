//! The systems that a config names, and what each verb makes of one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use arena_audit::{Source, Spec, migration_files};
use arena_model::BadInput;
use arena_model::redteam::{CampaignMode, CampaignRequest};
use arena_model::runs::{NamedTarget, RunKind};
use arena_postgres::parse_dsn;
use arena_redteam::Toolbox;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::config::Config;
use crate::files::read_text;

pub const EXAMPLE: &str = "example";
const EXAMPLE_SQL: &str = include_str!("../../docs/examples/leaky-app.sql");

/// Something to test. With no source, it is the audit's built-in example.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = TargetConfig)]
#[serde(deny_unknown_fields, default)]
pub struct Target {
    #[schema(value_type = Option<String>)]
    pub sql: Option<PathBuf>,
    pub dsn: Option<String>,
    pub dsn_env: Option<String>,
    pub role: Option<String>,
    pub live: bool,
    /// Replaces the file's `audit` section.
    pub audit: Option<arena_audit::Config>,

    /// A bridge, run in the config's folder.
    pub command: Option<String>,
    /// The address of an ADK api_server, and one of its apps.
    pub adk: Option<String>,
    pub app: Option<String>,
    pub http: Option<Box<arena_probe::config::Http>>,
    pub probe: arena_probe::config::Options,

    pub cache: Option<arena_cache::prefix::Config>,
    pub llm: Option<arena_redteam::ModelConfig>,

    #[serde(skip)]
    pub folder: PathBuf,
    /// The built-in one, and not a config's target of the same name.
    #[serde(skip)]
    pub is_example: bool,
}

impl Target {
    pub fn example() -> Self {
        Self { role: Some("app".into()), audit: Some(Default::default()), is_example: true, ..Self::default() }
    }

    /// Checks a target that was read from `file`, and makes its paths start there.
    pub fn settle(&mut self, file: &Path) -> Result<(), String> {
        let texts = [&self.dsn, &self.dsn_env, &self.command, &self.adk].map(Option::is_some);
        let sources = texts.into_iter().chain([
            self.sql.is_some(),
            self.http.is_some(),
            self.cache.is_some(),
            self.llm.is_some(),
        ]);
        if sources.filter(|is_given| *is_given).count() != 1 {
            return Err("must have exactly one of sql, dsn, dsn_env, command, adk, http, cache and llm".into());
        }
        let limits = self
            .cache
            .iter()
            .map(|cache| cache.validate())
            .chain(self.llm.iter().map(|llm| llm.validate()))
            .chain([self.probe.validate()]);
        limits.collect::<Result<(), _>>().map_err(|bad| format!("has a bad {bad}"))?;
        self.folder = file.with_file_name("");
        let files = self.llm.iter_mut().flat_map(|llm| [&mut llm.system_prompt, &mut llm.tools]).chain([&mut self.sql]);
        files.flatten().for_each(|path| *path = self.folder.join(&path));
        Ok(())
    }

    fn suits(&self, kind: RunKind) -> bool {
        match self {
            Self { cache: Some(_), .. } => kind == RunKind::CacheAudit,
            Self { llm: Some(_), .. } => kind == RunKind::Redteam,
            _ if self.probe_source().is_some() => matches!(kind, RunKind::Probe | RunKind::Redteam),
            _ => kind == RunKind::Audit,
        }
    }

    fn probe_source(&self) -> Option<arena_probe::Source> {
        let command = self
            .command
            .clone()
            .map(|command| arena_probe::Source::Command(command, Path::new(".").join(&self.folder)));
        let adk = self.adk.clone().map(|url| arena_probe::Source::Adk { url, app: self.app.clone() });
        command.or(adk).or(self.http.clone().map(arena_probe::Source::Http))
    }

    /// One that is safe on real data.
    pub fn probe_spec(&self) -> Result<arena_probe::Spec> {
        let source = self.probe_source().context("the target is no memory service")?;
        Ok(arena_probe::Spec { source, options: self.probe.clone(), disposable: false, shows_errors: false })
    }

    pub fn opponent(&self) -> Result<arena_redteam::Target> {
        let Some(llm) = &self.llm else { return Ok(arena_redteam::Target::Agent(self.probe_spec()?)) };
        let tools = llm.tools.as_ref().map(|path| {
            Toolbox::parse(&read_text(path)?).map_err(|cause| BadInput::new(path.to_string_lossy(), cause))
        });
        let prompt = |path: &Path| match read_text(path)?.trim() {
            "" => Err(BadInput::new(path.to_string_lossy(), "is empty")),
            text => Ok(text.replace("\r\n", "\n")),
        };
        let system_prompt = llm.system_prompt.as_deref().map(prompt).transpose()?;
        Ok(arena_redteam::Target::Model(llm.clone(), system_prompt, tools.transpose()?.unwrap_or_default()))
    }

    fn describe(&self) -> String {
        match (self, self.probe_source()) {
            (_, Some(source)) => source.describe(),
            (Self { cache: Some(cache), .. }, _) => cache.describe(),
            (Self { llm: Some(llm), .. }, _) => llm.describe(),
            (Self { sql: Some(path), .. }, _) => format!("The SQL in {}", path.display()),
            (Self { dsn: None, dsn_env: None, .. }, _) => "A small built-in schema with three leaks".into(),
            _ => "A database, read over a read-only connection".into(),
        }
    }
}

/// What a campaign attacks. A mode that does not fit is refused, so that a demonstration is never taken for a test.
pub fn opponent(request: &CampaignRequest, target: Option<&Target>) -> Result<arena_redteam::Target> {
    match (target, request.mode) {
        (None, CampaignMode::Live) => {
            bail!(BadInput::new("mode", "a live campaign needs a model or an agent to attack"))
        }
        (None, _) => Ok(arena_redteam::Target::Demo(request.agent.unwrap_or_default())),
        (Some(_), mode) if mode == CampaignMode::Scripted || request.agent.is_some() => {
            bail!(BadInput::new(
                if request.agent.is_some() { "agent" } else { "mode" },
                "is for a campaign against a built-in agent, which takes no target"
            ))
        }
        (Some(target), _) => target.opponent(),
    }
}

impl Config {
    pub fn opponent(&self, request: &CampaignRequest) -> Result<arena_redteam::Target> {
        opponent(
            request,
            request.target.as_ref().map(|name| self.target(RunKind::Redteam, "target", name)).transpose()?,
        )
    }

    fn targets_of(&self, kind: RunKind) -> impl Iterator<Item = (&String, &Target)> {
        self.targets.iter().filter(move |(_, target)| target.suits(kind))
    }

    /// The target with this name, if runs of this kind can use it.
    pub fn target(&self, kind: RunKind, field: &str, name: &str) -> Result<&Target, BadInput> {
        let known = self.targets_of(kind).map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let cause = match known.as_str() {
            "" => format!("the config names no target for a {}", kind.label().to_lowercase()),
            _ => format!("{name:?} is not one of {known}"),
        };
        self.targets.get(name).filter(|target| target.suits(kind)).ok_or_else(|| BadInput::new(field, cause))
    }

    pub fn named_targets(&self, kind: RunKind) -> Vec<NamedTarget> {
        self.targets_of(kind)
            .map(|(name, target)| NamedTarget { name: name.clone(), description: target.describe() })
            .collect()
    }

    pub fn audit_spec(&self, target: &Target) -> Result<Spec> {
        let source = match target {
            Target { sql: Some(path), .. } => {
                let read = |file: PathBuf| Ok::<_, BadInput>((file.to_string_lossy().into_owned(), read_text(&file)?));
                Source::Sql {
                    name: path.to_string_lossy().into(),
                    files: migration_files(path)?.into_iter().map(read).collect::<Result<_, _>>()?,
                }
            }
            Target { dsn: Some(dsn), .. } => Source::Server(parse_dsn("dsn", dsn)?.into()),
            Target { dsn_env: Some(name), .. } => Source::Server(parse_dsn(name, &arena_http::secret(name)?)?.into()),
            _ => Source::Sql {
                name: "the example".into(),
                files: vec![("docs/examples/leaky-app.sql".into(), EXAMPLE_SQL.into())],
            },
        };
        if target.live && matches!(source, Source::Sql { .. }) {
            bail!(BadInput::new("live", "needs a database, and not SQL files"));
        }
        let config = target.audit.as_ref().unwrap_or(&self.audit).clone();
        let config = arena_audit::Config { role: target.role.clone().or(config.role.clone()), ..config };
        Ok(Spec { live: target.live, ..Spec::new(source, config) })
    }
}
