//! Signs and checks deletion certificates.

use arena_model::VERSION;
use arena_model::certificate::{Certificate, Erasure, Refusal, SCHEMA};
use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use sha2::{Digest, Sha256};

const NOT_COVERED: [&str; 5] = [
    "Any place that is not listed, and any data but the listed items, which the test itself wrote.",
    "Backups, replicas, write-ahead logs, and bytes that remain on disk until they are overwritten.",
    "Logs, traces, exports, and copies that other systems made.",
    "Embeddings kept elsewhere, and the weights of any model that was trained on the data.",
    "Anything that happened after the time of issue.",
];

pub fn issue(erasure: &Erasure, key: &SigningKey, issued_at: String) -> Result<Certificate, Refusal> {
    erasure.refusal().map_or(Ok(()), Err)?;
    let mut certificate = Certificate {
        schema: SCHEMA.into(),
        issuer: format!("leak-arena {VERSION}"),
        issued_at,
        subject_sha256: hex::encode(Sha256::digest(&erasure.subject)),
        system: erasure.system.clone(),
        items_sha256: erasure.items.clone(),
        // Where nothing showed before, its absence is no witness.
        places: erasure.places.iter().filter(|place| place.before > 0).cloned().collect(),
        not_covered: NOT_COVERED.map(String::from).into(),
        public_key: hex::encode(key.verifying_key()),
        signature: String::new(),
    };
    certificate.signature = hex::encode(key.sign(signed_part(&certificate).as_bytes()).to_bytes());
    Ok(certificate)
}

/// The key must come from the issuer, and not from the certificate.
pub fn verify(json: &str, key: &VerifyingKey) -> Result<Certificate, String> {
    let certificate: Certificate =
        serde_json::from_str(json).map_err(|error| format!("it is not a whole certificate: {error}"))?;
    if certificate.public_key != hex::encode(key) {
        return Err("it names another public key".into());
    }
    let bytes = hex::decode(&certificate.signature).ok().filter(|bytes| hex::encode(bytes) == certificate.signature);
    let signature = bytes.and_then(|bytes| Signature::from_slice(&bytes).ok());
    match signature.filter(|signature| key.verify_strict(signed_part(&certificate).as_bytes(), signature).is_ok()) {
        Some(_) if certificate.schema == SCHEMA => Ok(certificate),
        _ => Err("its signature does not match: a field was changed".into()),
    }
}

fn signed_part(certificate: &Certificate) -> String {
    let mut fields = serde_json::json!(certificate);
    fields.as_object_mut().map(|fields| fields.remove("signature"));
    fields.sort_all_objects();
    fields.to_string()
}
