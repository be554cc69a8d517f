use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use arena_model::BadInput;

use super::output;

pub const EXAMPLE_TRACE: &str = include_str!("../../../docs/examples/trace.json");
const CONFIG: &str = include_str!("../../../docs/examples/leak-arena.yaml");

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,

    /// Replace files that are already there
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self) -> Result<u8> {
        // A new file under the first name would hide the user's own under the second.
        let inherited = self.folder.join("agentleak.yaml").exists() && !self.folder.join("leak-arena.yaml").exists();
        let config = if inherited { "agentleak.yaml" } else { "leak-arena.yaml" };
        for folder in ["scenarios", "reports", "traces"].map(|name| self.folder.join(name)) {
            fs::create_dir_all(&folder).map_err(|error| BadInput::new(folder.to_string_lossy(), error))?;
        }
        self.write(config, CONFIG)?;
        self.write("traces/example_trace.json", EXAMPLE_TRACE)?;
        output::note("Next, in that folder: leak-arena run --trace traces/example_trace.json");
        Ok(0)
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        if path.exists() && !self.force {
            output::note(&format!("Kept {}; --force replaces it.", path.display()));
        } else {
            fs::write(&path, text).map_err(|error| BadInput::new(path.to_string_lossy(), error))?;
            output::note(&format!("Wrote {}.", path.display()));
        }
        Ok(())
    }
}
