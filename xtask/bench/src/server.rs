//! A server under test, and how its requests are timed.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use reqwest::{Client, Method, RequestBuilder};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::rig::milliseconds_since;
use crate::table::median;

pub const REQUESTS: usize = 200;

pub struct Server {
    pub process: Child,
    address: String,
    client: Client,
    pub ready_ms: f64,
}

impl Server {
    pub async fn start(mut command: Command) -> Result<Self> {
        let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let (client, started) = (Client::builder().no_proxy().no_gzip().build()?, Instant::now());
        let process = command
            .args(["--host", "127.0.0.1", "--port", &port])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut server = Self { process, address: format!("http://127.0.0.1:{port}"), client, ready_ms: 0.0 };
        while send(server.get("/")).await.is_err() {
            ensure!(server.process.try_wait()?.is_none(), "{command:?} stopped");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        server.ready_ms = milliseconds_since(started);
        Ok(server)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.address))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &str, body: Value) -> RequestBuilder {
        self.request(Method::POST, path).json(&body)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).ok();
        self.process.wait().ok();
    }
}

pub async fn send(request: RequestBuilder) -> Result<Vec<u8>> {
    Ok(request.send().await?.error_for_status()?.bytes().await?.into())
}

pub async fn p50(request: impl Fn(usize) -> RequestBuilder) -> Result<f64> {
    let mut samples = Vec::new();
    for number in 0..REQUESTS {
        let started = Instant::now();
        send(request(number)).await?;
        samples.push(milliseconds_since(started));
    }
    Ok(median(samples))
}

pub async fn answer(request: RequestBuilder) -> Result<Value> {
    Ok(serde_json::from_slice(&send(request).await?)?)
}
