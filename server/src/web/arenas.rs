//! Each account's live arena, opened when it is first used.

use std::sync::Arc;

use anyhow::{Context, Result};
use arena_memory::{LiveArena, Setup};
use arena_model::Progress;
use arena_store::Refusal;
use tokio::sync::Mutex;

/// Each has a pool of connections. Past this many, the one that has been idle longest is closed.
const MOST_OPEN: usize = 12;

pub struct Arenas {
    setup: Setup,
    /// The one used last is last.
    open: Mutex<Vec<(String, Arc<LiveArena>)>>,
}

impl Arenas {
    pub fn new(setup: Setup) -> Self {
        Self { setup, open: Mutex::default() }
    }

    /// It must run to its end, or an arena's schema would stay behind.
    pub async fn of(&self, account: &str, progress: &Progress) -> Result<Arc<LiveArena>> {
        let mut open = self.open.lock().await;
        let known = open.iter().position(|(owner, _)| owner == account).map(|position| open.remove(position).1);
        if open.len() >= MOST_OPEN {
            let idle = open.iter().position(|(_, arena)| Arc::strong_count(arena) == 1);
            open.remove(idle.context(Refusal::TooMany(crate::web::throttle::now() + 5))?).1.close().await?;
        }
        let arena = if let Some(known) = known { known } else { LiveArena::open(&self.setup, progress).await?.into() };
        open.push((account.into(), arena.clone()));
        Ok(arena)
    }

    pub async fn all(&self) -> Vec<Arc<LiveArena>> {
        self.open.lock().await.iter().map(|(_, arena)| arena.clone()).collect()
    }
}
