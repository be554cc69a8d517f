//! The order in which Flyway migrates an empty database.

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The version of `V1_2__a.sql`, for the prefix `V`.
pub fn version(path: &str, prefix: char) -> Option<Vec<u128>> {
    let rest = name_of(path).strip_prefix([prefix, prefix.to_ascii_lowercase()])?;
    rest.split_once("__")?.0.split(['.', '_']).map(|part| part.parse().ok()).collect()
}

pub fn order(files: &[String]) -> Vec<String> {
    let named = |is_wanted: &dyn Fn(&str) -> bool| {
        let mut found: Vec<String> = files.iter().filter(|file| is_wanted(name_of(file))).cloned().collect();
        // By description, in which an underscore is a space.
        found.sort_by_key(|file| name_of(file).trim_end_matches(".sql").replace('_', " "));
        found
    };
    let callbacks = |event: &str| {
        named(&|name| name.strip_prefix(event).is_some_and(|rest| rest == ".sql" || rest.starts_with("__")))
    };
    let with_callbacks = |migrations: Vec<String>| {
        let each = |file| [callbacks("beforeEachMigrate"), vec![file], callbacks("afterEachMigrate")].concat();
        migrations.into_iter().flat_map(each).collect::<Vec<_>>()
    };

    // The latest baseline stands for every version up to its own.
    let baseline = files.iter().filter_map(|file| Some((version(file, 'B')?, file))).max();
    let mut versioned: Vec<_> = files.iter().filter_map(|file| Some((version(file, 'V')?, file))).collect();
    versioned.retain(|(own, _)| baseline.as_ref().is_none_or(|(first, _)| own > first));
    versioned.sort();
    let versioned = baseline.into_iter().chain(versioned).map(|(_, file)| file.clone()).collect();
    [
        callbacks("afterConnect"),
        callbacks("beforeMigrate"),
        with_callbacks(versioned),
        callbacks("afterVersioned"),
        callbacks("beforeRepeatables"),
        with_callbacks(named(&|name| name.starts_with("R__"))),
        callbacks("afterMigrateApplied"),
        callbacks("afterMigrate"),
    ]
    .concat()
}
