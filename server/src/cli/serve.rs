use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use arena_model::BadInput;
use arena_model::arena::BenchmarkRequest;
use arena_postgres::{Cluster, Home};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;

use super::arena_args::ArenaArgs;
use super::{output, progress, signals};
use crate::config::Config;
use crate::environment::{external_endpoint, variable};
use crate::http::{self, Bundle};
use crate::service::Service;

/// How long requests in flight get to finish at shutdown.
const DRAIN: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The loopback address to listen on
    #[arg(long, default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,

    /// 0 picks a free port
    #[arg(long, default_value_t = 8090)]
    port: u16,

    /// Serve plain HTML, even if this binary holds the console's WASM
    #[arg(long)]
    no_wasm: bool,

    /// The config whose targets the console may run [default: leak-arena.yaml, for its SQL targets only]
    #[arg(long, value_name = "FILE", env = "LEAK_ARENA_CONFIG")]
    config: Option<std::path::PathBuf>,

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

impl Args {
    pub async fn run(self) -> Result<u8> {
        let no_login = "only a loopback address is allowed, as the server has no login. To reach it from elsewhere, use an SSH tunnel";
        ensure!(self.host.is_loopback(), BadInput::new("--host", no_login));
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_max_level(tracing::Level::ERROR)
            .with_target(false)
            .init();
        let (home, external) = (Home::from_env()?, external_endpoint()?);
        let (parts, config) = (self.arena.read(&home)?, Config::find(self.config.as_deref(), false)?);
        let listener = TcpListener::bind((self.host, self.port)).await;
        let listener =
            listener.map_err(|error| BadInput::new("--port", format!("cannot listen on {}: {error}", self.port)))?;
        let address = listener.local_addr()?;

        let (stop, progress) = (signals::on_interrupt()?, progress::on_stderr());
        let Some(cluster) = stop.run_until_cancelled(Cluster::join(&home, &progress)).await.transpose()? else {
            return Ok(signals::INTERRUPTED);
        };
        // History always lives in the embedded server, so that nothing stays behind on the user's own.
        let service =
            Service::start(parts.on(external.unwrap_or_else(|| cluster.endpoint())), config, home, &cluster, &progress)
                .await?;
        drop(progress);
        start_in_background(&service).await;

        let bundle = if self.no_wasm { None } else { Bundle::find() };
        output::note(&format!("leak-arena is at http://{address}"));
        if bundle.is_none() && !self.no_wasm {
            output::note(
                "This build serves the console as plain HTML. For the one with WASM, run `cargo xtask serve`.",
            );
        }
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving = axum::serve(listener, http::router(service.clone(), bundle))
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        let cluster = Arc::new(cluster);
        let watch_until_stopped = async {
            stop.run_until_cancelled(service.watch(cluster.clone())).await;
            // A request may be waiting for a run.
            service.runner.stop().await;
            tokio::time::sleep(DRAIN).await;
        };
        let served = tokio::select! {
            served = serving.into_future() => served,
            () = watch_until_stopped => Ok(()),
        };
        service.stop().await?;
        Ok(served.map(|()| 0)?)
    }
}

/// Work that the first page must not wait for.
async fn start_in_background(service: &Arc<Service>) {
    let is_off = |value: String| ["0", "false", "no"].contains(&value.trim().to_ascii_lowercase().as_str());
    if !variable("ARENA_STARTUP_BASELINE").is_some_and(is_off) {
        let request = BenchmarkRequest { label: "startup-baseline".into(), ..BenchmarkRequest::default() };
        if let Err(error) = service.start_benchmark(&request, false).await {
            output::error(&error.context("cannot queue the start-up baseline"));
        }
    }
    let embedder = service.setup.embedder.clone();
    // Loads the model, so that the first typed query does not.
    tokio::spawn(async move { embedder.embed("ready").await });
}
