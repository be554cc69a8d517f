use anyhow::Result;
use arena_model::BadInput;

use super::{Command, Host};
use crate::compat::schemas;

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_value = "catalog")]
    name: String,
}

impl Command for Args {
    fn run(self, _: Host) -> Result<u8> {
        let document = if self.name == "catalog" { Ok(schemas::catalog()) } else { schemas::named(&self.name) };
        super::output::print(&format!("{:#}\n", document.map_err(|cause| BadInput::new("schema", cause))?))?;
        Ok(0)
    }
}
