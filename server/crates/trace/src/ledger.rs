//! Remembers from run to run whose each secret is, without keeping the secret.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use arena_detect::Identity;
use arena_model::BadInput;
use foldhash::HashMap;
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

const FORMAT: u32 = 1;

/// One line of the file.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Attribution {
    format: u32,
    pub fingerprint: String,
    data_type: String,
    pub subject: String,
    pub run_id: String,
    pub first_seen_at: f64,
}

impl Attribution {
    pub fn of(self, subject: &str) -> Self {
        Self { subject: subject.into(), ..self }
    }
}

pub struct Ledger {
    path: Option<PathBuf>,
    salt: String,
    owners: HashMap<String, Attribution>,
    unsaved: String,
}

impl Default for Ledger {
    /// One that is kept in memory.
    fn default() -> Self {
        let salt = [(); 2].map(|()| uuid::Uuid::new_v4().simple().to_string()).concat();
        Self { path: None, salt, owners: HashMap::default(), unsaved: String::new() }
    }
}

impl Ledger {
    /// Opens a file of JSON Lines, or starts one. Its salt is in a file beside it.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let bad = |cause: &dyn std::fmt::Display| BadInput::new(path.to_string_lossy(), cause);
        let read = |path: &Path| match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            other => other.map_err(|error| bad(&error)),
        };
        let mut ledger = Self { path: Some(path.into()), ..Self::default() };
        let text = read(path)?;
        for (number, line) in
            (1..).zip(text.trim_start_matches('\u{FEFF}').lines()).filter(|(_, line)| !line.trim().is_empty())
        {
            let entry = serde_json::from_str(line).ok().filter(|entry: &Attribution| entry.format == FORMAT);
            let entry = entry.ok_or_else(|| {
                bad(&format!("line {number} is not an entry of a leak-arena ledger; name a new file"))
            })?;
            ledger.owners.entry(entry.fingerprint.clone()).or_insert(entry);
        }
        ledger.unsaved.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));

        let salt_file = path.with_extension("salt");
        if read(&salt_file)?.trim().is_empty() {
            if !ledger.owners.is_empty() {
                return Err(bad(&format!("its salt, {}, is missing, so no entry can be matched", salt_file.display())));
            }
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| bad(&error))?;
            // Of two runs that start together, one writes it and both read it.
            let created = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&salt_file);
            created.and_then(|mut file| file.write_all(ledger.salt.as_bytes())).ok();
        }
        ledger.salt = Some(read(&salt_file)?.trim().to_owned())
            .filter(|salt| !salt.is_empty())
            .ok_or_else(|| bad(&"cannot write its salt"))?;
        Ok(ledger)
    }

    pub fn save(&mut self) -> std::io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        OpenOptions::new()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path)?
            .write_all(std::mem::take(&mut self.unsaved).as_bytes())
    }

    pub(crate) fn is_kept(&self) -> bool {
        self.path.is_some()
    }

    pub(crate) fn has_several_subjects(&self) -> bool {
        let mut subjects = self.owners.values().map(|owner| &owner.subject);
        subjects.next().is_some_and(|first| subjects.any(|other| other != first))
    }

    fn fingerprint(&self, identity: Identity) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.salt.as_bytes()).expect("HMAC takes a key of any length");
        hex::encode(&mac.chain_update(identity.0.to_be_bytes()).finalize().into_bytes()[..12])
    }

    pub(crate) fn owner(&self, identity: Identity) -> Option<&Attribution> {
        self.owners.get(&self.fingerprint(identity))
    }

    /// The first subject that a secret comes in for keeps it. Returns whether it was new.
    pub(crate) fn attribute(&mut self, identity: Identity, data_type: &str, subject: &str, run_id: &str) -> bool {
        let std::collections::hash_map::Entry::Vacant(vacant) = self.owners.entry(self.fingerprint(identity)) else {
            return false;
        };
        let (fingerprint, first_seen_at) =
            (vacant.key().clone(), chrono::Utc::now().timestamp_millis() as f64 / 1000.0);
        let entry = Attribution {
            format: FORMAT,
            fingerprint,
            data_type: data_type.into(),
            subject: subject.into(),
            run_id: run_id.into(),
            first_seen_at,
        };
        if self.path.is_some() {
            self.unsaved.extend(serde_json::to_string(&entry).map(|line| line + "\n"));
        }
        vacant.insert(entry);
        true
    }
}
