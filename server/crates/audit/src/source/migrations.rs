//! Which files of a folder their own tool applies, and in what order.

use std::path::{Path, PathBuf};

use arena_model::BadInput;
use serde::Deserialize;

use super::flyway;
use super::next::History;
use super::scripts::Reader;

const DEEPEST: usize = 4;
const BACKWARD_WORDS: [&str; 4] = ["down", "undo", "rollback", "revert"];
const PROGRAM_ENDINGS: [&str; 13] =
    ["go", "py", "rb", "js", "cjs", "mjs", "ts", "java", "kt", "php", "exs", "cs", "sh"];
pub const JOURNAL: &str = "meta/_journal.json";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Supabase,
    Drizzle,
    Prisma,
    Flyway,
    Atlas,
    Graphile,
    /// sqlx, goose, dbmate and every other that goes by numbers.
    Numbered,
}

/// A file that looks like a migration and is not applied.
#[derive(Clone)]
pub struct Skipped {
    pub file: String,
    pub reason: String,
    /// Its own tool would run it.
    pub is_gap: bool,
}

#[derive(Default)]
pub struct Plan {
    pub files: Vec<PathBuf>,
    pub skipped: Vec<Skipped>,
    /// The folder that holds a Supabase project's `config.toml`, if it has one.
    pub supabase: Option<PathBuf>,
    /// None for a single file.
    pub history: Option<History>,
}

impl Plan {
    pub fn of(path: &Path, read: Reader) -> Result<Self, BadInput> {
        if !path.is_dir() {
            return Ok(Self { files: vec![path.into()], ..Self::default() });
        }
        let bad = |cause: &dyn std::fmt::Display| BadInput::new(path.to_string_lossy(), cause);
        // Beside `migrations`, a project's folder holds seeds and tests.
        let inner = ["migrations", "supabase/migrations"].map(|inner| path.join(inner));
        let folder = inner.into_iter().find(|inner| inner.is_dir()).unwrap_or_else(|| path.into());
        let mut names = Vec::new();
        collect(&folder, "", &mut names).map_err(|error| bad(&error))?;
        names.sort();

        let supabase = supabase_project(&folder);
        let tool = Tool::of(&names, supabase.is_some());
        let forward: Vec<String> = names.iter().filter(|name| is_forward_sql(name)).cloned().collect();
        let applied = tool.order(&folder, &names, &forward, read)?;
        if applied.is_empty() {
            return Err(bad(&"holds no .sql files. For migrations in a programming language, use --migrate"));
        }
        let skip = |name: &String, reason: &str, is_gap| Skipped {
            file: folder.join(name).to_string_lossy().into(),
            reason: reason.into(),
            is_gap,
        };
        let left_out = forward.iter().filter(|name| !applied.contains(name)).map(|name| skip(name, tool.rule(), false));
        let cannot_run = "It is a program, and the audit applies only SQL. Let your own tool run it, with --migrate.";
        let programs = names.iter().filter(|name| tool.runs_program(name)).map(|name| skip(name, cannot_run, true));
        let roles = supabase.iter().map(|project| project.join("roles.sql")).filter(|roles| roles.is_file());
        Ok(Self {
            skipped: left_out.chain(programs).collect(),
            files: roles.chain(applied.iter().map(|name| folder.join(name))).collect(),
            supabase,
            history: Some(History { tool, folder, applied }),
        })
    }
}

impl Tool {
    fn of(names: &[String], is_in_supabase: bool) -> Self {
        let has = |is_sign: &dyn Fn(&str) -> bool| names.iter().any(|name| is_sign(name));
        match () {
            _ if has(&|name| name == JOURNAL) => Self::Drizzle,
            _ if is_in_supabase && has(&is_supabase_migration) => Self::Supabase,
            _ if has(&|name| name == "atlas.sum") => Self::Atlas,
            _ if has(&is_prisma_migration) => Self::Prisma,
            _ if has(&|name| flyway::version(name, 'V').or(flyway::version(name, 'B')).is_some()) => Self::Flyway,
            _ if has(&|name| name.starts_with("committed/")) => Self::Graphile,
            _ => Self::Numbered,
        }
    }

    /// `all` and `forward` are sorted by name.
    fn order(self, folder: &Path, all: &[String], forward: &[String], read: Reader) -> Result<Vec<String>, BadInput> {
        let those = |is_wanted: &dyn Fn(&str) -> bool| all.iter().filter(|name| is_wanted(name)).cloned().collect();
        let by_number = |mut names: Vec<String>| {
            names.sort_by_cached_key(|name| (name.starts_with("R__"), numbers(name)));
            names
        };
        Ok(match self {
            Self::Supabase => those(&is_supabase_migration),
            Self::Prisma => {
                let mut names: Vec<String> = those(&is_prisma_migration);
                names.sort_by(|left, right| Path::new(left).cmp(Path::new(right)));
                names
            }
            Self::Flyway => flyway::order(&those(&|name| name.ends_with(".sql"))),
            Self::Drizzle => journal(&folder.join(JOURNAL), read)?,
            Self::Atlas => {
                let names: Vec<String> = forward.iter().filter(|name| !name.contains('/')).cloned().collect();
                let is_checkpoint = |name: &String| {
                    read(&folder.join(name)).is_ok_and(|text| text.trim_start().starts_with("-- atlas:checkpoint"))
                };
                names[names.iter().rposition(is_checkpoint).unwrap_or(0)..].into()
            }
            Self::Graphile => ["afterReset.sql", "committed/", "current"]
                .iter()
                .flat_map(|start| by_number(those(&|name| name.starts_with(start) && name.ends_with(".sql"))))
                .collect(),
            Self::Numbered => by_number(forward.into()),
        })
    }

    fn rule(self) -> &'static str {
        match self {
            Self::Supabase => "Supabase applies only files named NUMBER_name.sql, and none in a folder.",
            Self::Drizzle => "Drizzle applies only what its journal lists.",
            Self::Prisma => "Prisma applies only the migration.sql of each folder.",
            Self::Flyway => "Flyway applies only callbacks, repeatable migrations, and versions from its baseline on.",
            Self::Atlas => "Atlas starts at its last checkpoint, and applies no file in a folder.",
            Self::Graphile | Self::Numbered => "Its tool applies only committed and current migrations.",
        }
    }

    fn runs_program(self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let is_program = name.rsplit_once('.').is_some_and(|(_, ending)| PROGRAM_ENDINGS.contains(&ending));
        let is_migration = match self {
            Self::Flyway => flyway::version(name, 'V').is_some() || name.starts_with("R__"),
            Self::Numbered => name.starts_with(|first: char| first.is_ascii_digit()) && !name.ends_with("_test.go"),
            _ => false,
        };
        is_program && is_migration && !is_backward(path)
    }
}

fn collect(folder: &Path, prefix: &str, names: &mut Vec<String>) -> std::io::Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        match entry.path() {
            _ if entry.file_name().as_encoded_bytes().starts_with(b".") => {}
            inner if !inner.is_dir() => names.push(name),
            inner if prefix.matches('/').count() < DEEPEST => collect(&inner, &(name + "/"), names)?,
            _ => return Err(std::io::Error::other(format!("has folders more than {DEEPEST} deep"))),
        }
    }
    Ok(())
}

fn supabase_project(folder: &Path) -> Option<PathBuf> {
    let whole = folder.canonicalize().ok().filter(|whole| whole.ends_with("supabase/migrations"))?;
    let as_given = folder.parent().filter(|_| folder.ends_with("migrations"));
    as_given.or(whole.parent()).map(Path::to_owned)
}

fn is_supabase_migration(name: &str) -> bool {
    let rest = name.trim_start_matches(|character: char| character.is_ascii_digit());
    // Lovable applies its own files, which it names with a hyphen and a UUID.
    let is_lovables = rest.len() == 41 && rest.matches('-').count() == 5 && rest.starts_with('-');
    rest.len() < name.len() && name.ends_with(".sql") && !name.contains('/') && (rest.starts_with('_') || is_lovables)
}

fn is_prisma_migration(name: &str) -> bool {
    name.split_once('/').is_some_and(|(_, file)| file == "migration.sql")
}

fn journal(path: &Path, read: Reader) -> Result<Vec<String>, BadInput> {
    #[derive(Deserialize)]
    struct Journal {
        entries: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        tag: String,
    }
    let bad = |cause: &dyn std::fmt::Display| BadInput::new(path.to_string_lossy(), cause);
    let journal: Journal = serde_json::from_str(&read(path)?).map_err(|error| bad(&error))?;
    let file = |Entry { tag }| match tag.contains('/') {
        true => Err(bad(&format!("{tag} is outside the journal's folder"))),
        false => Ok(tag + ".sql"),
    };
    journal.entries.into_iter().map(file).collect()
}

/// The word must stand alone, as in `1_a.down.sql` or `revert/a.sql`: `5_revert_grants.sql` goes forward.
fn is_backward(path: &str) -> bool {
    let has_the_word = path.to_ascii_lowercase().split(['/', '.']).any(|word| BACKWARD_WORDS.contains(&word));
    has_the_word || flyway::version(path, 'U').is_some()
}

fn is_forward_sql(path: &str) -> bool {
    path.to_ascii_lowercase().ends_with(".sql") && !is_backward(path)
}

/// The numbers that start each part of a path, so that 10 follows 9 and 1.1 follows 1.
fn numbers(path: &str) -> Vec<u128> {
    let of_part = |part: &str| {
        let runs = part.split(|character: char| !character.is_ascii_digit());
        runs.map_while(|digits| digits.parse().ok()).collect::<Vec<_>>()
    };
    path.split('/').flat_map(of_part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(names: &str, is_in_supabase: bool) -> String {
        let mut all: Vec<String> = names.split(' ').map(String::from).collect();
        all.sort();
        let forward: Vec<String> = all.iter().filter(|name| is_forward_sql(name)).cloned().collect();
        let read = |path: &Path| Ok(if path.ends_with("2_all.sql") { "-- atlas:checkpoint" } else { "" }.into());
        Tool::of(&all, is_in_supabase).order(Path::new(""), &all, &forward, &read).unwrap().join(" ")
    }

    #[test]
    fn each_tools_names_sort_as_that_tool_runs_them() {
        for names in [
            "beforeMigrate.sql V1__a.sql V1_1__a.sql later/V2__a.sql V10__a.sql R__a.sql afterMigrate__b.sql",
            "9_z.up.sql 10_a.up.sql 11_revert_a.sql",
            "0_init/migration.sql 10_a/migration.sql 9_z/migration.sql",
            "afterReset.sql committed/000001.sql committed/000002.sql current/1-a.sql",
        ] {
            assert_eq!(applied(names, false), names);
        }
        assert_eq!(applied("9_a.sql 10_b.sql", true), "10_b.sql 9_a.sql");
    }

    #[test]
    fn each_tool_leaves_out_what_it_would() {
        assert_eq!(applied("1_a.sql 1_a.down.sql revert/2_a.sql u2__a.sql 3_a.toml", false), "1_a.sql");
        assert_eq!(applied("1_a.sql 2-b.sql later/3_c.sql seed.sql", true), "1_a.sql");
        assert_eq!(applied("V1__a.sql B2__a.sql V2__a.sql V3__a.sql U3__a.sql a.sql", false), "B2__a.sql V3__a.sql");
        assert_eq!(applied("1_a/migration.sql 1_a/data.sql fix.sql", false), "1_a/migration.sql");
        assert_eq!(applied("atlas.sum 1_a.sql 2_all.sql 3_b.sql", false), "2_all.sql 3_b.sql");
    }
}
