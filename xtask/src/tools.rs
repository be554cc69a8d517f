//! Tools that the machine may lack. Each is installed once, into a cache outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::shell::{Run, cargo, find_program, path_with, target_folder};

/// The profile that the task builds in anyway, so that the installer's dependencies are compiled once.
#[derive(Clone, Copy)]
pub enum Profile {
    Dev,
    Release,
}

pub fn cache() -> Result<PathBuf> {
    let default = || std::env::home_dir().map(|home| home.join(".cache"));
    let caches = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(default).context("no home folder")?;
    let cache = caches.join("leak-arena-dev");
    fs::create_dir_all(&cache)?;
    Ok(cache)
}

/// Runs `install` unless it has already succeeded for `wanted`.
pub fn once(stamp: &Path, wanted: &str, install: impl FnOnce() -> Result<()>) -> Result<()> {
    if fs::read_to_string(stamp).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    install()?;
    Ok(fs::write(stamp, wanted)?)
}

/// Installs packages from conda-forge, and returns the folder of their programs.
pub fn conda(name: &str, specs: &[&str], profile: Profile) -> Result<PathBuf> {
    let prefix = cache()?.join(name);
    once(&prefix.join(".xtask"), &specs.join(" "), || {
        let (flags, folder): (&[&str], _) = match profile {
            Profile::Dev => (&["--workspace"], "debug"),
            Profile::Release => (&["--release", "--package", "leak-arena", "--package", "arena-conda"], "release"),
        };
        cargo(&["build", "--locked", "--bin", "conda-install"]).args(flags).run()?;
        Command::new(target_folder().join(folder).join("conda-install")).arg(&prefix).args(specs).run()
    })?;
    Ok(prefix.join("bin"))
}

/// Builds a crate's program with the toolchain in `toolchain`, or the installed one, and returns its folder.
pub fn cargo_install(name: &str, version: &str, flags: &[&str], toolchain: &[PathBuf]) -> Result<PathBuf> {
    let root = cache()?.join(name);
    once(&root.join(".xtask"), version, || {
        let mut install = cargo(&["install", "--locked", "--debug", "--force", name, "--version", version]);
        // Outside the checkout, whose flags and profiles are not meant for it.
        install.args(flags).arg("--root").arg(&root).current_dir(cache()?).env_remove("CARGO_TARGET_DIR");
        install.env("CARGO_PROFILE_DEV_DEBUG", "false").env("PATH", path_with(toolchain)?).run()
    })?;
    Ok(root.join("bin"))
}

/// A virtual environment that holds a requirements file's packages. Returns the folder of its programs.
pub fn python(name: &str, requirements: &str, profile: Profile) -> Result<PathBuf> {
    let environment = cache()?.join(format!("python-{name}"));
    once(&environment.join(".xtask"), &fs::read_to_string(requirements)?, || {
        let usable =
            Command::new("python3").args(["-c", "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))"]).run();
        let python = if usable.is_ok() {
            "python3".into()
        } else {
            conda("python", &["python 3.12.*"], profile)?.join("python3")
        };
        Command::new(python).args(["-m", "venv", "--clear"]).arg(&environment).run()?;
        Command::new(environment.join("bin/pip")).args(["install", "--quiet", "--requirement", requirements]).run()
    })?;
    Ok(environment.join("bin"))
}

/// The folders to put on `PATH` for Node.js.
pub fn node() -> Result<Vec<PathBuf>> {
    let recent =
        || Command::new("node").args(["-e", "process.exit(+(parseInt(process.versions.node) < 20))"]).read().is_ok();
    if find_program("npm").is_some() && recent() {
        return Ok(Vec::new());
    }
    Ok(vec![conda("node", &["nodejs 22.*"], Profile::Dev)?])
}

/// A program that only the system's packages have. `names` are its names on different systems.
pub fn system_program(names: &[&str]) -> Result<PathBuf> {
    let find = || names.iter().find_map(|name| find_program(name));
    if find().is_none() {
        if find_program("apt-get").is_none() {
            bail!("the tests need {} on PATH; install it with this system's package manager", names[0]);
        }
        let is_root = Command::new("id").arg("-u").read()? == "0";
        for arguments in [&["update", "-qq"][..], &["install", "-qq", "--yes", "--no-install-recommends", names[0]]] {
            let mut apt = Command::new(if is_root { "env" } else { "sudo" });
            apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get"]).args(arguments).run()?;
        }
    }
    find().with_context(|| format!("{} is still not on PATH", names[0]))
}
