//! Where else a verb's reports go: to a team's server, and to the files that CI shows. Every verb hands its reports in
//! here, and they are sent when it has ended.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use arena_model::outline::Case;
use arena_model::runs::RunReport;
use arena_model::{BadInput, Outcome, ReportOutcome};
use url::Url;

use super::{output, signals};
use crate::environment::variable;
use crate::export::{self, Format};
use crate::files::{read_text, write_text};

const KEY: &str = "LEAK_ARENA_KEY";
const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(next_help_heading = "Copies of the report")]
pub struct CopyArgs {
    /// Upload it, with its values masked, to this leak-arena server. The project's key is in LEAK_ARENA_KEY
    #[arg(long, value_name = "URL")]
    push: Option<String>,

    /// Append it as Markdown to this file, such as a job summary
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,

    /// Write it as SARIF to this file
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
}

struct Copies {
    /// With the key.
    server: Option<(Url, String)>,
    reports: Mutex<Vec<RunReport>>,
}

static WANTED: OnceLock<Copies> = OnceLock::new();

pub fn is_pushing() -> bool {
    WANTED.get().is_some_and(|copies| copies.server.is_some())
}

pub fn is_copying() -> bool {
    WANTED.get().is_some()
}

pub fn hand_in(report: &RunReport) {
    WANTED.get().inspect(|copies| copies.reports.lock().unwrap_or_else(PoisonError::into_inner).push(report.clone()));
}

impl CopyArgs {
    /// Runs a verb. A copy that cannot be made turns a pass into 3.
    pub fn around(self, verb: impl FnOnce() -> Result<u8>) -> Result<u8> {
        if self.push.is_none() && self.summary.is_none() && self.sarif.is_none() {
            return verb();
        }
        self.ensure_no_input_is_named()?;
        let key = || {
            variable(KEY)
                .or_else(|| variable("AGENTLEAK_KEY"))
                .ok_or_else(|| BadInput::new(KEY, "must hold a project's key for --push"))
        };
        let server = self
            .push
            .as_ref()
            .map(|url| Ok::<_, BadInput>((arena_http::parse_url("--push", url)?, key()?)))
            .transpose()?;
        let copies = WANTED.get_or_init(|| Copies { server, reports: Mutex::default() });
        let ended = verb();
        let reports = std::mem::take(&mut *copies.reports.lock().unwrap_or_else(PoisonError::into_inner));
        let saved = self.save(&reports, !matches!(ended, Ok(0 | 1)));
        let pushed = copies.server.as_ref().map_or(Ok(0), |(url, key)| {
            super::on_one_thread(async {
                signals::on_interrupt()?
                    .run_until_cancelled(push(url, key, reports))
                    .await
                    .context("the push was interrupted")?
            })
        });
        let code = ended?;
        Ok(saved.and(pushed.map(drop)).inspect_err(output::error).map_or(if code == 0 { 3 } else { code }, |()| code))
    }

    /// In `scan --sarif app.py`, the flag was taken for a switch.
    fn ensure_no_input_is_named(&self) -> Result<(), BadInput> {
        let check = |flag: &str, path: &Option<PathBuf>, is_meant: fn(&Path, &str) -> bool| {
            let Some(path) = path.as_deref().filter(|path| path.is_file() || path.is_dir()) else { return Ok(()) };
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
            match path.metadata().is_ok_and(|file| file.is_file() && (file.len() == 0 || is_meant(path, extension))) {
                true => Ok(()),
                false => Err(BadInput::new(
                    flag,
                    format!("names the file to write, and {} is something else", path.display()),
                )),
            }
        };
        // GitHub's job summary has no extension.
        check("--summary", &self.summary, |_, extension| ["", "md", "markdown", "txt", "log"].contains(&extension))?;
        check("--sarif", &self.sarif, |path, extension| {
            extension == "sarif" || read_text(path).is_ok_and(|text| text.contains("/sarif-2.1.0.json\""))
        })
    }

    fn save(&self, reports: &[RunReport], has_a_gap: bool) -> Result<()> {
        const GAP: &str = "Not everything was checked. The log of leak-arena names the cause.";
        if let Some(path) = &self.summary {
            let mut pages = if has_a_gap { format!("# Incomplete\n\n{GAP}\n\n") } else { String::new() };
            let (mut shown, clean): (Vec<_>, Vec<_>) = reports.iter().partition(|report| {
                reports.len() == 1 || report.outcome() != ReportOutcome::Pass || !report.faults().is_empty()
            });
            shown.sort_by_key(|report| std::cmp::Reverse(report.outcome()));
            if reports.len() > 1 {
                let blocked = shown.iter().filter(|report| report.outcome() == ReportOutcome::Fail).count();
                pages += &format!(
                    "# {blocked} of {} runs blocked\n\nWith no leak, and not shown: {}.\n\n",
                    reports.len(),
                    clean.len()
                );
            }
            for report in shown {
                pages += &(export::render(report, Format::Markdown)? + "\n");
            }
            let appended = std::fs::File::options()
                .create(true)
                .append(true)
                .open(path)
                .and_then(|mut file| file.write_all(pages.as_bytes()));
            appended.with_context(|| format!("cannot write {}", path.display()))?;
        }
        let Some(path) = &self.sarif else { return Ok(()) };
        let gap = has_a_gap.then(|| Case::gate(ReportOutcome::Incomplete, "leak-arena", GAP, &[]));
        let sarif = match reports {
            [audit @ RunReport::Audit(_)] => export::render(audit, Format::Sarif)?,
            _ => arena_report::sarif::render(&reports.iter().flat_map(cases).chain(gap).collect::<Vec<_>>()),
        };
        write_text(path, &sarif)
    }
}

/// A benchmark has no cases of its own.
fn cases(report: &RunReport) -> Vec<Case> {
    let RunReport::Arena(_) = report else { return report.cases() };
    let faults = report
        .faults()
        .into_iter()
        .map(|fault| Case::new("memory_leak", Outcome::Fail, &fault, format!("{fault} leaks.")));
    faults.chain([Case::gate(report.outcome(), "eval", &report.summary(), report.notes())]).collect()
}

async fn push(server: &Url, key: &str, mut reports: Vec<RunReport>) -> Result<u8> {
    // The worst last, since a dashboard shows the latest.
    reports.sort_by_key(|report| (report.outcome() == ReportOutcome::Fail, report.outcome() != ReportOutcome::Pass));
    let (client, key) = (arena_http::client(server, TIMEOUT)?, arena_http::header("x-agentleak-key", key)?);
    for mut report in reports {
        report.drop_raw_values();
        let request = client.post(arena_http::join(server, "api/push")).header(&key.0, &key.1).json(&report);
        let answer = arena_http::post_json(request, &|| true)
            .await
            .map_err(|cause| anyhow!("cannot push to {}: {cause}", arena_http::shown(server)))?;
        let id = answer["id"].as_str().context("the address of --push is no leak-arena server")?;
        output::note(&format!("Pushed: {}/runs/{id}", arena_http::shown(server)));
    }
    Ok(0)
}
