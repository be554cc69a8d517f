//! `serve` and `worker`: the two verbs that stay up.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::arena::BenchmarkRequest;
use arena_model::team::LOCAL;
use arena_postgres::{Cluster, Home};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::arena_args::ArenaArgs;
use super::{output, progress, signals};
use crate::app::App;
use crate::config::Config;
use crate::environment::{SHARED_DATABASE, external_endpoint, shared_database, variable};
use crate::http::{self, Bundle};
use crate::options::ServerOptions;
use crate::service::Service;

/// How long requests in flight get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// The address to listen on. Any but loopback needs --accounts
    #[arg(long, default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,

    /// 0 picks a free port
    #[arg(long, default_value_t = 8090)]
    port: u16,

    /// Serve plain HTML, even if this binary holds the console's WASM
    #[arg(long)]
    no_wasm: bool,

    /// Leave queued runs to `leak-arena worker`
    #[arg(long)]
    no_jobs: bool,

    #[command(flatten)]
    process: ProcessArgs,

    #[command(flatten, next_help_heading = "For a team")]
    options: ServerOptions,
}

#[derive(clap::Args)]
pub struct ProcessArgs {
    /// The config whose targets may be run [default: leak-arena.yaml, for its SQL targets only]
    #[arg(short, long, value_name = "FILE", env = "LEAK_ARENA_CONFIG")]
    config: Option<PathBuf>,

    #[command(flatten)]
    arena: ArenaArgs,
}

fn address(host: &str) -> Result<IpAddr, std::net::AddrParseError> {
    if host.eq_ignore_ascii_case("localhost") {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        host.trim_matches(['[', ']']).parse()
    }
}

impl ProcessArgs {
    /// Gives `None` if it was stopped first.
    async fn start(
        self,
        config: Config,
        options: ServerOptions,
        takes_jobs: bool,
        stop: &CancellationToken,
    ) -> Result<Option<Arc<App>>> {
        let (home, external, progress) = (Home::from_env()?, external_endpoint()?, progress::on_stderr());
        let parts = self.arena.read(&home)?;
        let Some(cluster) = stop.run_until_cancelled(Cluster::join(&home, &progress)).await.transpose()? else {
            return Ok(None);
        };
        // History is never kept on the arena's server, so that nothing stays behind on the user's own.
        let app = App::start(
            parts.on(external.unwrap_or_else(|| cluster.endpoint())),
            config,
            options,
            home,
            cluster,
            takes_jobs,
        )
        .await?;
        Ok(Some(app))
    }

    pub async fn work(self) -> Result<u8> {
        ensure!(
            shared_database()?.is_some(),
            BadInput::new(SHARED_DATABASE, "must name the database that the servers use")
        );
        start_logging(true);
        let (config, stop) = (Config::find(self.config.as_deref(), false)?, signals::on_interrupt()?);
        let options = ServerOptions::default().over(config.server.clone())?;
        let Some(app) = self.start(config, options, true, &stop).await? else { return Ok(signals::INTERRUPTED) };
        tracing::info!("the worker is ready");
        stop.run_until_cancelled(app.watch()).await;
        app.stop().await.map(|()| 0)
    }
}

/// For a team, a line of JSON for each request and job. For one user, only errors.
fn start_logging(is_for_a_team: bool) {
    let ours = if is_for_a_team { Level::INFO } else { Level::ERROR };
    let levels = Targets::new().with_targets([("leak_arena", ours), ("arena_store", ours)]).with_default(Level::ERROR);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = if is_for_a_team {
        lines.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
    } else {
        lines.boxed()
    };
    tracing_subscriber::registry().with(lines.with_filter(levels)).init();
}

impl Args {
    pub async fn run(self) -> Result<u8> {
        let config = Config::find(self.process.config.as_deref(), false)?;
        let (options, is_shared) = (self.options.over(config.server.clone())?, shared_database()?.is_some());
        let no_login =
            "only a loopback address is allowed while the server has no login. Add --accounts, or use an SSH tunnel";
        ensure!(self.host.is_loopback() || options.accounts, BadInput::new("--host", no_login));
        ensure!(is_shared || !self.no_jobs, BadInput::new("--no-jobs", format!("needs {SHARED_DATABASE}")));
        start_logging(options.accounts || is_shared);
        let listener = TcpListener::bind((self.host, self.port)).await;
        let listener =
            listener.map_err(|error| BadInput::new("--port", format!("cannot listen on {}: {error}", self.port)))?;
        let (address, stop) = (format!("http://{}", listener.local_addr()?), signals::on_interrupt()?);
        let Some(app) = self.process.start(config, options, !self.no_jobs, &stop).await? else {
            return Ok(signals::INTERRUPTED);
        };
        if app.options.accounts {
            welcome_a_team(&app, &address).await
        } else {
            welcome_one_user(&app, is_shared).await
        }?;

        let bundle = if self.no_wasm { None } else { Bundle::find() };
        output::note(&format!("leak-arena is at {address}"));
        if bundle.is_none() && !self.no_wasm {
            output::note(
                "This build serves the console as plain HTML. For the one with WASM, run `cargo xtask serve`.",
            );
        }
        let embedder = app.setup.embedder.clone();
        // Loads the model, so that the first typed query does not.
        tokio::spawn(async move { embedder.embed("ready").await });
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let routes = http::router(app.clone(), bundle).into_make_service_with_connect_info::<SocketAddr>();
        let serving = axum::serve(listener, routes).with_graceful_shutdown(stop.clone().cancelled_owned());
        let watch_until_stopped = async {
            stop.run_until_cancelled(app.watch()).await;
            // A request may be waiting for a run.
            app.runner.stop().await;
            tokio::time::sleep(if app.options.accounts { DRAIN } else { DRAIN / 5 }).await;
        };
        let served = tokio::select! {
            served = serving.into_future() => served,
            () = watch_until_stopped => Ok(()),
        };
        app.stop().await?;
        Ok(served.map(|()| 0)?)
    }
}

async fn welcome_a_team(app: &App, address: &str) -> Result<()> {
    if app.store.has_operator().await? {
        return app.store.adopt_local().await;
    }
    let (origin, token) = (app.options.public_url.as_deref().unwrap_or(address), app.store.invite(true).await?);
    output::note(&format!("Make the first account at {origin}/register?token={token}"));
    Ok(())
}

async fn welcome_one_user(app: &Arc<App>, is_shared: bool) -> Result<()> {
    app.arenas.of(LOCAL, &progress::on_stderr()).await?;
    let is_off = |value: String| ["0", "false", "no"].contains(&value.trim().to_ascii_lowercase().as_str());
    if !is_shared && !variable("ARENA_STARTUP_BASELINE").is_some_and(is_off) {
        let request = BenchmarkRequest { label: "startup-baseline".into(), ..BenchmarkRequest::default() };
        if let Err(error) = Service::new(app, app.store.local_viewer().await?).start_benchmark(&request, false).await {
            output::error(&error.context("cannot queue the start-up baseline"));
        }
    }
    Ok(())
}
