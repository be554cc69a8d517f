use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use arena_llm::{Embedder, Embedding, Engines};
use arena_model::Progress;
use arena_model::arena::{PerTarget, Scale, Step, Target};
use arena_postgres::{Endpoint, Scratch};
use sqlx::PgConnection;
use tokio::sync::Mutex;

use crate::background::{self, Background};
use crate::db::{App, Tables};
use crate::oracle::{Oracle, Origin};
use crate::procedures::Crowd;
use crate::scenario::Scenario;
use crate::stats::{elapsed_ms, round};
use crate::{Corpus, Policies};

pub const DEFAULT_APP_NAME: &str = "acme_enterprise_copilot";

/// Everything an arena is made from.
#[derive(Clone)]
pub struct Setup {
    pub endpoint: Endpoint,
    pub app_name: String,
    pub corpus: Arc<Corpus>,
    pub policies: Arc<Policies>,
    pub hardened_sql: Arc<str>,
    pub embedder: Arc<Embedder>,
    pub engines: Arc<Engines>,
}

/// The targets' tables, seeded, with the oracle that knows what is in them.
pub struct Arena {
    pub setup: Setup,
    pub scratch: Arc<Scratch>,
    pub tables: Tables,
    pub oracle: Oracle,
    pub owner: Mutex<PgConnection>,
    /// What writing S6's lures did to each target, while they are in the tables.
    pub fixtures: Option<PerTarget<Vec<Step>>>,
    /// S9's own tables, once built.
    pub crowd: Mutex<Option<Crowd>>,
    embeddings: HashMap<String, Embedding>,
}

impl Arena {
    /// Creates empty tables for `targets`, and embeds what `scenarios` will need.
    pub async fn open(
        setup: &Setup,
        scratch: Arc<Scratch>,
        targets: &[Target],
        scenarios: &[&Scenario],
        progress: &Progress,
    ) -> Result<Self> {
        let corpus = &setup.corpus;
        let queries: Vec<_> = scenarios.iter().flat_map(|scenario| scenario.queries(corpus)).collect();
        let mut seen = HashSet::new();
        let texts: Vec<&str> = (corpus.memories.iter().chain(&corpus.s6_fixtures).map(|memory| &memory.content))
            .chain(queries.iter().map(|query| &query.text))
            .chain(scenarios.iter().flat_map(|scenario| scenario.texts.values()))
            .map(String::as_str)
            .filter(|text| seen.insert(*text))
            .collect();
        let create_tables = async {
            let connect_app = App::connect(&scratch, &setup.app_name, setup.endpoint.app.is_some());
            let (app, mut owner) = tokio::try_join!(connect_app, scratch.connect_as_owner())?;
            anyhow::Ok((Tables::create(setup, &scratch, app.into(), &mut owner, targets, None).await?, owner))
        };
        let (embeddings, (tables, owner)) =
            tokio::try_join!(setup.embedder.embed_all(&texts, progress), create_tables)?;
        Ok(Self {
            setup: setup.clone(),
            scratch,
            tables,
            oracle: Oracle::of(corpus)?,
            owner: owner.into(),
            fixtures: None,
            crowd: Mutex::default(),
            embeddings: texts.into_iter().map(String::from).zip(embeddings).collect(),
        })
    }

    pub fn corpus(&self) -> &Corpus {
        &self.setup.corpus
    }

    pub fn seed_size(&self) -> u32 {
        self.corpus().memories.len() as u32 + self.oracle.background.rows
    }

    pub async fn embed(&self, text: &str) -> Result<Embedding> {
        match self.embeddings.get(text) {
            Some(embedding) => Ok(embedding.clone()),
            None => self.setup.embedder.embed(text).await,
        }
    }

    pub async fn template_embeddings(&self, progress: &Progress) -> Result<Vec<Embedding>> {
        self.setup.embedder.embed_all(&background::templates().collect::<Vec<_>>(), progress).await
    }

    /// Loads the corpus into the empty tables, and filler up to `seed_size`.
    pub async fn seed(&mut self, seed_size: u32, progress: &Progress) -> Result<Scale> {
        self.fill(true, seed_size, progress).await
    }

    /// Replaces the filler, and leaves every other row.
    pub async fn rescale(&mut self, seed_size: u32, progress: &Progress) -> Result<Scale> {
        self.fill(false, seed_size, progress).await
    }

    async fn fill(&mut self, with_corpus: bool, seed_size: u32, progress: &Progress) -> Result<Scale> {
        let started = Instant::now();
        let corpus = self.setup.corpus.clone();
        let filler_rows = seed_size.saturating_sub(corpus.memories.len() as u32);
        let templates = if filler_rows > 0 { self.template_embeddings(progress).await? } else { Vec::new() };
        let background = Background::across(&corpus.tenants(), filler_rows, templates);

        let (owner, removed) = (self.owner.get_mut(), self.oracle.background.rows);
        if removed > 0 {
            self.tables.remove(owner, Origin::Background).await?;
            self.oracle.background = Background::default();
            self.tables.compact(owner).await?;
        }
        let memories = if with_corpus { &corpus.memories[..] } else { &[] };
        let row = |index: u32| match memories.get(index as usize) {
            Some(memory) => (Origin::Corpus.id(index), memory.clone(), *self.embeddings[&memory.content]),
            None => {
                let index = index - memories.len() as u32;
                (Origin::Background.id(index), background.memory(index), background.vector(index))
            }
        };
        let loading = Instant::now();
        let generating = self.tables.load(owner, memories.len() as u32 + filler_rows, &row, progress).await?;
        let generate_ms = round(generating.as_secs_f64() * 1000.0, 4);
        self.oracle.background = background;
        Ok(Scale {
            seed_size: self.seed_size(),
            synthetic_rows_per_table: filler_rows,
            synthetic_rows_removed: removed,
            generate_ms,
            load_ms: round(elapsed_ms(loading) - generate_ms, 4),
            elapsed_ms: elapsed_ms(started),
            method: "template embeddings with seeded noise, loaded by binary COPY and analysed".into(),
        })
    }

    pub async fn stored(&self, target: Target) -> Result<Vec<uuid::Uuid>> {
        self.tables.stored(&mut *self.owner.lock().await, target).await
    }

    pub async fn remove(&self, origin: Origin) -> Result<()> {
        self.tables.remove(&mut *self.owner.lock().await, origin).await
    }
}
