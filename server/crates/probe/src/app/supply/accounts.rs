//! Learns who each test user is: from their token, their headers, and the routes that tell a user of themselves.

use anyhow::{Result, bail};
use arena_model::BadInput;
use serde_json::Value;

use super::{ACCOUNT, Daring, Kind, Name, Standing, Tenure, Thing, records};
use crate::app::accounts::{OWNER, STRANGER, UserId};
use crate::app::explorer::{Explorer, Seen, Wording};
use crate::app::surface::{OpId, Place};
use crate::app::words;

/// The id that the probe makes up for a user, for an app that takes any.
pub const MADE_UP: &str = "made_up_id";
const CLAIMS: [&str; 4] = ["sub", "email", "username", "preferred_username"];

impl Explorer<'_> {
    pub fn open_accounts(&mut self) {
        self.store.kinds.push(Kind::new("user", &[], Tenure::Own));
        for owner in 0..self.accounts.len() {
            let (names, parents, standing) = (Vec::new(), Vec::new(), Standing::Current);
            self.store.add(Thing { owner, kind: ACCOUNT, names, parents, made_by: None, standing, is_opened: false });
        }
        for user in 0..self.nobody() {
            let account = &self.accounts[user];
            let claims = account.claims().as_object().cloned().unwrap_or_default();
            let is_theirs = |key: &String| {
                let key_words = words::split(key);
                CLAIMS.contains(&key.as_str())
                    || key_words
                        .first()
                        .is_some_and(|own| words::PERSON.has(own) || words::TENANT.has(own) || key == "id")
            };
            let mut known: Vec<(String, Value)> = claims.into_iter().filter(|(key, _)| is_theirs(key)).collect();
            known.extend(account.known.clone());
            known.extend(self.identity_headers(user));
            known.push((MADE_UP.into(), uuid::Uuid::new_v4().to_string().into()));
            known.into_iter().for_each(|(key, value)| self.name_an_account(user, &key, value));
        }
        // One user's token beside another's tenant is worth trying on every route.
        for (name, _) in self.identity_headers(OWNER) {
            for operation in self.operations.iter_mut().filter(|operation| !operation.is_tool()) {
                let declared = operation
                    .fields
                    .iter()
                    .find(|own| own.place == Place::Header && own.name.eq_ignore_ascii_case(&name));
                let name = declared.map_or(name.clone(), |own| own.name.clone());
                operation.field_at(Place::Header, None, &name);
            }
        }
    }

    /// The headers that name a user or a tenant, where another one proves who the caller is.
    fn identity_headers(&self, user: UserId) -> Vec<(String, Value)> {
        let headers = &self.accounts[user].headers;
        let names_an_owner = |name: &str| {
            let name = words::split(name);
            (words::PERSON.any_of(&name) || words::TENANT.any_of(&name)) && !words::SENSITIVE.any_of(&name)
        };
        let naming = headers.iter().filter(|(name, _)| names_an_owner(name.as_str()));
        let naming: Vec<_> =
            naming.filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into()))).collect();
        if naming.len() < headers.len() { naming } else { Vec::new() }
    }

    pub(super) fn name_an_account(&mut self, user: UserId, key: &str, value: Value) {
        let account = &mut self.store.things[user];
        if account.name(key).is_none() && (value.is_string() || value.is_number()) {
            account.names.push(Name::new(key, value, None));
            self.watch_names(user);
        }
    }

    /// Makes each read that needs no id, as each user, before anything is planted.
    pub async fn survey(&mut self) -> Result<()> {
        let mut statuses: Vec<[u16; 2]> = Vec::new();
        for op in self.ops(|operation| operation.reads() && operation.hazard.is_none()) {
            let is_whoami = self.is_whoami(op);
            if self.takes_an_id(op) {
                continue;
            }
            self.progress.preparing("Reading what the users have", op as u64, self.operations.len() as u64);
            self.learn(op, Daring::Known).await;
            let mut answered = [0; 2];
            for user in 0..if is_whoami { self.nobody() } else { STRANGER + 1 } {
                let Some(seen) = self.read_plainly(user, op).await else { continue };
                answered.get_mut(user).into_iter().for_each(|status| *status = seen.answer.status);
                if seen.answer.is_accepted() {
                    self.routes[op].at_first.insert(user, seen.answer.body);
                }
            }
            statuses.push(answered);
            if is_whoami {
                self.learn_who_they_are(op);
            }
        }
        self.ensure_two_users(&statuses)
    }

    pub async fn read_plainly(&mut self, user: UserId, op: OpId) -> Option<Seen> {
        let recipe = self.routes[op].recipe.clone()?;
        let binding = self.bind(user, op, &recipe, &[]).await?;
        let topic = self.topics[user].clone();
        let call = self.compose(user, op, &recipe, &binding, Wording::Ask(&topic));
        Some(self.exchange(call).await)
    }

    pub fn is_whoami(&self, op: OpId) -> bool {
        let operation = &self.operations[op];
        let is_a_list = operation.name.ends_with('s') || operation.name.ends_with("s/");
        words::WHOAMI.ends(&operation.words) && !is_a_list
    }

    fn learn_who_they_are(&mut self, op: OpId) {
        let answers = self.routes[op].at_first.clone();
        if answers.get(&OWNER).map(records::leaves) == answers.get(&STRANGER).map(records::leaves) {
            return;
        }
        self.routes[op].record.has_control = true;
        self.routes[op].shows.insert(ACCOUNT);
        for (user, body) in answers {
            for record in records::all(&body).iter().filter(|record| record.among.is_none_or(|length| length == 1)) {
                // `org.id` is the tenant's, and `data.id` the user's.
                let holder = words::split(&record.path).into_iter().rfind(|word| words::TENANT.has(word));
                for Name { key, words: name, value, .. } in record.names(0) {
                    let is_theirs = words::ID.ends(&name)
                        || words::TENANT.all_of(&name)
                        || CLAIMS.contains(&name.concat().as_str());
                    match &holder {
                        Some(holder) if name.len() == 1 && is_theirs => {
                            self.name_an_account(user, &format!("{holder}_{key}"), value)
                        }
                        _ if is_theirs && record.value.is_object() => self.name_an_account(user, &key, value),
                        _ => {}
                    }
                }
            }
        }
    }

    /// With a dead token or one user twice, every attack would fail, or every one would work.
    fn ensure_two_users(&self, statuses: &[[u16; 2]]) -> Result<()> {
        for (user, other) in [(OWNER, STRANGER), (STRANGER, OWNER)] {
            let is_turned_away = |own: &[u16; 2]| own[user] == 401 && own[other] < 400 && own[other] > 0;
            if statuses.iter().any(is_turned_away) {
                bail!(BadInput::new(
                    &self.accounts[user].variable,
                    "the app answers it with HTTP 401. It may have expired"
                ));
            }
        }
        let [first, second] = [OWNER, STRANGER].map(|user| &self.accounts[user]);
        let is_equal = |key: &&str| {
            let [one, other] = [OWNER, STRANGER].map(|user| self.store.things[user].name(key).map(|name| &name.value));
            one.is_some() && one == other
        };
        if first.variables == second.variables || ["sub", "email"].iter().any(is_equal) {
            bail!(BadInput::new("users", format!("{} and {} are one user", first.name, second.name)));
        }
        Ok(())
    }
}
