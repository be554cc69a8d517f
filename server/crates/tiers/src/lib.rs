//! The detection tiers that need a network. Text goes only to an address that the user has given for it.

mod judge;
mod presidio;

use std::collections::HashMap;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use arena_trace::Settings;
use arena_trace::tiers::{Opinion, PRESIDIO, Tier};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::{Builder, Runtime};

const AT_ONCE: usize = 4;
const MOST_REQUESTS: usize = 20_000;
/// A longer text is sent in parts, each of which repeats the end of the one before.
const LONGEST_PART: usize = 12_000;
const OVERLAP: usize = 400;

/// Where the environment has a Presidio analyzer.
pub const PRESIDIO_VARIABLE: &str = "LEAK_ARENA_PRESIDIO_URL";

/// Gives `settings` the tiers that they ask for. The addresses of a config count only if it `is_trusted`.
pub fn connect(settings: &mut Settings, is_trusted: bool) {
    let asked = &settings.config.detection;
    let address = |configured: &Option<String>, key: &str| match configured {
        Some(_) if !is_trusted => {
            anyhow::bail!("a config that was only found cannot send text anywhere; name it with --config")
        }
        given => Ok(arena_http::parse_url(key, given.as_deref().with_context(|| format!("the config has no {key}"))?)?),
    };
    for (name, slot) in &mut settings.tiers {
        let tier: Result<Box<dyn Tier>> = if *name == PRESIDIO {
            let own =
                arena_http::secret(PRESIDIO_VARIABLE).map(|url| Ok(arena_http::parse_url(PRESIDIO_VARIABLE, &url)?));
            let url = own.unwrap_or_else(|_| address(&asked.presidio.url, "detection.presidio.url"));
            url.and_then(|url| presidio::Presidio::new(&url, asked.presidio.score_threshold))
                .map(|own| Box::new(Remote(own)) as _)
        } else {
            let url = address(&asked.llm_judge.base_url, "detection.llm_judge.base_url");
            url.and_then(|url| judge::Judge::new(url, &asked.llm_judge)).map(|own| Box::new(Remote(own)) as _)
        };
        *slot = tier.map_err(|error| format!("{error:#}"));
    }
}

trait Reader: Send + Sync {
    async fn read(&self, text: &str) -> Result<Vec<Opinion>, String>;
}

/// Sends each distinct part once. It blocks, so it belongs on a thread outside any runtime.
struct Remote<R>(R);

impl<R: Reader> Tier for Remote<R> {
    fn read(&self, texts: &[&str]) -> Result<Vec<Vec<Opinion>>, String> {
        static RUNTIME: LazyLock<std::io::Result<Runtime>> =
            LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build());
        let mut distinct: Vec<_> = texts.iter().flat_map(|text| parts(text)).collect();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct.len() > MOST_REQUESTS {
            return Err(format!("it would take more than {MOST_REQUESTS} requests"));
        }
        let answers = stream::iter(distinct)
            .map(async |part| Ok::<_, String>((part, self.0.read(part).await?)))
            .buffer_unordered(AT_ONCE);
        let answers: HashMap<_, _> = RUNTIME.as_ref().map_err(ToString::to_string)?.block_on(answers.try_collect())?;
        Ok(texts.iter().map(|text| parts(text).flat_map(|part| answers[part].clone()).collect()).collect())
    }
}

fn parts(text: &str) -> impl Iterator<Item = &str> {
    let part = |start: usize| {
        &text[text.floor_char_boundary(start.saturating_sub(OVERLAP))..text.floor_char_boundary(start + LONGEST_PART)]
    };
    (0..text.len()).step_by(LONGEST_PART).map(part).filter(|part| !part.trim().is_empty())
}
