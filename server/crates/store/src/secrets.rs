//! Tokens and passwords. Only their hashes are stored.

use anyhow::{Result, anyhow};
use arena_model::BadInput;
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use sha2::{Digest, Sha256};
use tokio::sync::Semaphore;

const PASSWORD_LENGTH: std::ops::RangeInclusive<usize> = 8..=1024;
/// Each hash takes 19 MiB.
static HASHING: Semaphore = Semaphore::const_new(2);

pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}{}{}", crate::new_id(), &crate::new_id()[20..])
}

/// A token is random, so it needs no slow hash.
pub(crate) fn digest(token: &str) -> Vec<u8> {
    Sha256::digest(token.trim()).to_vec()
}

pub(crate) async fn hash_password(field: &str, password: &str) -> Result<String> {
    if !PASSWORD_LENGTH.contains(&password.chars().count()) {
        return Err(BadInput::new(field, "must have 8 to 1024 characters").into());
    }
    let password = password.to_owned();
    slowly(move || Argon2::default().hash_password(password.as_bytes()).map(|hash| hash.to_string()))
        .await?
        .map_err(|error| anyhow!("{error}"))
}

/// It takes as long with no hash, so that its time does not tell who has an account.
pub(crate) async fn is_password(password: &str, hash: Option<String>) -> Result<bool> {
    let (password, argon) = (password.to_owned(), Argon2::default());
    slowly(move || match hash {
        Some(hash) => argon.verify_password(password.as_bytes(), hash.as_str()).is_ok(),
        None => std::hint::black_box(argon.hash_password(password.as_bytes())).is_ok_and(|_| false),
    })
    .await
}

async fn slowly<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let turn = HASHING.acquire().await?;
    Ok(tokio::task::spawn_blocking(move || (work(), turn).0).await?)
}
