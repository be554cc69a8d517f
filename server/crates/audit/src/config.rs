//! The `audit` section of `leak-arena.yaml`. docs/audit.md explains each key.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
#[schema(as = AuditConfig)]
pub struct Config {
    pub role: Option<String>,
    pub anonymous_roles: Vec<String>,
    pub identity: Identity,
    /// Values for the placeholders in SQL files, by name.
    pub placeholders: BTreeMap<String, String>,
    /// The schemas that Supabase's API serves, in place of those in `config.toml`.
    pub exposed_schemas: Option<Vec<String>>,
    /// By table, view or function.
    pub objects: BTreeMap<String, ObjectConfig>,
    /// The application's own queries, by name.
    pub searches: BTreeMap<String, String>,
    /// Whom `--live` searches as.
    pub live_as: Vec<Asker>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Identity {
    pub tenant: Option<String>,
    pub user: Option<String>,
    /// Settings that the application gives the same value for everyone.
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct ObjectConfig {
    /// A column, or `column.key.key` in JSON.
    pub tenant: Option<String>,
    pub user: Option<String>,
    /// Everyone may read it, by design.
    pub public: bool,
    /// The value, or the list of values, that makes a row public by design, by column.
    pub public_when: BTreeMap<String, serde_json::Value>,
    /// Whether users of one tenant may read each other's rows.
    pub tenant_wide: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Asker {
    pub tenant: Option<String>,
    pub user: Option<String>,
}

impl ObjectConfig {
    pub fn public_values(&self, column: &str) -> Vec<String> {
        let given = self.public_when.get(column).into_iter();
        let values = given.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        values.map(|value| value.as_str().map_or_else(|| value.to_string(), String::from)).collect()
    }
}

impl Config {
    pub fn is_public(&self, name: &str) -> bool {
        self.object(name).is_some_and(|object| object.public)
    }

    /// An object's entry. One in the schema `public` may be named without it.
    pub fn object(&self, name: &str) -> Option<&ObjectConfig> {
        self.objects.iter().find(|(key, _)| names(key, name)).map(|(_, object)| object)
    }
}

pub fn names(key: &str, object: &str) -> bool {
    key == object || object.strip_prefix("public.") == Some(key)
}
