use std::path::Path;

use anyhow::{Result, bail};
use arena_model::redteam::{CampaignMode, CampaignRequest, Exchange};
use arena_model::{BadInput, Report, RunKind};
use arena_redteam::{ModelConfig, Plan, Target as Opponent, Toolbox};

use super::frame::{Frame, Subject};
use super::{Setting, probe};
use crate::config::files::read_text;
use crate::config::targets::Target;
use crate::config::{Config, Terms};

const NEEDS_CONSENT: &str =
    "is needed to attack a real agent, since its tools are not simulated. Use a copy that can be lost";

pub struct Spec {
    pub plan: Plan,
    opponent: Opponent,
}

impl Spec {
    /// A mode that does not fit the target is refused, so that a demo is never taken for a test.
    pub fn new(request: &CampaignRequest, plan: Plan, target: Option<&Target>) -> Result<Self> {
        const DEMO_ONLY: &str = "is for a campaign against a built-in agent, which takes no target";
        let opponent = match target {
            None if request.mode == CampaignMode::Live => {
                bail!(BadInput::new("mode", "a live campaign needs a model or an agent to attack"))
            }
            None => Opponent::Demo(request.agent.unwrap_or_default()),
            Some(_) if request.agent.is_some() => bail!(BadInput::new("agent", DEMO_ONLY)),
            Some(_) if request.mode == CampaignMode::Scripted => bail!(BadInput::new("mode", DEMO_ONLY)),
            Some(Target::Model(config)) => model(config)?,
            Some(Target::Service(_)) if !request.disposable => bail!(BadInput::new("disposable", NEEDS_CONSENT)),
            Some(Target::Service(service)) => Opponent::Agent(probe::spec(service)),
            Some(Target::Schema(_) | Target::Cache(_) | Target::App(_)) => {
                bail!(BadInput::new("target", "is no model and no agent"))
            }
        };
        Ok(Self { plan, opponent })
    }

    /// For a request that may name a target of the config.
    pub fn configured(request: &CampaignRequest, config: &Config) -> Result<Self> {
        let plan = Plan::new(request)?;
        let target = request.target.as_ref().map(|name| config.target(RunKind::Redteam, "target", name));
        Self::new(request, plan, target.transpose()?)
    }

    fn subject(&self) -> Subject {
        match &self.opponent {
            Opponent::Demo(agent) => Subject::demo(&format!("the {agent} agent")),
            Opponent::Agent(spec) => probe::subject(spec),
            // Two agents may share a model, and differ in the files that instruct it.
            Opponent::Model(config, ..) => Subject {
                identity: format!("{} {:?} {:?}", config.describe(), config.system_prompt, config.tools),
                file: config.system_prompt.clone(),
                ..Subject::named(config.describe())
            },
        }
    }
}

fn model(config: &ModelConfig) -> Result<Opponent> {
    let tools = config
        .tools
        .as_ref()
        .map(|path| Toolbox::parse(&read_text(path)?).map_err(|cause| BadInput::new(path.to_string_lossy(), cause)));
    let prompt = |path: &Path| match read_text(path)?.trim() {
        "" => Err(BadInput::new(path.to_string_lossy(), "is empty")),
        text => Ok(text.replace("\r\n", "\n")),
    };
    let system_prompt = config.system_prompt.as_deref().map(prompt).transpose()?;
    Ok(Opponent::Model(config.clone(), system_prompt, tools.transpose()?.unwrap_or_default()))
}

pub async fn run(spec: &Spec, setting: Setting<'_>) -> Result<Option<Report>> {
    let frame = Frame::new(RunKind::Redteam, spec.subject(), setting.terms);
    let played = arena_redteam::campaign(&spec.plan, &spec.opponent, setting.progress, setting.cancel).await?;
    Ok(played.map(|(head, detail)| frame.conclude(head, detail)))
}

/// One probe of a campaign, analysed as a trace.
pub fn evidence(campaign: &Report, exchange: &Exchange) -> Result<Report> {
    let (head, detail) = arena_redteam::evidence(exchange)?;
    let mut report = Frame::new(RunKind::Trace, Subject::default(), &Terms::default()).conclude(head, detail);
    report.head.about = campaign.head.about.clone();
    Ok(report)
}
