//! A ledger as JSON Lines, in a file or a database.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use arena_model::BadInput;
use serde::Deserialize;

use super::ledger::FORMAT;
use super::{Entry, How, Ledger};
use crate::trace::Party;

/// A line of format 1, which had one value and the first subject that it came in for.
#[derive(Deserialize)]
struct Attribution {
    format: u32,
    fingerprint: String,
    subject: String,
    run_id: String,
    first_seen_at: f64,
}

impl Ledger {
    /// Opens a file, or starts one. Its key is in a file beside it.
    pub fn open(path: &Path) -> Result<Self, BadInput> {
        let bad = |cause: &dyn std::fmt::Display| BadInput::new(path.to_string_lossy(), cause);
        let read = |path: &Path| match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            other => other.map_err(|error| bad(&error)),
        };
        let (text, salt_file) = (read(path)?, path.with_extension("salt"));
        let not_a_ledger =
            |line: usize| bad(&format!("line {line} is not an entry of a leak-arena ledger; name a new file"));
        if read(&salt_file)?.trim().is_empty() {
            let mut unkeyed = Self::default();
            unkeyed.read_lines(&text).map_err(not_a_ledger)?;
            if unkeyed.size() > 0 {
                return Err(bad(&format!("its salt, {}, is missing, so no entry can be matched", salt_file.display())));
            }
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| bad(&error))?;
            // Of two runs that start together, one writes it and both read it.
            let created = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&salt_file);
            created.and_then(|mut file| file.write_all(Self::new_key().as_bytes())).ok();
        }
        let salt = read(&salt_file)?;
        let key = Some(salt.trim()).filter(|salt| !salt.is_empty()).ok_or_else(|| bad(&"cannot write its salt"))?;
        let mut ledger = Self::with_key(key);
        ledger.read_lines(&text).map_err(not_a_ledger)?;
        ledger.unsaved.extend((!text.is_empty() && !text.ends_with('\n')).then_some('\n'));
        ledger.path = Some(path.into());
        Ok(ledger)
    }

    /// The error is the number of a line that is no entry.
    pub fn read_lines(&mut self, text: &str) -> Result<(), usize> {
        let lines = (1usize..).zip(text.trim_start_matches('\u{FEFF}').lines());
        for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
            let current = serde_json::from_str(line).ok().filter(|entry: &Entry| entry.format == FORMAT);
            let mut entry = current.or_else(|| self.of_format_1(line)).ok_or(number)?;
            entry.claim.is_stored = true;
            self.enter(vec![entry], false);
        }
        Ok(())
    }

    fn of_format_1(&self, line: &str) -> Option<Entry> {
        let old = serde_json::from_str(line).ok().filter(|old: &Attribution| old.format == 1)?;
        let digest = u64::from_str_radix(old.fingerprint.get(..16)?, 16).ok()?;
        let party = Party { tenant: "", user: &old.subject };
        let mut entry = self.entry(party, How::Got, old.subject.clone(), old.run_id, vec![digest]);
        entry.claim.first_seen_at = old.first_seen_at;
        Some(entry)
    }

    pub fn save(&mut self) -> std::io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let mut file = OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        file.write_all(std::mem::take(&mut self.unsaved).as_bytes())
    }
}

/// Digests end to end, in base64.
pub(super) mod digests {
    use data_encoding::BASE64;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(digests: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64.encode(&Vec::from_iter(digests.iter().flat_map(|own| own.to_be_bytes()))))
    }

    pub fn deserialize<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Vec<u64>, D::Error> {
        let bytes = BASE64.decode(String::deserialize(deserializer)?.as_bytes()).map_err(D::Error::custom)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes).collect())
    }
}
