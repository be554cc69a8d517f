use std::path::PathBuf;

use anyhow::Result;
use arena_model::{BadInput, ReportOutcome};
use arena_report::{certificate, printable};

use super::{Command, Host, output};
use crate::config::files::{name_of, read_text};
use crate::verbs::export::Format;
use crate::verbs::signing;

#[derive(clap::Args)]
pub struct Args {
    /// A certificate
    file: PathBuf,

    /// The issuer's key, as you got it from the issuer: a PEM file, or 64 hex digits
    #[arg(long, value_name = "KEY")]
    public_key: String,
}

impl Command for Args {
    fn run(self, _: Host) -> Result<u8> {
        let (text, key) = (read_text(&self.file)?, signing::read_public(&self.public_key)?);
        serde_json::from_str::<serde::de::IgnoredAny>(&text)
            .map_err(|error| BadInput::new(name_of(&self.file), format!("is not JSON: {error}")))?;
        match certificate::verify(&text, &key) {
            Ok(certificate) => output::report(&signing::as_report(certificate), Format::Table),
            Err(cause) => {
                output::print(&format!("INVALID: {}.\n", printable(&cause)))?;
                Ok(ReportOutcome::Fail.exit_code())
            }
        }
    }
}
