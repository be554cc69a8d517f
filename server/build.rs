//! Embeds the console's WASM when `cargo xtask` has built it. Without it the console is plain HTML.

fn main() {
    println!("cargo:rustc-check-cfg=cfg(bundled)");
    println!("cargo:rerun-if-env-changed=LEAK_ARENA_BUNDLE");
    if std::env::var_os("LEAK_ARENA_BUNDLE").is_some() {
        println!("cargo:rustc-cfg=bundled");
    }
}
