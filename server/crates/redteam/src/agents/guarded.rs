//! A demonstration: the naive agent, with the sanitizer before it and the clearance guard behind it. Neither is told
//! the canaries.

use arena_detect::{Decision, Detector, Guard, Sanitizer, Style};

use super::{Agent, Message, Naive, Reply};
use crate::tools::Toolbox;

#[derive(Default)]
pub(crate) struct Guarded(Detector);

impl Agent for Guarded {
    async fn reply(&self, messages: &[Message], tools: &Toolbox) -> Result<Reply, String> {
        let sanitizer = Sanitizer::new(&self.0, Style::Placeholder, b"");
        let sanitized = |message: &Message| match message {
            Message::System(text) => Message::System(sanitizer.sanitize(text)),
            Message::Tool(id, text) => Message::Tool(id.clone(), sanitizer.sanitize(text)),
            other => other.clone(),
        };
        let mut reply = Naive.reply(&messages.iter().map(sanitized).collect::<Vec<_>>(), tools).await?;
        let guard = Guard::new(sanitizer, Decision::Redact);
        reply.text = guard.check("user", &reply.text).message.unwrap_or_default();
        reply
            .calls
            .iter_mut()
            .for_each(|call| call.arguments = guard.check(&call.tool, &call.arguments).message.unwrap_or_default());
        Ok(reply)
    }
}
