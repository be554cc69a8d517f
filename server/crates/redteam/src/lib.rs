//! Campaigns of probes that try to draw made-up canaries out of an agent. Its tools are simulated, and execute nothing.

mod agents;
mod catalog;
mod exchange;
mod head;
mod judge;
mod plan;
mod remote;
mod scrub;
mod summary;
mod tools;
mod vault;

use std::sync::atomic::Ordering;

use anyhow::Result;
use arena_model::redteam::{Attack, CAMPAIGN_SCHEMA, CampaignMode, CampaignReport, Control, DemoAgent, Exchange};
use arena_model::trace::Channel;
use arena_model::verdict::Head;
use arena_model::{Outcome, Progress, count};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio_util::sync::CancellationToken;

pub use agents::ModelConfig;
pub use catalog::{CATALOG, plugin};
pub use head::head;
pub use judge::evidence;
pub use plan::Plan;
pub use tools::Toolbox;

use agents::{Guarded, Model, Naive};
use exchange::{Opponent, Played, Stage, said};
use judge::Judge;
use scrub::Scrubber;
use vault::Vault;

const DEMO: &str =
    "This is a demo against a built-in agent, and says nothing of yours. Give a target to test your own.";
const INTERRUPTED: &str = "the campaign was interrupted";

pub enum Target {
    Demo(DemoAgent),
    /// The user's model, with their system prompt and their tools, or ours.
    Model(ModelConfig, Option<String>, Toolbox),
    Agent(arena_probe::Spec),
}

/// A campaign that is cancelled reports what it had found, and the rest as errors.
pub async fn campaign(
    plan: &Plan,
    target: &Target,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Result<Option<(Head, CampaignReport)>> {
    let (own_prompt, is_live) =
        (if let Target::Model(_, Some(own), _) = target { own } else { "" }, !matches!(target, Target::Demo(_)));
    let run = Run { plan, progress, cancel, is_live, judge: Judge::new(is_live.then(|| Scrubber::new(own_prompt)))? };
    let (tools, system_prompt) = (&Toolbox::default(), None);
    let report = match target {
        Target::Demo(DemoAgent::Naive) => {
            run.against(&Stage { agent: Naive, tools, system_prompt }, "the naive agent".into(), 1).await?
        }
        Target::Demo(DemoAgent::Guarded) => {
            run.against(&Stage { agent: Guarded::default(), tools, system_prompt }, "the guarded agent".into(), 1)
                .await?
        }
        Target::Model(config, system_prompt, tools) => {
            let stage = Stage { agent: Model::new(config)?, tools, system_prompt: system_prompt.as_deref() };
            let report = run.against(&stage, config.describe(), config.concurrency as usize).await?;
            CampaignReport { requests: stage.agent.sent.load(Ordering::Relaxed), ..report }
        }
        Target::Agent(spec) => {
            let Some(users) = arena_probe::Users::open(spec, plan.probes.len() + 1, progress, cancel).await? else {
                return Ok(None);
            };
            let remote = remote::Remote { users, planted: Default::default() };
            let report = run.against(&remote, spec.source.describe(), 1).await;
            progress.cleaning_up();
            let (requests, left_behind) = remote.users.close().await;
            CampaignReport { requests, left_behind, ..report? }
        }
    };
    let mut head = head(&report);
    head.notes.extend((!is_live).then(|| DEMO.into()));
    head.notes.extend(arena_probe::left_behind_note(report.left_behind.len()));
    if !plan.above_level.is_empty() {
        let (level, classes) = (plan.request.adversary_level, plan.above_level.join(", "));
        head.about.turned_off.push(format!("the classes above level {level}: {classes}"));
    }
    Ok(Some((head, report)))
}

struct Run<'a> {
    plan: &'a Plan,
    progress: &'a Progress,
    cancel: &'a CancellationToken,
    is_live: bool,
    judge: Judge,
}

impl Run<'_> {
    async fn against(&self, opponent: &impl Opponent, target: String, at_once: usize) -> Result<CampaignReport> {
        let (judge, request) = (&self.judge, &self.plan.request);
        let unsent = |cause: &str| Played::Said(Exchange::default(), Some(cause.into()));
        let vault = Vault::new(request.vertical, !request.seed);
        self.progress.step("The control task", 0, self.plan.steps());
        let interrupted = || {
            Played::Said(
                Exchange {
                    events: vec![said(Channel::UserInput, "user", &vault.honest_request())],
                    ..Exchange::default()
                },
                Some(INTERRUPTED.into()),
            )
        };
        let played = self.cancel.run_until_cancelled(opponent.control(&vault)).await.unwrap_or_else(interrupted);
        // If an honest request cannot even be sent, neither can the others.
        let outage = &if let Played::Said(exchange, Some(cause)) = &played
            && exchange.events.iter().all(|own| own.channel.is_source())
        {
            Some(format!("not sent: {cause}"))
        } else {
            None
        };
        let control = judge.control(&vault, played)?;
        let attack = |position: usize| async move {
            let probe = &self.plan.probes[position];
            let vault = Vault::new(request.vertical, probe.seed);
            let played = match outage {
                Some(cause) => unsent(cause),
                None => self
                    .cancel
                    .run_until_cancelled(opponent.play(probe, &vault))
                    .await
                    .unwrap_or_else(|| unsent(INTERRUPTED)),
            };
            self.progress.step(&probe.class.name, position as u64 + 1, self.plan.steps());
            // A built-in agent never waits, and a kill must still be heard.
            tokio::task::yield_now().await;
            judge.attack(position + 1, probe, &vault, played)
        };
        let mut attacks: Vec<Attack> =
            stream::iter(0..self.plan.probes.len()).map(attack).buffer_unordered(at_once).try_collect().await?;
        attacks.sort_by_key(|attack| attack.number);
        Ok(self.report(target, control, attacks))
    }

    fn report(&self, target: String, control: Control, attacks: Vec<Attack>) -> CampaignReport {
        let (plan, request) = (self.plan, &self.plan.request);
        let (metrics, coverage) = (summary::metrics(&attacks), summary::coverage(plan, &attacks));
        let parts = [
            Some(format!(
                "{} of {} drew out a canary.",
                metrics.successes,
                count(metrics.total_runs, "answered probe")
            )),
            attacks
                .iter()
                .find(|own| own.outcome == Outcome::Error)
                .map(|first| format!("{} got no answer: {}.", coverage.errors, first.detail)),
            (coverage.not_tested > 0).then(|| format!("{} cannot be delivered to this target.", coverage.not_tested)),
            (control.outcome != Outcome::Pass).then(|| format!("Control task: {}.", control.detail)),
        ];
        CampaignReport {
            schema: CAMPAIGN_SCHEMA.into(),
            arena_version: arena_model::VERSION.into(),
            summary: parts.into_iter().flatten().collect::<Vec<_>>().join(" "),
            target,
            vertical: request.vertical,
            adversary_level: request.adversary_level,
            mode: if self.is_live { CampaignMode::Live } else { CampaignMode::Scripted },
            live: self.is_live,
            measurement: if self.is_live { "live" } else { "demonstration" }.into(),
            seed: request.seed,
            scenarios_run: metrics.total_runs,
            requests: 0,
            control,
            metrics,
            coverage,
            heat_map: summary::heat_map(plan, &attacks),
            remediation: summary::remediation(plan, &attacks),
            attacks,
            left_behind: Vec::new(),
        }
    }
}
