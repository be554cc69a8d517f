//! The order of a migrations folder, for Supabase, Prisma, sqlx, Flyway and their like.

use std::path::{Path, PathBuf};

use arena_model::BadInput;

const DEEPEST: usize = 4;
/// How the comment that opens each half begins, for goose, dbmate, sql-migrate, node-pg-migrate, tern, Play and MyBatis.
const UP_MARKS: [&str; 5] = ["+goose up", "migrate:up", "+migrate up", "up migration", "!ups"];
const DOWN_MARKS: [&str; 7] = [
    "+goose down",
    "migrate:down",
    "+migrate down",
    "down migration",
    "create above / drop below",
    "!downs",
    "//@undo",
];
const BACKWARD_WORDS: [&str; 4] = ["down", "undo", "rollback", "revert"];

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
    files.retain(|file| is_forward(&file.strip_prefix(&folder).unwrap_or(file).to_string_lossy().to_ascii_lowercase()));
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

/// The word must stand alone, as in `1_a.down.sql`, `1.undo.a.sql` or `revert/a.sql`: `5_revert_grants.sql` goes forward.
fn is_forward(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let flyway_undo =
        name.starts_with('u') && name[1..].starts_with(|c: char| c.is_ascii_digit()) && name.contains("__");
    name.ends_with(".sql") && !path.split(['/', '.']).any(|word| BACKWARD_WORDS.contains(&word)) && !flyway_undo
}

/// Blanks the way down, where one file holds both ways. Lines keep their numbers.
pub fn forward_part(text: &str) -> String {
    let mut is_down = false;
    let lines = text.split_inclusive('\n').map(|line| {
        if line.trim_start().starts_with("--") {
            let comment = line.trim_start_matches([' ', '\t', '-']).to_ascii_lowercase();
            // Prose, such as "Down migration: none", marks nothing.
            let is_mark = |rest: &str| {
                ["", "transaction:false", "transaction:true", "notransaction"]
                    .contains(&rest.trim_matches([' ', '-', '\r', '\n']))
            };
            let opens = |marks: &[&str]| marks.iter().any(|mark| comment.strip_prefix(mark).is_some_and(is_mark));
            is_down = opens(&DOWN_MARKS) || is_down && !opens(&UP_MARKS);
        }
        if is_down { "\n" } else { line }
    });
    lines.collect()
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
            ["1_a.down.sql", "u2__a.sql", "1_a/down.sql", "revert/a.sql", "a.toml", "users.sql", "5_revert_a.sql"]
                .map(is_forward),
            [false, false, false, false, false, true, true]
        );
    }

    #[test]
    fn the_way_down_is_blanked_wherever_it_stands() {
        assert_eq!(forward_part("-- +goose Up\r\nA;\r\n-- +goose Down\r\nB;\r\n"), "-- +goose Up\r\nA;\r\n\n\n");
        assert_eq!(forward_part("-- migrate:down\nB;\n-- migrate:up\nA;"), "\n\n-- migrate:up\nA;");
        assert_eq!(forward_part("-- Down migration: none\nA;"), "-- Down migration: none\nA;");
    }
}
