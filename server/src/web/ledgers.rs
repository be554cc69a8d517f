//! Each project's ledger, so that text is followed from one of its traces to the next. The database has it, and this
//! process a copy.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use arena_trace::Ledger;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::task::spawn_blocking;

use crate::verbs::traces::Upload;
use crate::web::service::Service;

/// Of a project's newest entries. A word of text takes about eleven.
const MOST_BYTES_A_PROJECT: usize = 32 << 20;
const MOST_BYTES: usize = 4 * MOST_BYTES_A_PROJECT;
/// A copy is made anew after this long, so that it forgets what the database has.
const LIFE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Ledgers(Mutex<HashMap<String, Arc<RwLock<Option<Copy>>>>>);

pub struct Copy {
    ledger: Ledger,
    /// Of the last row that it has read.
    position: i64,
    bytes: usize,
    made: Instant,
}

pub type Current = OwnedRwLockReadGuard<Option<Copy>, Ledger>;

impl Ledgers {
    fn of(&self, project: &str) -> Arc<RwLock<Option<Copy>>> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bytes =
            |own: &RwLock<Option<Copy>>| own.try_read().map_or(0, |copy| copy.as_ref().map_or(0, |own| own.bytes));
        if !all.contains_key(project) && all.values().map(|own| bytes(own)).sum::<usize>() > MOST_BYTES {
            all.retain(|_, own| Arc::strong_count(own) > 1);
        }
        all.entry(project.into()).or_default().clone()
    }
}

impl Service {
    /// Enters these traces in the project's ledger, and returns that. Traces that name nobody need none.
    pub async fn survey(&self, upload: &Arc<Upload>) -> Result<Option<Current>> {
        if !upload.has_owners() {
            return Ok(None);
        }
        let mut slot = self.ledgers.of(&self.viewer().project_id).write_owned().await;
        // It is put back only once the database has all that it has.
        let mut copy = match slot.take().filter(|own| own.made.elapsed() < LIFE && own.bytes < 2 * MOST_BYTES_A_PROJECT)
        {
            Some(copy) => copy,
            None => {
                let ledger = Ledger::with_key(&self.store.ledger_key().await?);
                Copy { ledger, position: 0, bytes: 0, made: Instant::now() }
            }
        };
        let rows = self.store.holdings_after(copy.position, MOST_BYTES_A_PROJECT as i64).await?;
        let (upload, settings) = (upload.clone(), self.settings.clone());
        let enter = move || {
            for (position, lines) in rows {
                copy.ledger.read_lines(&lines).map_err(|_| anyhow!("row {position} of `holdings` cannot be read"))?;
                (copy.position, copy.bytes) = (position, copy.bytes + lines.len());
            }
            let entries = upload.traces.iter().flat_map(|trace| copy.ledger.survey(trace, &settings)).collect();
            anyhow::Ok((copy.ledger.enter(entries, true), copy))
        };
        let (lines, copy) = spawn_blocking(enter).await??;
        if !lines.is_empty() {
            self.store.add_holdings(&lines).await?;
        }
        *slot = Some(copy);
        Ok(OwnedRwLockReadGuard::try_map(slot.downgrade(), |copy| copy.as_ref().map(|own| &own.ledger)).ok())
    }
}
