use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use foldhash::HashMap;

use crate::{Page, PageStore};

type Shard = HashMap<String, Arc<Page>>;

/// In shards, so that threads seldom wait for each other.
#[derive(Default)]
pub struct MemoryStore([Mutex<Shard>; 32]);

impl MemoryStore {
    fn shard(&self, key: &str) -> MutexGuard<'_, Shard> {
        let position = foldhash::quality::FixedState::default().hash_one(key) as usize % self.0.len();
        self.0[position].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl PageStore for MemoryStore {
    fn insert(&self, key: &str, page: Page) -> Result<bool> {
        let mut shard = self.shard(key);
        Ok(!shard.contains_key(key) && shard.insert(key.into(), page.into()).is_none())
    }

    fn get(&self, key: &str) -> Result<Option<Arc<Page>>> {
        Ok(self.shard(key).get(key).cloned())
    }

    fn remove(&self, key: &str) -> Result<()> {
        self.shard(key).remove(key);
        Ok(())
    }
}
