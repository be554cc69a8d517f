//! Whom a span, a request or a wrapper says that it is for.

use std::borrow::Cow;

use super::document::{Document, Json};
use crate::ownership::keys::{names_a_user, tenant_noun};

/// Where applications put attributes of their own.
const HOLDERS: [&str; 10] = [
    "metadata",
    "trace_metadata",
    "request_metadata",
    "tags",
    "info",
    "extra",
    "configurable",
    "langfuse.trace.metadata",
    "langfuse.observation.metadata",
    "langsmith.metadata",
];
/// The ids under these are those of what was asked for or found.
const ABOUT_OTHERS: [&str; 6] = ["retrieval.", "reranker.", "db.", "gen_ai.retrieval.", "tool.", "target."];

#[derive(Clone, Default)]
pub(super) struct Ids {
    pub user: String,
    pub tenant: String,
    /// The word for the tenant, and how unlikely it is to mean one.
    pub noun: Option<(usize, &'static str)>,
}

impl Ids {
    /// Takes what it lacks from these fields.
    pub fn read<'d>(&mut self, fields: impl IntoIterator<Item = (&'d str, Json<'d>)>) {
        self.read_at(fields.into_iter().collect(), 0);
    }

    fn read_at(&mut self, fields: Vec<(&str, Json)>, depth: u8) {
        for (key, value) in fields.iter().filter(|(key, _)| !ABOUT_OTHERS.iter().any(|start| key.starts_with(start))) {
            let id = || value.text().map(unquoted).filter(|id| !id.is_empty() && !id.starts_with(['{', '[']));
            if self.user.is_empty() && names_a_user(key) {
                self.user = id().unwrap_or_default();
            } else if let Some(noun) = tenant_noun(key).filter(|noun| self.noun.is_none_or(|own| noun.0 < own.0))
                && let Some(id) = id()
            {
                (self.tenant, self.noun) = (id, Some(noun));
            }
        }
        for (_, holder) in fields.iter().filter(|(key, _)| depth < 3 && HOLDERS.contains(key)) {
            let nested = holder.nested();
            self.read_at(nested.as_ref().map_or(*holder, Document::root).fields().collect(), depth + 1);
        }
    }

    pub fn or(mut self, outer: &Self) -> Self {
        if self.user.is_empty() {
            self.user.clone_from(&outer.user);
        }
        if self.tenant.is_empty() {
            (self.tenant, self.noun) = (outer.tenant.clone(), outer.noun);
        }
        self
    }
}

/// MLflow keeps each attribute as JSON, and so a name in quotes.
pub(super) fn unquoted(text: Cow<str>) -> String {
    text.trim_matches('"').into()
}
