use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use arena_model::BadInput;
use redis::{Client, Cmd, Connection, FromRedisValue, cmd};

use crate::{Page, PageStore};

const TIMEOUT: Duration = Duration::from_secs(10);
/// What a killed process leaves goes by itself.
const SECONDS_TO_LIVE: u32 = 6 * 3600;

pub struct RedisStore {
    client: Client,
    prefix: String,
    idle: Mutex<Vec<Connection>>,
    written: Mutex<HashSet<String>>,
}

impl RedisStore {
    pub fn connect(url: &str) -> Result<Self> {
        let client = Client::open(url).map_err(|error| BadInput::new("backend", error))?;
        let prefix = format!("leak-arena:{}:", uuid::Uuid::new_v4().simple());
        let store = Self { client, prefix, idle: Mutex::default(), written: Mutex::default() };
        store.query::<()>(&cmd("PING")).context("cannot reach Redis")?;
        Ok(store)
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let connect = || {
            self.client
                .get_connection_with_timeout(TIMEOUT)
                .and_then(|new| new.set_read_timeout(Some(TIMEOUT)).map(|()| new))
        };
        let mut connection = idle.map_or_else(connect, Ok)?;
        let answer = command.query(&mut connection).context("Redis did not answer")?;
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(connection);
        Ok(answer)
    }

    fn key(&self, key: &str) -> String {
        format!("{}{key}", self.prefix)
    }
}

/// A value is one line of JSON, and then the page's bytes.
impl PageStore for RedisStore {
    fn insert(&self, key: &str, page: Page) -> Result<bool> {
        self.written.lock().unwrap_or_else(PoisonError::into_inner).insert(self.key(key));
        let value = [serde_json::to_vec(&(page.owner, page.scope.as_str(), hex::encode(page.digest)))?, page.bytes]
            .join(&b'\n');
        Ok(self
            .query::<Option<String>>(cmd("SET").arg(self.key(key)).arg(value).arg("NX").arg("EX").arg(SECONDS_TO_LIVE))?
            .is_some())
    }

    fn get(&self, key: &str) -> Result<Option<Arc<Page>>> {
        let Some(value) = self.query::<Option<Vec<u8>>>(cmd("GET").arg(self.key(key)))? else { return Ok(None) };
        let mut parts = value.splitn(2, |byte| *byte == b'\n');
        let (owner, scope, digest): (String, String, String) =
            serde_json::from_slice(parts.next().unwrap_or_default())?;
        let bytes = parts.next().unwrap_or_default().into();
        Ok(Some(Page { owner, scope: super::scope_named(&scope)?, digest: hex::decode(digest)?, bytes }.into()))
    }

    fn remove(&self, key: &str) -> Result<()> {
        self.query(cmd("DEL").arg(self.key(key)))
    }
}

impl Drop for RedisStore {
    fn drop(&mut self) {
        let written = Vec::from_iter(std::mem::take(self.written.get_mut().unwrap_or_else(PoisonError::into_inner)));
        written.chunks(1000).try_for_each(|keys| self.query::<()>(cmd("DEL").arg(keys))).ok();
    }
}
