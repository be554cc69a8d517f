use std::path::PathBuf;

use anyhow::Result;
use arena_model::runs::RunReport;
use arena_model::{BadInput, ReportOutcome};
use arena_report::{certificate, printable};

use super::output;
use crate::export::Format;
use crate::files::{name_of, read_text};
use crate::signing;

#[derive(clap::Args)]
pub struct Args {
    /// A certificate
    file: PathBuf,

    /// The issuer's key, as you got it from the issuer: a PEM file, or 64 hex digits
    #[arg(long, value_name = "KEY")]
    public_key: String,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        let (text, key) = (read_text(&self.file)?, signing::read_public(&self.public_key)?);
        serde_json::from_str::<serde::de::IgnoredAny>(&text)
            .map_err(|error| BadInput::new(name_of(&self.file), format!("is not JSON: {error}")))?;
        match certificate::verify(&text, &key) {
            Ok(certificate) => output::report(&RunReport::Certificate(certificate.into()), Format::Table),
            Err(cause) => {
                output::print(&format!("INVALID: {}.\n", printable(&cause)))?;
                Ok(ReportOutcome::Fail.exit_code())
            }
        }
    }
}
