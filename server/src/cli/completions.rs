use anyhow::Result;
use clap::CommandFactory;

use super::{Cli, Command, Host, output};

#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

impl Command for Args {
    fn run(self, _: Host) -> Result<u8> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "leak-arena", &mut script);
        output::print(&String::from_utf8(script)?)?;
        Ok(0)
    }
}
