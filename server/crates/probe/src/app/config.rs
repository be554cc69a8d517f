//! How an app is described in the config. docs/apps.md explains each key.

use std::collections::BTreeMap;

use arena_model::{BadInput, did_you_mean, ensure_range};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::config::Request;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = AppTarget)]
pub struct App {
    /// The address or the file of an OpenAPI document.
    pub openapi: Option<String>,
    /// Where the API is, if that is not where its document is.
    pub base_url: Option<String>,
    /// The address of an MCP server, or the command that starts one.
    pub mcp: Option<String>,
    /// The first is the owner, whose data the others try to reach.
    pub users: Vec<User>,
    /// Makes each user who has no `env` and no `password_env`.
    pub signup: Option<Request>,
    /// Gets a token for each user who has no `env`.
    pub login: Option<Request>,
    /// The routes that may write without `--disposable`.
    pub writes: Vec<String>,
    /// Routes that are never called.
    pub skip: Vec<String>,
    /// Values for a route that the probe cannot make work by itself.
    pub requests: BTreeMap<String, Given>,
    /// What these routes make is hidden from colleagues.
    pub private: Vec<String>,
    /// What these routes make is open to colleagues.
    pub shared: Vec<String>,
    /// Routes that only a user with the role `admin` may call.
    pub admin: Vec<String>,
    /// The route by which the owner lets a colleague in.
    pub join: Option<String>,
    /// The route by which the owner removes a colleague.
    pub remove: Option<String>,
    /// The most requests, not counting those that clean up.
    pub budget: Option<usize>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = AppUser)]
pub struct User {
    /// What the report calls them, and their `{{user}}`. The default is the name of their `env`.
    pub name: Option<String>,
    /// The variable that holds their header lines or their bearer token.
    pub env: Option<String>,
    /// The variable that holds their `{{password}}`.
    pub password_env: Option<String>,
    /// Users with the same tenant are colleagues.
    pub tenant: Option<String>,
    pub role: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = GivenRequest)]
pub struct Given {
    /// The body, or a tool's arguments. `{{text}}` is where a canary goes.
    #[schema(value_type = Option<Object>)]
    pub body: Option<Value>,
    /// Parameters of the path, the query and the headers.
    #[schema(value_type = Object)]
    pub params: BTreeMap<String, Value>,
}

impl App {
    pub fn validate(&self) -> Result<(), BadInput> {
        if self.openapi.is_none() && self.mcp.is_none() {
            return Err(BadInput::new("api", "needs an `openapi` or an `mcp`"));
        }
        self.budget.map_or(Ok(()), |budget| ensure_range("budget", budget, 1..=10_000_000))
    }

    /// A misspelt route would quietly test something else than was meant.
    pub(super) fn ensure_routes_exist(&self, routes: &[&str]) -> Result<(), BadInput> {
        let (requests, join, remove) = (self.requests.keys().cloned(), self.join.clone(), self.remove.clone());
        let lists = [
            ("writes", self.writes.clone()),
            ("skip", self.skip.clone()),
            ("private", self.private.clone()),
            ("shared", self.shared.clone()),
            ("admin", self.admin.clone()),
            ("requests", requests.collect()),
            ("join", Vec::from_iter(join)),
            ("remove", Vec::from_iter(remove)),
        ];
        for (key, patterns) in lists {
            if let Some(stray) = patterns.iter().find(|pattern| !routes.iter().any(|route| fits(pattern, route))) {
                let hint = did_you_mean(stray, routes.iter().copied());
                return Err(BadInput::new(key, format!("{stray:?} is no route or tool of the app.{hint}")));
            }
        }
        Ok(())
    }
}

pub(super) fn lists(patterns: &[String], route: &str) -> bool {
    patterns.iter().any(|pattern| fits(pattern, route))
}

/// `*` stands for any text. Letter case, spacing and a last slash do not matter.
pub(super) fn fits(pattern: &str, route: &str) -> bool {
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches('/').to_lowercase();
    let (pattern, route) = (plain(pattern), plain(route));
    let Some((start, others)) = pattern.split_once('*') else { return pattern == route };
    let (middle, end) = others.rsplit_once('*').unwrap_or(("", others));
    let between = route.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use super::fits;

    #[test]
    fn a_pattern_fits_only_the_routes_that_it_names() {
        for pattern in ["post  /notes/", "* /notes", "POST /n*", "*o*o*"] {
            assert!(fits(pattern, "POST /notes"), "{pattern}");
        }
        for pattern in ["POST /note", "GET *", "POST /notes/*", "POST /notes*notes"] {
            assert!(!fits(pattern, "POST /notes"), "{pattern}");
        }
    }
}
