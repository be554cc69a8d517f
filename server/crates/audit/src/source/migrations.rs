//! The order of a migrations folder, for Supabase, Prisma, sqlx, Flyway and their like.

use std::path::{Path, PathBuf};

use arena_model::BadInput;

const DEEPEST: usize = 4;

/// The files to apply, in order: `path` itself, or the forward migrations in it.
pub fn migration_files(path: &Path) -> Result<Vec<PathBuf>, BadInput> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let bad = |cause: &dyn std::fmt::Display| BadInput::new(path.to_string_lossy(), cause);
    // Beside `migrations`, a project's folder holds seeds and tests.
    let folder = Some(path.join("migrations")).filter(|inner| inner.is_dir()).unwrap_or_else(|| path.into());
    let mut files = Vec::new();
    collect(&folder, 0, &mut files).map_err(|error| bad(&error))?;
    files.retain(|file| is_forward(&file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase()));
    files.sort_by_cached_key(|file| order(file.strip_prefix(&folder).unwrap_or(file)));
    if files.is_empty() { Err(bad(&"holds no .sql files")) } else { Ok(files) }
}

fn collect(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        match entry.path() {
            inner if inner.is_dir() && depth < DEEPEST => collect(&inner, depth + 1, files)?,
            inner if inner.is_dir() => {
                return Err(std::io::Error::other(format!("has folders more than {DEEPEST} deep")));
            }
            file => files.push(file),
        }
    }
    Ok(())
}

fn is_forward(name: &str) -> bool {
    let flyway_undo =
        name.starts_with('u') && name[1..].starts_with(|c: char| c.is_ascii_digit()) && name.contains("__");
    name.ends_with(".sql") && name != "down.sql" && !name.ends_with(".down.sql") && !flyway_undo
}

/// Flyway's repeatable migrations come last. Numbers sort by value, so that 10 follows 9 and 1.1 follows 1.
fn order(path: &Path) -> (bool, Vec<u128>, PathBuf) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let flyway = name.strip_prefix(['V', 'v']).and_then(|rest| rest.split_once("__")).map(|(version, _)| version);
    let numbers = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit()).map_while(|digits| digits.parse().ok()).collect::<Vec<_>>()
    };
    let version =
        flyway.map_or_else(|| path.iter().flat_map(|part| numbers(&part.to_string_lossy())).collect(), numbers);
    (name.starts_with("R__"), version, path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_names_sort_as_that_tool_runs_them() {
        for expected in [
            &["V1__a.sql", "V1_1__a.sql", "later/V2__a.sql", "V10__a.sql", "R__a.sql"][..],
            &["9_z.up.sql", "10_a.up.sql"],
            &["0_init/migration.sql", "20250101000000_z/migration.sql", "20250102000000_a/migration.sql"],
        ] {
            let mut names = expected.to_vec();
            names.reverse();
            names.sort_by_key(|name| order(Path::new(name)));
            assert_eq!(names, expected);
        }
        assert_eq!(
            ["1_a.down.sql", "u2__a.sql", "down.sql", "users.sql", "a.toml"].map(is_forward),
            [false, false, false, true, false]
        );
    }
}
