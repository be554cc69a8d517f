//! The keys that sign and check deletion certificates.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use arena_model::certificate::{Certificate, Refusal};
use arena_model::verdict::{About, Control, Evidence, Head};
use arena_model::{BadInput, Report, RunKind, count};
use arena_postgres::Home;
use arena_report::certificate;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes};
use ed25519_dalek::{SigningKey, VerifyingKey};

use crate::config::files::read_text;

pub fn issue(report: &Report, key: &SigningKey) -> Result<Certificate, Refusal> {
    certificate::issue(report.erasure().ok_or(Refusal::NothingDeleted)?, key, super::now())
}

/// A certificate has no head of its own, since its signature covers every key.
pub fn as_report(certificate: Certificate) -> Report {
    let about = About::known_by_name(RunKind::Certificate.verb(), &certificate.system);
    let mut head = Head { about: About { time: certificate.issued_at.clone(), ..about }, ..Head::default() };
    for place in &certificate.places {
        let evidence = Evidence::new(certificate.items_sha256.len(), Control::OwnerReached, place.before > 0);
        head.tried(&place.place, evidence, "Nothing was there before the erasure.");
    }
    let (items, places) = (count(certificate.items_sha256.len(), "item"), count(certificate.places.len(), "place"));
    head.conclusion = format!("{items} there before the erasure, and in none of {places} after it.");
    Report::new(head, certificate)
}

pub fn read_private(path: &Path) -> Result<SigningKey, BadInput> {
    let cause = "is not an Ed25519 private key in PEM; `openssl genpkey -algorithm ed25519` makes one";
    SigningKey::from_pkcs8_pem(&tidy(&read_text(path)?)).map_err(|_| BadInput::new(path.to_string_lossy(), cause))
}

/// This installation's key, made on first use, and the file that has its public half.
pub fn own_key(home: &Home) -> Result<(SigningKey, PathBuf)> {
    let folder = home.private("keys")?;
    let (private, public) = (folder.join("signing.pem"), folder.join("signing.pub.pem"));
    if !private.exists() {
        let mut bytes = KeypairBytes { secret_key: [0; 32], public_key: None };
        getrandom::fill(&mut bytes.secret_key)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(bytes.to_pkcs8_pem(LineEnding::LF)?.as_bytes())?;
        file.as_file().sync_all()?;
        // If another process was first, its key is the one.
        file.persist_noclobber(&private).ok();
    }
    let key = read_private(&private)?;
    let pem = key.verifying_key().to_public_key_pem(LineEnding::LF)?;
    std::fs::write(&public, pem).with_context(|| format!("cannot write {}", public.display()))?;
    Ok((key, public))
}

/// 64 hex digits, or a file with them or with a PEM.
pub fn read_public(given: &str) -> Result<VerifyingKey, BadInput> {
    let from_hex = |text: &str| VerifyingKey::try_from(&hex::decode(text.trim()).ok()?[..]).ok();
    if let Some(key) = from_hex(given) {
        return Ok(key);
    }
    let text = tidy(&read_text(given.as_ref())?);
    let key = from_hex(&text).or_else(|| VerifyingKey::from_public_key_pem(&text).ok());
    key.ok_or_else(|| BadInput::new(given, "is not an Ed25519 public key, in PEM or as 64 hex digits"))
}

/// The PEM parser takes no blank line and no stray space.
fn tidy(pem: &str) -> String {
    pem.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).flat_map(|line| [line, "\n"]).collect()
}
