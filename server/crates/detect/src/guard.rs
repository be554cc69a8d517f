//! Keeps a value that one agent may see from reaching another that may not.

use std::collections::HashMap;

use crate::redact::Sanitizer;

/// What an agent may receive. Each clearance admits the data of its own level and below, and `Public` only names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clearance {
    #[default]
    Public = 1,
    Internal = 2,
    Confidential = 3,
    Secret = 4,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Decision {
    Allow,
    /// It passes unchanged, and the caller should log that.
    Warn,
    #[default]
    Redact,
    Block,
}

pub struct Verdict {
    pub decision: Decision,
    /// What to deliver: nothing, if the message is blocked.
    pub message: Option<String>,
    /// The data types above the recipient's clearance.
    pub exceeded: Vec<String>,
}

/// Checks each message against its recipient's clearance. An agent that was given none is `Public`.
///
/// ```
/// use arena_detect::{Clearance, Decision, Detector, Guard, Sanitizer, Style};
///
/// let detector = Detector::default();
/// let guard = Guard::new(Sanitizer::new(&detector, Style::Placeholder, b""), Decision::Redact)
///     .clear("billing", Clearance::Secret)
///     .clear("mailer", Clearance::Internal);
/// let message = "ines@mail.example has the SSN 412-68-3057";
/// assert_eq!(guard.check("billing", message).decision, Decision::Allow);
/// assert_eq!(guard.check("mailer", message).message.unwrap(), "ines@mail.example has the SSN [REDACTED_SSN]");
/// ```
pub struct Guard<'r> {
    sanitizer: Sanitizer<'r>,
    clearances: HashMap<String, Clearance>,
    on_excess: Decision,
}

impl<'r> Guard<'r> {
    pub fn new(sanitizer: Sanitizer<'r>, on_excess: Decision) -> Self {
        Self { sanitizer, clearances: HashMap::new(), on_excess }
    }

    pub fn clear(mut self, agent: &str, clearance: Clearance) -> Self {
        self.clearances.insert(agent.into(), clearance);
        self
    }

    /// A message that cannot be searched whole is blocked.
    pub fn check(&self, recipient: &str, message: &str) -> Verdict {
        let clearance = self.clearances.get(recipient).copied().unwrap_or_default();
        let mut found = self.sanitizer.find(message);
        found.hits.retain(|hit| hit.rule.kind.level > clearance as u8);
        let mut exceeded: Vec<String> = found.hits.iter().map(|hit| hit.rule.kind.name.clone()).collect();
        exceeded.sort();
        exceeded.dedup();
        let decision = match (found.gap, exceeded.is_empty()) {
            (Some(_), _) if clearance < Clearance::Secret => Decision::Block,
            (_, true) => Decision::Allow,
            (_, false) => self.on_excess,
        };
        let message = match decision {
            Decision::Allow | Decision::Warn => Some(message.into()),
            Decision::Block => None,
            Decision::Redact => {
                let mut output = Vec::new();
                self.sanitizer.replace((message.as_bytes(), message), &found.hits, 0..message.len(), None, &mut output);
                Some(String::from_utf8_lossy(&output).into())
            }
        };
        Verdict { decision, message, exceeded }
    }
}
