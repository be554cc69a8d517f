//! What a Supabase project's `config.toml` says of its database.

use std::collections::BTreeMap;
use std::path::Path;

use arena_model::BadInput;
use serde::Deserialize;

use super::scripts::Reader;

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SupabaseConfig {
    pub api: Api,
    pub db: Database,
    pub storage: Storage,
}

#[derive(Clone, Default, Deserialize)]
pub struct Api {
    pub schemas: Option<Vec<String>>,
    pub auto_expose_new_tables: Option<bool>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Database {
    /// A number, or `env(NAME)`.
    pub major_version: Option<toml::Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Storage {
    pub buckets: BTreeMap<String, Bucket>,
}

#[derive(Clone, Deserialize)]
pub struct Bucket {
    public: Option<toml::Value>,
}

impl Bucket {
    /// A value from the environment may be either.
    pub fn may_be_public(&self) -> Option<bool> {
        self.public.as_ref().map(|public| public.as_bool() != Some(false))
    }
}

impl SupabaseConfig {
    pub(super) fn read(project: &Path, read: Reader) -> Result<Self, BadInput> {
        let path = project.join("config.toml");
        if !path.is_file() {
            return Ok(Self::default());
        }
        let text = read(&path)?;
        // The error's own display quotes the line, which may hold a key.
        toml::from_str(&text).map_err(|error| {
            let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            BadInput::new(format!("{}, line {line}", path.display()), error.message())
        })
    }
}
