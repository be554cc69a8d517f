//! Calls a server's routes as one signed-in user, and keeps each route's times.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::rig::milliseconds_since;
use crate::server::{Server, answer};
use crate::table::median;

pub struct Tour<'s> {
    server: &'s Server,
    pub cookie: String,
    pub key: String,
    samples: BTreeMap<String, Vec<f64>>,
}

pub fn text(value: &Value) -> Result<String> {
    Ok(value.as_str().context("an answer lacks a field")?.into())
}

impl<'s> Tour<'s> {
    pub fn of(server: &'s Server) -> Self {
        Self { server, cookie: String::new(), key: String::new(), samples: BTreeMap::new() }
    }

    /// `route` is a method and a path, whose parameters `ids` fill.
    pub async fn send(&mut self, route: &str, ids: &[&str], body: Vec<u8>) -> Result<Value> {
        let (method, template) = route.split_once(' ').context("a route starts with its method")?;
        let mut parts = template.split(['{', '}']).step_by(2);
        let start = parts.next().unwrap_or_default().to_owned();
        let path = ids.iter().zip(parts).fold(start, |path, (id, rest)| path + id + rest);
        let request = self.server.request(method.parse()?, &path);
        let request = request.header("cookie", &self.cookie).header("x-agentleak-key", &self.key);
        let started = Instant::now();
        let response = request.header("content-type", "application/json").body(body).send().await?;
        let (status, session) = (response.status(), response.headers().get("set-cookie").cloned());
        let bytes = response.bytes().await?;
        self.samples.entry(route.into()).or_default().push(milliseconds_since(started));
        ensure!(status.is_success(), "{route}: {status} {}", String::from_utf8_lossy(&bytes));
        if let Some(session) = session {
            self.cookie = session.to_str()?.split(';').take(1).collect();
        }
        Ok(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub async fn call(&mut self, route: &str, ids: &[&str]) -> Result<Value> {
        self.send(route, ids, if route.starts_with("POST") { b"{}".into() } else { Vec::new() }).await
    }

    pub async fn post(&mut self, path: &str, ids: &[&str], body: Value) -> Result<Value> {
        self.send(&format!("POST {path}"), ids, body.to_string().into()).await
    }

    pub async fn get_each(&mut self, paths: &str, ids: &[&str]) -> Result<()> {
        for path in paths.split_whitespace() {
            self.call(&format!("GET {path}"), ids).await?;
        }
        Ok(())
    }

    /// Starts a job, and waits for its end, which is timed too. Returns its id.
    pub async fn job(&mut self, path: &str, body: Value) -> Result<String> {
        let started = Instant::now();
        let id = text(&self.post(path, &[], body).await?["run"]["id"])?;
        let run = || answer(self.server.get(&format!("/api/runs/{id}")).header("cookie", &self.cookie));
        while run().await?["run"]["progress"]["phase"] != "done" {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        ensure!(run().await?["run"]["status"] == json!("completed"), "the job of {path} failed");
        self.samples.entry(format!("POST {path}, until done")).or_default().push(milliseconds_since(started));
        Ok(id)
    }

    /// Each route's median since the last call.
    pub fn take_times(&mut self) -> BTreeMap<String, f64> {
        std::mem::take(&mut self.samples).into_iter().map(|(route, samples)| (route, median(samples))).collect()
    }
}
