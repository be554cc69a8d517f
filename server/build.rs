//! Embeds the console's WASM when `cargo xtask` has built it, and records the commit.

use std::process::Command;

fn main() {
    println!("cargo:rustc-check-cfg=cfg(bundled)");
    println!("cargo:rerun-if-env-changed=LEAK_ARENA_BUNDLE");
    if std::env::var_os("LEAK_ARENA_BUNDLE").is_some() {
        println!("cargo:rustc-cfg=bundled");
    }

    // A source archive has no repository, so its builder can name the commit.
    println!("cargo:rerun-if-env-changed=LEAK_ARENA_COMMIT");
    let commit = std::env::var("LEAK_ARENA_COMMIT").ok().or_else(|| {
        let moves = git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| std::fs::exists(log).unwrap_or(false));
        moves.inspect(|log| println!("cargo:rerun-if-changed={log}"));
        git(&["rev-parse", "HEAD"])
    });
    println!("cargo:rustc-env=BUILT_FROM={}", commit.as_deref().unwrap_or("unknown"));
}

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().into())
}
