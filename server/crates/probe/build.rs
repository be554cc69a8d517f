//! Lists the bridges, so that a new one needs only its file.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=bridges");
    let mut entries = Vec::new();
    for entry in fs::read_dir("bridges")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix("_bridge.py").map(|stem| stem.replace('_', "-")) else { continue };
        entries.push(format!(
            r#"({name:?}, {file:?}, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/bridges/{file}"))),"#
        ));
    }
    entries.sort();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("bridges.rs"), format!("&[{}]", entries.concat()))?)
}
