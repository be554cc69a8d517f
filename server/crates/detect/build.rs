//! Turns the rule files into JSON, which the binary reads in a twentieth of the time.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules");
    let read = |name: &str| -> Result<Value, Box<dyn std::error::Error>> {
        let options = serde_saphyr::options! { strict_booleans: true };
        serde_saphyr::from_str_with_options(&fs::read_to_string(format!("rules/{name}.yaml"))?, options)
            .map_err(|error| format!("rules/{name}.yaml: {error}").into())
    };
    let mut rules = Vec::new();
    // Of two rules that match the same, the earlier wins.
    let files = ["credentials", "secrets", "syntax", "identity", "records"];
    if fs::read_dir("rules")?.count() > files.len() + ["types", "context"].len() {
        return Err("rules/ has a file that build.rs does not list".into());
    }
    for name in files {
        rules.append(read(name)?.as_array_mut().ok_or("a rule file is a list")?);
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("examples.json"), serde_json::to_string(&rules)?)?;
    for rule in rules.iter_mut().filter_map(Value::as_object_mut) {
        rule.retain(|key, _| key != "matches" && key != "rejects");
    }
    fs::write(out.join("rules.json"), serde_json::to_string(&rules)?)?;
    fs::write(out.join("types.json"), read("types")?.to_string())?;
    Ok(fs::write(out.join("context.json"), read("context")?.to_string())?)
}
