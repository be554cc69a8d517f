//! The git checkout that a target is in.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, OnceLock};

pub struct Checkout {
    pub root: PathBuf,
    commit: Question,
    remote: Question,
}

/// git answers while the verb works, since starting it takes as long as a small analysis.
struct Question(Mutex<Option<Child>>, OnceLock<Option<String>>);

impl Checkout {
    /// `path` is absolute.
    pub fn around(path: &Path) -> Option<Self> {
        let root = path.ancestors().find(|folder| folder.join(".git").exists())?;
        Some(Self {
            root: root.into(),
            commit: Question::ask(root, &["rev-parse", "--verify", "--quiet", "HEAD"]),
            remote: Question::ask(root, &["config", "--get", "remote.origin.url"]),
        })
    }

    pub fn commit(&self) -> Option<String> {
        self.commit.answer().cloned()
    }

    /// The same in every clone of one repository, wherever CI puts it.
    pub fn identity(&self) -> String {
        self.remote.answer().map_or_else(|| self.root.to_string_lossy().into(), |url| repository(url))
    }
}

/// `host/owner/name`, with no scheme and no login.
pub fn repository(url: &str) -> String {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let address = address.rsplit('@').next().unwrap_or(address);
    address.replace(':', "/").trim_end_matches('/').trim_end_matches(".git").to_lowercase()
}

impl Question {
    fn ask(root: &Path, arguments: &[&str]) -> Self {
        let mut git = Command::new("git");
        // A CI container often runs as another user than the checkout's. These commands run nothing of its config.
        git.args(["-c", "safe.directory=*", "-C"]).arg(root).args(arguments);
        let child = git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        Self(Mutex::new(child.ok()), OnceLock::new())
    }

    fn answer(&self) -> Option<&String> {
        let wait = || {
            let output = self.0.lock().ok()?.take()?.wait_with_output().ok()?;
            let line = String::from_utf8(output.stdout).ok()?.trim().to_owned();
            (output.status.success() && !line.is_empty()).then_some(line)
        };
        self.1.get_or_init(wait).as_ref()
    }
}

impl Drop for Question {
    /// A server would otherwise keep a dead child for each question that it never needed answered.
    fn drop(&mut self) {
        self.answer();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_way_to_clone_a_repository_names_the_same_one() {
        let urls =
            ["https://ci:word@git.example/Acme/app.git", "git@git.example:acme/app.git", "ssh://git.example/acme/app/"];
        assert_eq!(urls.map(super::repository), ["git.example/acme/app"; 3]);
    }
}
