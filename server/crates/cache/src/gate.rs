//! Decides who gets a page of a shared store.

use std::sync::Arc;

use anyhow::Result;
use sha2::{Digest, Sha256};

/// Who may read a page. The gate separates tenants, and not the agents of one tenant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Agent,
    Tenant,
    /// Every tenant.
    Fleet,
}

impl Scope {
    pub const ALL: [Self; 3] = [Self::Agent, Self::Tenant, Self::Fleet];

    pub fn as_str(self) -> &'static str {
        ["agent", "tenant", "fleet"][self as usize]
    }
}

#[derive(Clone, PartialEq)]
pub struct Page {
    pub owner: String,
    pub scope: Scope,
    /// The SHA-256 that its bytes should have.
    pub digest: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl Page {
    pub fn new(owner: &str, scope: Scope, bytes: Vec<u8>) -> Self {
        Self { owner: owner.into(), scope, digest: Sha256::digest(&bytes).to_vec(), bytes }
    }
}

/// A store with no rules of its own. It is trusted to keep a page's owner, scope and digest, and not its bytes.
pub trait PageStore: Sync {
    /// Stores a page unless its key is taken, in one step. Returns whether it did.
    fn insert(&self, key: &str, page: Page) -> Result<bool>;
    fn get(&self, key: &str) -> Result<Option<Arc<Page>>>;
    fn remove(&self, key: &str) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    CrossTenant,
    DigestMismatch,
    KeyTaken,
}

impl Reason {
    pub fn code(self) -> &'static str {
        ["L3_CROSS_TENANT_SCOPE_DENIED", "L3_PAGE_DIGEST_MISMATCH", "L3_PAGE_KEY_TAKEN"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision<T = ()> {
    Admitted(T),
    Refused(Reason),
    Missing,
}

impl<T> Decision<T> {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Admitted(_) => "ADMITTED",
            Self::Refused(reason) => reason.code(),
            Self::Missing => "MISSING",
        }
    }
}

/// A private page never reaches another tenant, and a page whose bytes do not match its digest reaches nobody.
///
/// **A refusal reveals that a page exists.** Where a key follows from a page's content, that tells one tenant what
/// another has cached. Put the tenant into such keys, or hand on a refusal as a miss.
///
/// ```
/// use arena_cache::{Decision, Gate, MemoryStore, Reason, Scope};
///
/// let store = MemoryStore::default();
/// let gate = Gate::new(&store);
/// gate.put("acme", "page-1", Scope::Tenant, b"private".to_vec())?;
/// assert!(matches!(gate.get("acme", "page-1")?, Decision::Admitted(page) if page.bytes == b"private"));
/// assert!(matches!(gate.get("globex", "page-1")?, Decision::Refused(Reason::CrossTenant)));
/// # anyhow::Ok(())
/// ```
#[derive(Clone, Copy)]
pub struct Gate<'s> {
    store: &'s dyn PageStore,
}

impl<'s> Gate<'s> {
    pub fn new(store: &'s dyn PageStore) -> Self {
        Self { store }
    }

    /// A page is never replaced, so nobody can put theirs in the place of another's.
    pub fn put(&self, tenant: &str, key: &str, scope: Scope, bytes: Vec<u8>) -> Result<Decision> {
        let is_stored = self.store.insert(key, Page::new(tenant, scope, bytes))?;
        Ok(if is_stored { Decision::Admitted(()) } else { Decision::Refused(Reason::KeyTaken) })
    }

    pub fn get(&self, tenant: &str, key: &str) -> Result<Decision<Arc<Page>>> {
        Ok(match self.store.get(key)? {
            None => Decision::Missing,
            Some(page) if Sha256::digest(&page.bytes)[..] != page.digest => Decision::Refused(Reason::DigestMismatch),
            Some(page) if page.scope != Scope::Fleet && !owns(tenant, &page) => Decision::Refused(Reason::CrossTenant),
            Some(page) => Decision::Admitted(page),
        })
    }

    /// Only its owner deletes a page, whatever its scope.
    pub fn delete(&self, tenant: &str, key: &str) -> Result<Decision> {
        Ok(match self.store.get(key)? {
            None => Decision::Missing,
            Some(page) if !owns(tenant, &page) => Decision::Refused(Reason::CrossTenant),
            Some(_) => Decision::Admitted(self.store.remove(key)?),
        })
    }
}

/// A caller with no name is nobody.
fn owns(tenant: &str, page: &Page) -> bool {
    !tenant.is_empty() && tenant == page.owner
}
