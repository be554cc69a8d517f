//! Sends requests to the app, within its budget and its rate.

mod body;
pub mod http;
pub mod mcp;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::accounts::{Account, UserId};
use super::surface::{Operation, Place, Via};
use crate::session::{MOST_LOST, PATIENCE_WHEN_CANCELLED};

pub use body::{Answer, Decoder};

/// The values of one call.
#[derive(Default)]
pub struct Request {
    pub parameters: Vec<(Place, String, Value)>,
    pub body: Option<Value>,
}

impl Request {
    /// A query, a header or a form has a list as one pair for each item, and an object as one for each key.
    pub fn pairs(&self, place: Place) -> Vec<(String, String)> {
        let mut pairs = Vec::new();
        for (_, name, value) in self.parameters.iter().filter(|(own, ..)| *own == place) {
            match value {
                Value::Array(items) => pairs.extend(items.iter().map(|item| (name.clone(), plain(item)))),
                Value::Object(fields) => pairs.extend(fields.iter().map(|(key, own)| (key.clone(), plain(own)))),
                other => pairs.push((name.clone(), plain(other))),
            }
        }
        pairs
    }

    /// A template with its parameters in it.
    pub fn path(&self, template: &str) -> String {
        self.pairs(Place::Path).iter().fold(template.into(), |path, (name, value)| {
            path.replace(&format!("{{{name}}}"), &crate::target::template::in_a_url(value))
        })
    }
}

/// A value as a URL or a form has it.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// Why no more requests are made.
#[derive(Clone, PartialEq)]
pub enum Halt {
    Budget,
    Interrupted,
    Gone(String),
}

pub struct Wire<'a> {
    pub http: Option<http::Api>,
    pub mcp: Option<mcp::Server>,
    pub budget: usize,
    pub sent: AtomicUsize,
    /// Neither the budget nor Ctrl-C stops a clean-up.
    pub is_cleaning_up: bool,
    pub cancel: &'a CancellationToken,
    rate: Option<f64>,
    next_turn: Mutex<Instant>,
    /// The causes of the calls in a row that got no answer.
    lost: Mutex<Vec<String>>,
}

impl<'a> Wire<'a> {
    pub fn new(rate: Option<f64>, cancel: &'a CancellationToken) -> Self {
        let (sent, next_turn, lost) = (0.into(), Instant::now().into(), Mutex::default());
        Self { http: None, mcp: None, budget: usize::MAX, sent, is_cleaning_up: false, cancel, rate, next_turn, lost }
    }

    pub fn is_over_stdio(&self) -> bool {
        self.mcp.as_ref().is_some_and(|server| matches!(server.address, mcp::Address::Command(_)))
    }

    pub fn halt(&self) -> Option<Halt> {
        let lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        match () {
            () if lost.len() >= MOST_LOST => Some(Halt::Gone(lost[0].clone())),
            () if self.is_cleaning_up => None,
            () if self.cancel.is_cancelled() => Some(Halt::Interrupted),
            () => (self.sent.load(Ordering::Relaxed) >= self.budget).then_some(Halt::Budget),
        }
    }

    pub async fn send(&self, operation: &Operation, caller: UserId, account: &Account, request: &Request) -> Answer {
        if self.halt().is_some() {
            return Answer::lost("the probe had stopped".into());
        }
        self.sent.fetch_add(1, Ordering::Relaxed);
        self.wait_for_a_turn().await;
        let exchange = async {
            match (&operation.via, &self.http, &self.mcp) {
                (Via::Http { .. }, Some(api), _) => api.send(operation, account, request).await,
                (Via::Mcp { method, subject }, _, Some(server)) => {
                    server.call(caller, method, mcp::parameters(method, subject, request)).await
                }
                _ => Answer::lost("it has no address".into()),
            }
        };
        // After Ctrl-C a call still gets a moment, since its answer may have an id to clean up.
        let patience = async {
            self.cancel.cancelled().await;
            sleep(PATIENCE_WHEN_CANCELLED).await;
        };
        let answer = tokio::select! {
            answer = exchange => answer,
            () = patience => Answer::lost("no answer in time".into()),
        };
        let mut lost = self.lost.lock().unwrap_or_else(PoisonError::into_inner);
        if answer.is_lost() {
            lost.push(answer.reason())
        } else {
            lost.clear()
        }
        answer
    }

    async fn wait_for_a_turn(&self) {
        let Some(rate) = self.rate else { return };
        let turn = {
            let mut next = self.next_turn.lock().unwrap_or_else(PoisonError::into_inner);
            let turn = Instant::now().max(*next);
            *next = turn + Duration::from_secs_f64(1.0 / rate);
            turn
        };
        sleep_until(turn).await;
    }

    /// Returns whether the run goes on.
    pub async fn pause(&self, pause: Duration) -> bool {
        self.cancel.run_until_cancelled(sleep(pause)).await.is_some() && self.halt().is_none()
    }
}
