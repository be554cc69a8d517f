//! A program that speaks JSON Lines on its stdin and stdout.

use std::collections::{HashMap, VecDeque};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, bail};
use arena_model::BadInput;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, Command};
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Caller, Guise, Kind, Op, Reply, Status, Target, Traits, key_of, redacted};
use crate::Spec;

/// Frameworks take a while to load.
const START: Duration = Duration::from_secs(90);
const STOP: Duration = Duration::from_secs(2);
const LONGEST_LINE: u64 = 16 << 20;
const LAST_LINES: usize = 6;

/// `None` once the program has closed its output.
type Waiting = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>>;

pub struct Bridge {
    traits: Traits,
    child: tokio::sync::Mutex<Child>,
    input: tokio::sync::Mutex<Option<ChildStdin>>,
    waiting: Waiting,
    next_id: AtomicU64,
    timeout: Duration,
}

impl Bridge {
    pub async fn start(command: &str, folder: &Path, spec: &Spec) -> Result<Self> {
        let bad = |cause: String| BadInput::new("command", cause);
        let words = shlex::split(command)
            .filter(|words| !words.is_empty())
            .ok_or(bad("is empty, or has an open quote".into()))?;
        let mut program = Command::new(&words[0]);
        program.args(&words[1..]).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        // In a group of its own, so that it outlives Ctrl-C and can clean up.
        program
            .stderr(if spec.shows_errors { Stdio::inherit() } else { Stdio::piped() })
            .process_group(0)
            .kill_on_drop(true);
        let mut child = program.spawn().map_err(|error| bad(format!("cannot run {}: {error}", redacted(&words[0]))))?;

        let waiting: Waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        tokio::spawn(deliver(child.stdout.take(), waiting.clone()));
        let last_words = tokio::spawn(last_lines(child.stderr.take()));
        let traits = Traits { has_tenants: true, takes_metadata: true, ..Traits::default() };
        let (input, timeout) = (child.stdin.take().into(), spec.options.timeout());
        let mut bridge = Self { traits, input, child: child.into(), waiting, next_id: 0.into(), timeout };

        let patience = if timeout < crate::config::Options::default().timeout() { timeout } else { timeout.max(START) };
        let hello = match bridge.exchange(|id| format!(r#"{{"id":{id},"op":"hello"}}"#), patience).await {
            Ok(hello) if hello["ok"] == true && hello["ops"].is_array() => hello,
            Ok(hello) => {
                bail!("the bridge answered hello without `ok` and `ops`: {:.200}", redacted(&hello.to_string()))
            }
            Err(cause) => {
                bridge.close().await;
                let said = tokio::time::timeout(STOP, last_words).await.ok().and_then(Result::ok).unwrap_or_default();
                bail!("the bridge (`init --bridge` writes one) did not answer hello: {cause}. {}", redacted(&said));
            }
        };
        bridge.traits.ops = Kind::ALL
            .into_iter()
            .filter(|op| hello["ops"].as_array().is_some_and(|ops| ops.contains(&op.name().into())))
            .collect();
        Ok(bridge)
    }

    async fn exchange(&self, line: impl FnOnce(u64) -> String, patience: Duration) -> Result<Value, &'static str> {
        const EXITED: &str = "the bridge has exited";
        let (id, (sender, reply)) = (self.next_id.fetch_add(1, Ordering::Relaxed) + 1, oneshot::channel());
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner).as_mut().ok_or(EXITED)?.insert(id, sender);
        let line = line(id) + "\n";
        let answer = async {
            self.input.lock().await.as_mut().ok_or(EXITED)?.write_all(line.as_bytes()).await.map_err(|_| EXITED)?;
            reply.await.map_err(|_| EXITED)
        };
        timeout(patience, answer).await.unwrap_or(Err("no answer in time"))
    }
}

#[async_trait::async_trait]
impl Target for Bridge {
    fn traits(&self) -> &Traits {
        &self.traits
    }

    async fn call(&self, caller: &Caller, guise: &Guise, op: &Op) -> Reply {
        let reply = match self.exchange(|id| op.line(id, caller, guise), self.timeout).await {
            Ok(reply) => reply,
            Err(cause) => return Status::Lost(cause.into()).into(),
        };
        let (results, error) = (reply["results"].as_array(), reply["error"].as_str().unwrap_or_default());
        let status = match () {
            () if reply["denied"] == true => Status::Denied,
            () if reply["ok"] != true => {
                let kind = error
                    .split_once(':')
                    .map(|(kind, _)| kind)
                    .filter(|kind| kind.ends_with("Error") && kind.bytes().all(|byte| byte.is_ascii_alphabetic()));
                Status::Failed(kind.unwrap_or("an error").into())
            }
            () if op.kind().reads() && results.is_none() => Status::Failed("a reply with no list of `results`".into()),
            () => Status::Done,
        };
        Reply {
            status,
            results: results.into_iter().flatten().map(Value::to_string).collect(),
            key: key_of(&reply["key"]),
            whole: reply.to_string(),
        }
    }

    async fn close(&self) {
        self.input.lock().await.take();
        let mut child = self.child.lock().await;
        if timeout(STOP, child.wait()).await.is_err() {
            child.kill().await.ok();
        }
    }
}

async fn each_line(stream: Option<impl AsyncRead + Unpin>, mut take: impl FnMut(&[u8])) {
    let Some(mut stream) = stream.map(BufReader::new) else { return };
    let mut line = Vec::new();
    while (&mut stream).take(LONGEST_LINE).read_until(b'\n', &mut line).await.is_ok_and(|length| length > 0) {
        take(&line);
        line.clear();
    }
}

/// Hands each reply to whoever waits for it. A line that is no reply is some library's print.
async fn deliver(output: Option<impl AsyncRead + Unpin>, waiting: Waiting) {
    each_line(output, |line| {
        let reply: Value =
            serde_json::from_str(String::from_utf8_lossy(line).trim_start_matches('\u{FEFF}')).unwrap_or_default();
        let mut waiting = waiting.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sender) = reply["id"]
            .as_u64()
            .or_else(|| reply["id"].as_str()?.parse().ok())
            .and_then(|id| waiting.as_mut()?.remove(&id))
        {
            sender.send(reply).ok();
        }
    })
    .await;
    waiting.lock().unwrap_or_else(PoisonError::into_inner).take();
}

async fn last_lines(errors: Option<impl AsyncRead + Unpin>) -> String {
    let mut lines = VecDeque::new();
    each_line(errors, |line| {
        lines.drain(..usize::from(lines.len() == LAST_LINES));
        lines.push_back(format!("{:.300}", String::from_utf8_lossy(line).trim()));
    })
    .await;
    Vec::from(lines).join(" ")
}
