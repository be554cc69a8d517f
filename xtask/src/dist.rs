//! `cargo xtask dist`: the release archive.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::shell::{Run, target_folder};

const COMPLETIONS: [(&str, &str); 3] =
    [("bash", "leak-arena.bash"), ("zsh", "_leak-arena"), ("fish", "leak-arena.fish")];
const DOCUMENTS: [&str; 4] = ["README.md", "SECURITY.md", "LICENSE", "docs"];

/// Packs the release build.
pub fn pack() -> Result<()> {
    let (program, dist) = (target_folder().join("release/leak-arena"), target_folder().join("dist"));
    let name = format!("leak-arena-{}-{}-{}", env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    let (folder, archive) = (dist.join(&name), format!("{name}.tar.gz"));
    fs::create_dir_all(folder.join("completions"))?;
    Command::new("cp").arg("-R").arg(&program).args(DOCUMENTS).arg(&folder).run()?;
    for (shell, file) in COMPLETIONS {
        fs::write(
            folder.join("completions").join(file),
            Command::new(&program).args(["completions", shell]).read()? + "\n",
        )?;
    }
    Command::new("tar").args(["-czf", &archive, &name]).current_dir(&dist).run()?;
    fs::remove_dir_all(folder)?;
    let checksum =
        |program: &str, flags: &[&str]| Command::new(program).args(flags).arg(&archive).current_dir(&dist).read();
    let checksum =
        if cfg!(target_os = "macos") { checksum("shasum", &["-a", "256"]) } else { checksum("sha256sum", &[]) }?;
    fs::write(dist.join(format!("{archive}.sha256")), checksum + "\n")?;
    println!("{}", dist.join(archive).display());
    Ok(())
}
