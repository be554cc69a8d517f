use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Stdio;

use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::{Process, command};

pub struct Server {
    pub process: Process,
    pub address: String,
    client: Client,
}

impl Server {
    pub fn start(home: &Path) -> Self {
        Self::start_with(home, &[])
    }

    pub fn start_with(home: &Path, variables: &[(&str, &str)]) -> Self {
        let mut command = command(home);
        command
            .args(["serve", "--port", "0"])
            .env("ARENA_STARTUP_BASELINE", "0")
            .env("OLLAMA_BASE_URL", "disabled://off");
        command.envs(variables.iter().copied());
        let mut process = Process(command.stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok)
            .inspect(|line| eprintln!("{line}"));
        let address =
            lines.find_map(|line| Some(line.split_once("is at ")?.1.to_owned())).expect("the server did not start");
        std::thread::spawn(move || lines.count());
        let client = Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build().unwrap();
        Self { process, address, client }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.address))
    }

    pub async fn answer(request: RequestBuilder) -> (u16, Value) {
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn try_post(&self, path: &str, body: Value) -> (u16, Value) {
        Self::answer(self.request(Method::POST, path).json(&body)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        let (status, answer) = self.try_post(path, body).await;
        assert_eq!(status, 200, "{path}: {answer}");
        answer
    }

    /// Starts a job, and returns its run once that is over.
    pub async fn finish(&self, path: &str, body: Value) -> Value {
        let run = format!("/api/runs/{}", self.post(path, body).await["run"]["id"].as_str().unwrap());
        super::eventually("the run is over", async || self.get(&run).await["run"]["progress"]["phase"] == "done").await;
        self.get(&run).await
    }

    pub async fn get(&self, path: &str) -> Value {
        let (status, answer) = Self::answer(self.request(Method::GET, path)).await;
        assert_eq!(status, 200, "{path}: {answer}");
        answer
    }
}
