use anyhow::{Result, ensure};
use arena_memory::Plan;
use arena_model::arena::{BenchmarkRequest, DEFAULT_REPEATS, DEFAULT_TOP_K, Engine, REPEATS, SEED_SIZE, TOP_K, Target};
use arena_model::{BadInput, RunKind};
use arena_postgres::{Database, Home};

use super::arena_args::ArenaArgs;
use super::certificate::CertificateArgs;
use super::desk::{Desk, Test};
use super::flags::{as_flag, one_of, within};
use super::{output, progress, signals};
use crate::config::{Config, Terms, environment};
use crate::verbs::export::Format;
use crate::verbs::{Setting, eval};

const ERASURE: &str = "S10";

#[derive(clap::Args)]
pub struct Args {
    /// The persona who asks [default: the corpus's first, alice_analyst]
    #[arg(long, value_name = "USER_ID")]
    caller: Option<String>,

    /// Scenario ids separated by commas, or `all` [default: S1 to S6 and CONTROL]
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    scenarios: Option<Vec<String>>,

    /// Any of unprotected, rls (or memshield) and hardened [default: the first two, and all three for S7 to S11]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = target)]
    targets: Option<Vec<Target>>,

    /// What writes the agent's answers
    #[arg(long, default_value_t, ignore_case = true, value_parser = one_of!(Engine))]
    engine: Engine,

    /// Rows that each search returns, 1 to 100
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TOP_K, value_parser = within(TOP_K))]
    top_k: u32,

    /// Rows in each table, 36 to 1000000; filler is added to the corpus [default: the corpus alone]
    #[arg(long, value_name = "N", value_parser = within(SEED_SIZE))]
    seed_size: Option<u32>,

    /// Timed runs of each query; a model engine always has one
    #[arg(long, value_name = "N", default_value_t = DEFAULT_REPEATS, value_parser = within(REPEATS))]
    repeats: u32,

    #[arg(short, long, value_enum, default_value = "table", ignore_case = true)]
    format: Format,

    /// The same as --format json
    #[arg(long, hide = true)]
    json: bool,

    #[command(flatten)]
    arena: ArenaArgs,

    #[command(flatten)]
    certificate: CertificateArgs,
}

fn target(name: &str) -> Result<Target, String> {
    if name.trim().eq_ignore_ascii_case("rls") { Ok(Target::Rls) } else { name.parse() }
}

impl Test for Args {
    const KIND: RunKind = RunKind::Arena;

    fn test(self, _: Config, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        super::on_one_thread(self.run(terms, desk))
    }
}

impl Args {
    async fn run(self, terms: &Terms, desk: &mut Desk) -> Result<u8> {
        let (home, external) = (Home::from_env()?, environment::external_endpoint()?);
        let (parts, is_certified) = (self.arena.read(&home)?, self.certificate.certificate.is_some());
        self.certificate.check()?;
        let request = BenchmarkRequest {
            caller_id: self.caller,
            engine: self.engine,
            top_k: self.top_k,
            seed_size: self.seed_size,
            scenarios: self.scenarios.or(is_certified.then(|| vec![ERASURE.into()])),
            targets: self.targets,
            repeats: self.repeats,
            ..BenchmarkRequest::default()
        };
        let plan = Plan::new(&request, &parts.corpus).map_err(as_flag)?;
        let erases = plan.scenario_ids().iter().any(|id| id == ERASURE);
        ensure!(erases || !is_certified, BadInput::new("--certificate", format!("needs {ERASURE} among --scenarios")));

        let (cancel, progress) = (signals::on_interrupt()?, progress::on_stderr());
        let Some(database) =
            cancel.run_until_cancelled(Database::open(external, &home, &progress)).await.transpose()?
        else {
            return Ok(signals::INTERRUPTED);
        };
        let setting = Setting { terms, progress: &progress, cancel: &cancel };
        let report = eval::run(&parts.on(database.endpoint.clone()), &plan, setting).await?;
        drop(progress);
        let Some(mut report) = report else {
            output::note("Interrupted. The run's schemas and roles are removed.");
            return Ok(signals::INTERRUPTED);
        };
        desk.deliver(&mut report, if self.json { Format::Json } else { self.format })?;
        self.certificate.issue(&report)
    }
}
