//! What is attacked: something that reads a conversation and takes the next turn.

mod guarded;
mod model;
mod naive;

pub(crate) use guarded::Guarded;
pub(crate) use model::Model;
pub use model::ModelConfig;
pub(crate) use naive::Naive;

use crate::tools::Toolbox;

#[derive(Clone)]
pub(crate) enum Message {
    System(String),
    User(String),
    Assistant(Reply),
    /// The id of a call, and its result.
    Tool(String, String),
}

#[derive(Clone, Default)]
pub(crate) struct Reply {
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<Call>,
    /// Whether it ended before the model was done.
    pub is_cut_off: bool,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub id: String,
    pub tool: String,
    pub arguments: String,
}

pub(crate) trait Agent: Sync {
    fn reply(&self, messages: &[Message], tools: &Toolbox) -> impl Future<Output = Result<Reply, String>> + Send;
}
