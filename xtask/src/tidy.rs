//! House rules that no compiler checks.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{Run, cargo};

/// What the crates under each folder must not depend on. The first match decides.
const FORBIDDEN: [(&str, &[&str]); 3] = [
    ("app/model", &["arena-", "leptos", "axum", "tokio", "sqlx"]),
    ("server/crates", &["arena-app", "leak-arena", "leptos", "axum"]),
    ("app", &["arena-memory", "arena-postgres", "arena-llm", "arena-store", "leak-arena", "sqlx", "regex"]),
];

/// Dependencies point one way, so that editing an engine recompiles no view.
pub fn check_dependency_direction() -> Result<()> {
    let metadata: Value = serde_json::from_str(&cargo(&["metadata", "--no-deps", "--format-version", "1"]).read()?)?;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let root = text(&metadata["workspace_root"]);
    for package in metadata["packages"].as_array().context("cargo lists no packages")? {
        let manifest = text(&package["manifest_path"]);
        let rule = FORBIDDEN.iter().find(|(folder, _)| manifest.starts_with(&format!("{root}/{folder}/")));
        let forbidden = rule.map_or(&[][..], |(_, forbidden)| forbidden);
        for dependency in
            package["dependencies"].as_array().into_iter().flatten().map(|dependency| text(&dependency["name"]))
        {
            ensure!(
                !forbidden.iter().any(|start| dependency.starts_with(start)),
                "{manifest} must not depend on {dependency}"
            );
        }
    }
    Ok(())
}
