use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use arena_model::Progress;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use crate::ModelFiles;
use crate::encoder::Encoder;

pub const DIMENSIONS: usize = 384;
/// Bounds a server's memory, whatever its users type.
const REMEMBERED_TEXTS: usize = 4096;

pub type Embedding = Arc<[f32; DIMENSIONS]>;

/// Embeds text through a cache. The model is downloaded and loaded only when a text is not in it.
pub struct Embedder {
    files: ModelFiles,
    cache_folder: PathBuf,
    remembered: Mutex<HashMap<String, Embedding>>,
    encoder: OnceCell<Arc<Encoder>>,
}

impl Embedder {
    pub fn new(files: ModelFiles, cache: &Path) -> Self {
        let cache_folder = cache.join(&files.fingerprint);
        Self { files, cache_folder, remembered: Mutex::default(), encoder: OnceCell::new() }
    }

    pub fn model_name(&self) -> &str {
        &self.files.name
    }

    /// Embeds a corpus, keeping the vectors on disk for later runs.
    pub async fn embed_all(&self, texts: &[&str], progress: &Progress) -> Result<Vec<Embedding>> {
        let mut embeddings = Vec::with_capacity(texts.len());
        for (done, text) in texts.iter().enumerate() {
            let path = self.cache_folder.join(hex::encode(Sha256::digest(text)));
            let embedding = match read(&path) {
                Some(embedding) => embedding,
                None => {
                    let embedding = self.encode(text, progress).await?;
                    progress.preparing("Embedding the corpus", done as u64 + 1, texts.len() as u64);
                    // A cache that cannot be written costs time and nothing else.
                    self.write(&path, &embedding).ok();
                    embedding
                }
            };
            embeddings.push(embedding);
        }
        Ok(embeddings)
    }

    /// Embeds what someone typed. It is remembered for a while, and never written to disk.
    pub async fn embed(&self, text: &str) -> Result<Embedding> {
        let remembered = || self.remembered.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(embedding) = remembered().get(text) {
            return Ok(embedding.clone());
        }
        let embedding = self.encode(text, &Progress::silent()).await?;
        let mut remembered = remembered();
        if remembered.len() >= REMEMBERED_TEXTS {
            remembered.clear();
        }
        remembered.insert(text.into(), embedding.clone());
        Ok(embedding)
    }

    async fn encode(&self, text: &str, progress: &Progress) -> Result<Embedding> {
        let load = || async {
            self.files.download_missing(progress).await?;
            let files = self.files.clone();
            spawn_blocking(move || Encoder::load(&files).map(Arc::new)).await?
        };
        let (encoder, text) = (self.encoder.get_or_try_init(load).await?.clone(), text.to_owned());
        spawn_blocking(move || encoder.encode(&text)).await?
    }

    fn write(&self, path: &Path, embedding: &Embedding) -> Result<()> {
        std::fs::create_dir_all(&self.cache_folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.cache_folder)?;
        file.write_all(embedding.map(f32::to_le_bytes).as_flattened())?;
        file.persist(path)?;
        Ok(())
    }
}

/// A file that a crash left short or zeroed is not a unit vector, and counts as missing.
fn read(path: &Path) -> Option<Embedding> {
    let bytes = std::fs::read(path).ok()?;
    let values: [f32; DIMENSIONS] =
        <[[u8; 4]; DIMENSIONS]>::try_from(bytes.as_chunks().0).ok()?.map(f32::from_le_bytes);
    ((values.iter().map(|value| value * value).sum::<f32>() - 1.0).abs() < 1e-3).then(|| values.into())
}
