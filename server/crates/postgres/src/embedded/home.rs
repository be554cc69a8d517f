use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The folder that holds everything leak-arena downloads or stores.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    pub fn at(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let created = std::fs::create_dir_all(path).and_then(|()| path.canonicalize());
        Ok(Self(created.with_context(|| format!("cannot use {}; set LEAK_ARENA_HOME to a folder", path.display()))?))
    }

    pub fn from_env() -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let default = || {
            let data = variable("XDG_DATA_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/share")))?;
            Some(data.join("leak-arena"))
        };
        Self::at(variable("LEAK_ARENA_HOME").or_else(default).context("no home folder; set LEAK_ARENA_HOME")?)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A subfolder that only this user can enter.
    pub fn private(&self, name: &str) -> Result<PathBuf> {
        let path = self.0.join(name);
        (DirBuilder::new().recursive(true).mode(0o700).create(&path))
            .with_context(|| format!("cannot create {}; set LEAK_ARENA_HOME to a writable folder", path.display()))?;
        Ok(path)
    }
}
