//! A FastAPI app with an MCP server, whose faults a test switches on.

use std::process::Command;

use reqwest::Client;
use serde_json::Value;

use super::{Process, Project, eventually, free_port, text};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/services/assistant.py");

pub struct Assistant {
    pub url: String,
    pub project: Project,
    /// `ALICE`, `BOB` and `CAROL`, each with their token.
    pub tokens: Vec<(String, String)>,
    client: Client,
    _process: Process,
}

fn python() -> String {
    std::env::var("APPS_PYTHON").expect("APPS_PYTHON names a Python with FastAPI; run `cargo xtask test`")
}

impl Assistant {
    pub async fn start() -> Self {
        // Its server closes an idle connection, and may do so just as it is used again.
        let client = Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        let port = free_port().to_string();
        let (url, process) =
            (format!("http://127.0.0.1:{port}"), Process::spawn(Command::new(python()).args([SOURCE, &port])));
        eventually("the assistant is up", async || client.get(format!("{url}/health")).send().await.is_ok()).await;
        let mut assistant = Self { url, project: Project::with(&[]), tokens: Vec::new(), client, _process: process };
        assistant.reset(&[]).await;
        assistant
    }

    /// The command that serves one user's tools over stdio.
    pub fn over_stdio(store: &str, fault: &str) -> String {
        format!("'{}' '{SOURCE}' stdio {store} {fault}", python())
    }

    /// Empties it, but for one real customer's data. Its users get new tokens.
    pub async fn reset(&mut self, faults: &[&str]) {
        let answer = self.client.post(format!("{}/_test", self.url)).json(faults).send().await.unwrap();
        let tokens: serde_json::Map<String, Value> = answer.json().await.unwrap();
        self.tokens = tokens.iter().map(|(user, token)| (user.to_uppercase(), text(token).into())).collect();
    }

    /// Runs a finding's proof with these faults on, and holds its output to the proof's last line.
    pub async fn shows_the_leak(&mut self, faults: &[&str], proof: &str) -> bool {
        let expected = proof.lines().last().and_then(|line| line.strip_prefix("# The last answer has "));
        let expected = expected.unwrap_or_else(|| panic!("it expects no canary: {proof}")).trim_end_matches('.');
        let (canary, is_there) = expected.strip_prefix("lost ").map_or((expected, true), |lost| (lost, false));
        self.reset(faults).await;
        let mut bash = Command::new("bash");
        bash.args(["-c", proof]).envs(self.tokens.clone()).env("no_proxy", "*").current_dir(&self.project.0);
        String::from_utf8_lossy(&bash.output().unwrap().stdout).contains(canary) == is_there
    }

    pub async fn get(&self, path: &str) -> Value {
        self.client.get(format!("{}{path}", self.url)).send().await.unwrap().json().await.unwrap()
    }

    /// `probe` with the users' tokens, and no target yet.
    pub fn verb(&self, flags: &[&str]) -> Command {
        let mut command = self.project.verb(&["probe", "--settle", "0.3"]);
        command.args(flags).envs(self.tokens.clone());
        command
    }

    /// Through its document and its MCP server, as Alice and Bob.
    pub fn probe(&self, flags: &[&str]) -> Command {
        let (document, tools) = (format!("{}/openapi.json", self.url), format!("{}/mcp", self.url));
        let mut command =
            self.verb(&["--openapi", &document, "--mcp", &tools, "--user-env", "ALICE", "--user-env", "BOB"]);
        command.args(flags);
        command
    }

    /// Through its document, as a target of the config with these other keys.
    pub fn probe_with(&self, mut api: Value, flags: &[&str]) -> Command {
        api["openapi"] = format!("{}/openapi.json", self.url).into();
        self.project.write("leak-arena.yaml", serde_json::json!({ "targets": { "app": { "api": api } } }).to_string());
        self.verb(&[&["--target", "app"], flags].concat())
    }
}
