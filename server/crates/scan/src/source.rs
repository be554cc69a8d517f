//! The files of a folder, a zip or a repository, as text. Whatever is not read is listed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use arena_model::BadInput;
use arena_model::scan::Skipped;
use rayon::iter::Either;
use rayon::prelude::*;
use zip::ZipArchive;

use crate::folders::{self, is_never_own, left_out, name_in, skip};

const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_ZIP: u64 = 2 << 30;
const MOST_ZIP_ENTRIES: usize = 200_000;

pub enum Source {
    /// A folder, a file or a zip.
    Path(PathBuf),
    Zip {
        name: String,
        bytes: Vec<u8>,
    },
    /// Each one's path and text.
    Files(Vec<(String, String)>),
    Repository {
        address: String,
        branch: Option<String>,
        login: Login,
    },
}

/// Whose credentials fetch a repository.
pub enum Login {
    /// Those that git has here.
    Users,
    /// Only this token, if any. No config of git's is read, and no redirect followed.
    Strangers(Option<String>),
}

type Scanned<T> = (Vec<T>, Vec<Skipped>);
type Scan<'a, T> = &'a (dyn Fn(&str, &str) -> T + Sync);

impl Source {
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Path(path) if path.is_dir() => "dir",
            Self::Path(path) if !is_zip(path) => "file",
            Self::Path(_) | Self::Zip { .. } => "zip",
            Self::Repository { address, .. } if is_on_github(address) => "github",
            Self::Repository { .. } => "git",
            Self::Files(_) => "files",
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.to_string_lossy().into(),
            Self::Zip { name, .. } => name.clone(),
            Self::Files(_) => "files".into(),
            // An address may hold a login.
            Self::Repository { address, .. } => address.rsplit('@').next().unwrap_or(address).into(),
        }
    }

    /// Calls `scan` with the name and the text of each file, on every core.
    pub(crate) fn read<T: Send>(&self, scan: Scan<T>) -> Result<Scanned<T>> {
        let bad = |cause: &dyn std::fmt::Display| BadInput::new(self.name(), cause);
        match self {
            Self::Path(path) if path.is_dir() => Ok(read_folder(path, scan)),
            Self::Path(path) if is_zip(path) => {
                ensure!(path.metadata()?.len() <= LARGEST_ZIP, bad(&"is larger than 2 GiB"));
                Ok(read_zip(&fs::read(path).map_err(|error| bad(&error))?, scan).map_err(|cause| bad(&cause))?)
            }
            Self::Path(path) => {
                let file = File::open(path).map_err(|error| bad(&error))?;
                Ok([read_file(&self.name(), Ok(file), scan)].into_par_iter().partition_map(|read| read))
            }
            Self::Zip { bytes, .. } => Ok(read_zip(bytes, scan).map_err(|cause| bad(&cause))?),
            Self::Files(files) => {
                Ok(files.par_iter().partition_map(|(name, text)| read_file(name, Ok(text.as_bytes()), scan)))
            }
            Self::Repository { address, branch, login } => {
                let folder = tempfile::tempdir()?;
                let url =
                    if is_on_github(address) { format!("https://github.com/{address}.git") } else { address.clone() };
                let mut git = Command::new("git");
                if let Login::Strangers(token) = login {
                    isolate(&mut git, folder.path(), token.as_deref());
                }
                git.args(["clone", "--quiet", "--depth=1"])
                    .args(branch.iter().map(|branch| format!("--branch={branch}")));
                git.arg("--")
                    .arg(&url)
                    .arg(folder.path())
                    .env("GIT_TERMINAL_PROMPT", "0")
                    .env("GIT_LFS_SKIP_SMUDGE", "1");
                let cloned = git.stdin(Stdio::null()).output().context("--repo needs git")?;
                let said = String::from_utf8_lossy(&cloned.stderr).replace(&url, &self.name());
                ensure!(cloned.status.success(), bad(&format!("cannot be cloned: {}", said.trim())));
                Ok(read_folder(folder.path(), scan))
            }
        }
    }
}

fn isolate(git: &mut Command, home: &Path, token: Option<&str>) {
    let login = token.map(|token| {
        format!("Authorization: Basic {}", data_encoding::BASE64.encode(format!("x-access-token:{token}").as_bytes()))
    });
    let settings = [("http.followRedirects", "false"), ("http.lowSpeedLimit", "1000"), ("http.lowSpeedTime", "30")];
    let settings: Vec<_> =
        settings.into_iter().chain(login.as_deref().map(|header| ("http.extraHeader", header))).collect();
    let kept = ["PATH", "SSL_CERT_FILE", "GIT_SSL_CAINFO"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)));
    git.env_clear()
        .envs(kept)
        .env("HOME", home)
        .current_dir(home)
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_ALLOW_PROTOCOL", "http:https");
    // In the environment, where other users cannot read the token.
    git.env("GIT_CONFIG_COUNT", settings.len().to_string());
    for (number, (key, value)) in settings.into_iter().enumerate() {
        git.env(format!("GIT_CONFIG_KEY_{number}"), key).env(format!("GIT_CONFIG_VALUE_{number}"), value);
    }
}

fn is_on_github(address: &str) -> bool {
    let is_name = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    address.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) && !Path::new(address).exists()
}

fn is_zip(path: &Path) -> bool {
    let mut head = [0; 4];
    let is_marked = path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && head == *b"PK\x03\x04";
    is_marked || path.is_file() && path.extension().is_some_and(|own| own.eq_ignore_ascii_case("zip"))
}

fn read_folder<T: Send>(root: &Path, scan: Scan<T>) -> Scanned<T> {
    let (files, skipped) = folders::list(root);
    let read = |path: &PathBuf| read_file(&name_in(root, path), File::open(path), scan);
    let (scanned, unread): Scanned<T> = files.par_iter().with_max_len(4).partition_map(read);
    (scanned, [skipped, unread].concat())
}

fn read_zip<T: Send>(bytes: &[u8], scan: Scan<T>) -> Result<Scanned<T>, String> {
    let archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|error| format!("is not a zip that can be read: {error}"))?;
    let too_large = || format!("has more than {MOST_ZIP_ENTRIES} files, or more than 2 GiB in them");
    if archive.len() > MOST_ZIP_ENTRIES || archive.decompressed_size().is_some_and(|size| size > LARGEST_ZIP.into()) {
        return Err(too_large());
    }
    let (mut wanted, mut folders) = (Vec::new(), BTreeSet::new());
    for index in 0..archive.len() {
        let name = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default().into_owned();
        let mut parents = name.match_indices('/').map(|(at, _)| &name[..at]);
        match parents.find(|folder| folder.rsplit('/').next().is_some_and(is_never_own)) {
            Some(folder) => _ = folders.insert(folder.to_owned()),
            None if name.ends_with('/') => {}
            None => wanted.push((index, name)),
        }
    }
    // The sizes that a zip states may be false.
    let unpacked = AtomicU64::new(0);
    let read = |archive: &mut ZipArchive<_>, (index, name): &(usize, String)| {
        let allowance = LARGEST_ZIP.saturating_sub(unpacked.load(Ordering::Relaxed));
        let mut entry = archive.by_index(*index).map(|entry| entry.take(allowance)).map_err(io::Error::other);
        let read = read_file(name, entry.as_mut().map_err(|error| io::Error::other(error.to_string())), scan);
        unpacked.fetch_add(allowance - entry.map_or(allowance, |entry| entry.limit()), Ordering::Relaxed);
        read
    };
    let (scanned, unread): Scanned<T> = wanted.par_iter().map_init(|| archive.clone(), read).partition_map(|read| read);
    if unpacked.into_inner() >= LARGEST_ZIP {
        return Err(too_large());
    }
    Ok((scanned, folders.iter().map(|folder| left_out(folder)).chain(unread).collect()))
}

fn read_file<T>(name: &str, file: io::Result<impl Read>, scan: Scan<T>) -> Either<T, Skipped> {
    const HEAD: u64 = 8192;
    let mut bytes = Vec::with_capacity(4 * HEAD as usize);
    let read = file.and_then(|mut file| {
        file.by_ref().take(HEAD).read_to_end(&mut bytes)?;
        let is_text = encoding_rs::Encoding::for_bom(&bytes).is_some() || !is_bare_utf16(&bytes) && is_text(&bytes);
        is_text.then(|| file.take(LARGEST_FILE + 1 - HEAD).read_to_end(&mut bytes)).transpose()
    });
    match read {
        Ok(Some(_)) if bytes.len() as u64 > LARGEST_FILE => Either::Right(skip(name, "is larger than 256 MiB", true)),
        Ok(Some(_)) => Either::Left(scan(name, &encoding_rs::UTF_8.decode(&bytes).0)),
        Ok(None) if is_bare_utf16(&bytes) => {
            Either::Right(skip(name, "is UTF-16 with no byte order mark; save it as UTF-8", true))
        }
        Ok(None) => Either::Right(skip(name, "is not text", false)),
        Err(error) => Either::Right(skip(name, error, true)),
    }
}

fn is_bare_utf16(head: &[u8]) -> bool {
    let latin = || head.chunks_exact(2).filter(|pair| matches!(pair, [0, 9..=255] | [9..=255, 0])).count();
    head.len() >= 8 && head.contains(&0) && latin() * 5 > head.len() * 2
}

/// A few bad bytes, or the zeros that a crash leaves in a log, must not hide a file.
fn is_text(head: &[u8]) -> bool {
    let zeros = memchr::memchr_iter(0, head).count();
    let printable = || {
        let characters = head.utf8_chunks().flat_map(|chunk| chunk.valid().bytes());
        characters.filter(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace()).count()
    };
    zeros < 4 || printable() * 10 > (head.len() - zeros) * 9
}
