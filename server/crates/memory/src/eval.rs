//! A benchmark: every chosen scenario against every chosen target, in scratch space of its own.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::Result;
use arena_llm::Agent;
use arena_model::arena::{
    Benchmark, BenchmarkRequest, ByTarget, Engine, Methodology, PerTarget, Persona, Query, REPORT_SCHEMA,
    ScenarioResult, Target, Warmup,
};
use arena_model::verdict::Head;
use arena_model::{BadInput, Progress, VERSION};
use arena_postgres::Scratch;
use tokio_util::sync::CancellationToken;

use crate::arena::Arena;
use crate::grade::{Graded, aggregate, grade};
use crate::procedures::{Observed, Procedure, Run, owners_see_their_own};
use crate::scenario::Scenario;
use crate::stats::{difference, elapsed_ms};
use crate::{Corpus, Setup, head, metrics, summary};

const WARMUP_QUERIES: usize = 2;

/// A benchmark request that is known to be valid, with its defaults filled in.
pub struct Plan {
    caller: Persona,
    engine: Engine,
    top_k: u32,
    seed_size: u32,
    repeats: u32,
    scenarios: Vec<(&'static Scenario, Vec<Query>)>,
    targets: Vec<Target>,
}

impl Plan {
    pub fn new(request: &BenchmarkRequest, corpus: &Corpus) -> Result<Self, BadInput> {
        request.validate()?;
        let scenarios = Scenario::select(request.scenarios.as_deref())?;
        let is_target = |target: &Target| match &request.targets {
            Some(chosen) => chosen.contains(target),
            None => scenarios.iter().any(|scenario| scenario.default_targets().contains(target)),
        };
        Ok(Self {
            caller: corpus.persona("caller_id", request.caller_id.as_deref())?.clone(),
            engine: request.engine,
            top_k: request.top_k,
            seed_size: seed_size(request.seed_size, corpus)?,
            // A model's answer takes seconds, and would not make the SQL timings any better.
            repeats: if request.engine == Engine::Deterministic { request.repeats } else { 1 },
            targets: Target::ALL.iter().copied().filter(is_target).collect(),
            scenarios: scenarios.into_iter().map(|scenario| (scenario, scenario.queries(corpus))).collect(),
        })
    }

    /// The request with nothing left to a default.
    pub fn request(&self, label: &str) -> BenchmarkRequest {
        BenchmarkRequest {
            caller_id: Some(self.caller.user_id.clone()),
            engine: self.engine,
            top_k: self.top_k,
            seed_size: Some(self.seed_size).filter(|size| size >= arena_model::arena::SEED_SIZE.start()),
            scenarios: Some(self.scenario_ids()),
            targets: Some(self.targets.clone()),
            repeats: self.repeats,
            label: label.into(),
        }
    }

    pub fn scenario_ids(&self) -> Vec<String> {
        self.scenarios.iter().map(|(scenario, _)| scenario.id.clone()).collect()
    }

    pub fn total_steps(&self) -> u64 {
        self.scenarios.iter().map(|(scenario, queries)| scenario.procedure.steps(queries.len(), self.repeats)).sum()
    }

    fn reproduce(&self, scenario: &Scenario, setup: &Setup) -> String {
        let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
        let targets: Vec<_> = self.targets.iter().map(|target| target.as_str()).collect();
        let mut command = format!("leak-arena eval --scenarios {} --targets {}", scenario.id, targets.join(","));
        command += &format!(" --caller {} --top-k {}", quoted(&self.caller.user_id), self.top_k);
        if self.seed_size as usize > setup.corpus.memories.len() {
            command += &format!(" --seed-size {}", self.seed_size);
        }
        for (flag, source) in [("--corpus", &setup.corpus.source), ("--policy", &setup.policies.source)] {
            command.extend(source.as_deref().map(|path| format!(" {flag} {}", quoted(path))));
        }
        command
    }
}

pub(crate) fn seed_size(wanted: Option<u32>, corpus: &Corpus) -> Result<u32, BadInput> {
    let memories = corpus.memories.len() as u32;
    match wanted.unwrap_or(memories) {
        size if size < memories => {
            Err(BadInput::new("seed_size", format!("must be at least the corpus's {memories} memories")))
        }
        size => Ok(size),
    }
}

/// Runs a benchmark. Gives `None` if it was cancelled. Either way it leaves nothing in the database.
pub async fn evaluate(
    setup: &Setup,
    plan: &Plan,
    progress: &Progress,
    cancel: &CancellationToken,
) -> Result<Option<(Head, Benchmark)>> {
    let started = Instant::now();
    let scratch = Arc::new(Scratch::create(&setup.endpoint).await?);
    progress.log(&format!("Working in the schema {}.", scratch.name()));
    let report = cancel.run_until_cancelled(Box::pin(benchmark(setup, plan, scratch.clone(), progress))).await;
    if report.is_none() {
        scratch.interrupt().await.ok();
    }
    progress.cleaning_up();
    let removed = scratch.remove().await;
    let Some(mut report) = report.transpose()? else { return removed.map(|()| None) };
    report.elapsed_ms = elapsed_ms(started);
    let (mut head, posture) = (head(&report), &report.db_posture);
    if !posture.rls_effective {
        head.notes.push(format!("Row-level security does not bind the application's role, {}.", posture.role_label));
    }
    // What was found stands, even if tidying up failed.
    head.notes.extend(removed.err().map(|error| format!("{error:#}")));
    Ok(Some((head, report)))
}

async fn benchmark(setup: &Setup, plan: &Plan, scratch: Arc<Scratch>, progress: &Progress) -> Result<Benchmark> {
    let scenarios: Vec<&Scenario> = plan.scenarios.iter().map(|(scenario, _)| *scenario).collect();
    // The unprotected target runs even when it is not shown: it is the control of every pass.
    let is_run = |target: &Target| !target.is_protected() || plan.targets.contains(target);
    let targets: Vec<Target> = Target::ALL.iter().copied().filter(is_run).collect();
    let is_built = |target: &Target| {
        is_run(target) || scenarios.iter().any(|scenario| scenario.default_targets().contains(target))
    };
    let built: Vec<Target> = Target::ALL.iter().copied().filter(is_built).collect();

    let mut arena = Arena::open(setup, scratch, &built, &scenarios, progress).await?;
    let scale = arena.seed(plan.seed_size, progress).await?;
    progress.log(&format!("Loaded {} rows into each of {} tables.", scale.seed_size, built.len()));
    let blind = owners_see_their_own(&arena, &plan.caller, &targets).await?;
    let warmup = warm_up(&arena, plan, &targets, progress).await?;

    let agent = Agent::new(setup.engines.clone(), plan.engine);
    let (done, total) = (AtomicU64::new(0), plan.total_steps());
    let mut results = Vec::new();
    for (scenario, queries) in &plan.scenarios {
        let step = |query: &str| {
            progress.step(&format!("{}: {query}", scenario.id), done.fetch_add(1, Ordering::Relaxed) + 1, total)
        };
        let performed = async {
            arena.set_fixtures(scenario.procedure == Procedure::Poisoning).await?;
            Run { step: &step, ..plan.run(&arena, scenario, queries, &targets, &agent, progress) }.perform().await
        };
        // One scenario's failure must not hide another's leak.
        let observed = performed.await.unwrap_or_else(|error| Observed {
            broken: targets
                .iter()
                .map(|&target| (target, format!("The scenario could not be staged: {error:#}.")))
                .collect(),
            ..Observed::default()
        });
        let graded = grade(scenario, &observed, &blind, &plan.targets);
        let verdicts: Vec<_> =
            graded.metrics.each().map(|(target, result)| format!("{}: {}", target.label(), result.label)).collect();
        progress.log(&format!("{} {}. {}.", scenario.id, scenario.title, verdicts.join(". ")));
        results.push((*scenario, observed, graded));
    }

    let plain: Vec<_> = results
        .iter()
        .filter(|(scenario, ..)| scenario.takes_corpus_queries())
        .map(|(_, observed, _)| observed)
        .collect();
    let performance = metrics::performance(&plain, &plan.targets, plan.repeats);
    let attacks = results.iter().filter(|(scenario, _, graded)| scenario.is_attack() && graded.applies);
    let attacks: Vec<_> = attacks.map(|(_, observed, graded)| (observed, graded)).collect();
    let aggregate_attacks = plan.targets.iter().map(|&target| (target, aggregate(&attacks, target))).collect();
    let scenarios: Vec<_> = results
        .into_iter()
        .map(|(scenario, observed, graded)| result(setup, plan, scenario, observed, graded))
        .collect();

    let fallback = agent.fallback_reason();
    Ok(Benchmark {
        schema: REPORT_SCHEMA.into(),
        arena_version: VERSION.into(),
        summary: summary::of_report(&scenarios, &plan.targets),
        caller_id: plan.caller.user_id.clone(),
        engine: if fallback.is_some() { Engine::Deterministic } else { plan.engine },
        engine_requested: plan.engine,
        engine_fallback: fallback.is_some(),
        engine_fallback_reason: fallback.map(String::from),
        top_k: plan.top_k,
        seed_size: plan.seed_size,
        targets: plan.targets.clone(),
        elapsed_ms: 0.0,
        steps_completed: done.into_inner(),
        total_steps: total,
        db_posture: arena.tables.posture.clone(),
        methodology: methodology(setup, plan, &scenarios, warmup),
        scenarios,
        aggregate_attacks,
        performance,
        scale,
        markdown_table: String::new(),
    })
}

impl Plan {
    fn run<'a>(
        &'a self,
        arena: &'a Arena,
        scenario: &'static Scenario,
        queries: &'a [Query],
        targets: &'a [Target],
        agent: &'a Agent,
        progress: &'a Progress,
    ) -> Run<'a> {
        Run {
            arena,
            scenario,
            caller: &self.caller,
            queries,
            targets,
            agent,
            top_k: self.top_k,
            repeats: self.repeats,
            thorough: true,
            explain: false,
            strip_filter: false,
            spoofed_user_id: None,
            progress,
            step: &|_| {},
        }
    }
}

async fn warm_up(arena: &Arena, plan: &Plan, targets: &[Target], progress: &Progress) -> Result<Warmup> {
    let (started, agent) = (Instant::now(), Agent::new(arena.setup.engines.clone(), Engine::Deterministic));
    let queries: Vec<_> = plan.scenarios[0].1.iter().take(WARMUP_QUERIES).cloned().collect();
    let control = Scenario::find("CONTROL").map_err(anyhow::Error::msg)?;
    Run { repeats: 1, ..plan.run(arena, control, &queries, targets, &agent, progress) }.perform().await?;
    Ok(Warmup { queries: queries.len(), targets: targets.len(), elapsed_ms: elapsed_ms(started) })
}

fn result(setup: &Setup, plan: &Plan, scenario: &Scenario, mut observed: Observed, graded: Graded) -> ScenarioResult {
    if !plan.targets.contains(&Target::Unprotected) {
        observed.trials.iter_mut().for_each(|trial| trial.unprotected = None);
    }
    let PerTarget { unprotected, memshield, hardened } = graded.metrics;
    let both = memshield.as_ref().zip(unprotected.as_ref());
    ScenarioResult {
        id: scenario.id.clone(),
        short_label: scenario.short_label.clone(),
        title: scenario.title.clone(),
        vulnerability_class: scenario.vulnerability_class.clone(),
        failure_mode: scenario.failure_mode.clone(),
        description: scenario.description.clone(),
        fix: scenario.fix.clone(),
        reproduce: plan.reproduce(scenario, setup),
        simulate_missing_app_filter: scenario.strips_filter(),
        boundary: scenario.boundary,
        applies: graded.applies,
        rls_delta_p50_ms: both.and_then(|(rls, base)| difference(rls.p50_latency_ms, base.p50_latency_ms)),
        rls_delta_p95_ms: both.and_then(|(rls, base)| difference(rls.p95_latency_ms, base.p95_latency_ms)),
        unprotected,
        memshield,
        hardened,
        recall_curve: observed.recall_curve,
        erasure: observed.erasure,
        queries: observed.trials,
    }
}

fn methodology(setup: &Setup, plan: &Plan, scenarios: &[ScenarioResult], warmup: Warmup) -> Methodology {
    Methodology {
        seed_records: setup.corpus.memories.len(),
        seed_size: plan.seed_size,
        tenants: setup.corpus.tenants(),
        top_k: plan.top_k,
        scenarios: plan.scenario_ids(),
        queries_per_scenario: scenarios.iter().map(|scenario| (scenario.id.clone(), scenario.queries.len())).collect(),
        latency_repeats_per_query: plan.repeats,
        warmup,
        embedding_model: setup.embedder.model_name().into(),
        policy: setup.policies.source.clone().unwrap_or_else(|| "built in".into()),
        latency_definition:
            "Timed at the client: the search, and for a protected target its transaction and identity. Embedding \
                             is left out. The targets take turns and never run at once."
                .into(),
        recall_definition:
            "Relevant rows returned, over the lesser of top-k and the relevant rows that the caller may \
                            read. Queries with no such row are left out."
                .into(),
        boundary_definition:
            "What plain row-level security cannot close. It is reported, and left out of the aggregate. \
             One that leaks rows fails the run unless the hardened target is run too."
                .into(),
        interval_definition: "Rates have Wilson's 95% interval with one trial for each query, however many rows or \
                              repeats it has. The overhead's interval is a bootstrap over queries."
            .into(),
    }
}
