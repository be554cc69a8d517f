//! `--emit-tests`, run by the real pgTAP and pg_prove.

use std::path::PathBuf;
use std::process::Command;

use crate::audit_twins::twins;
use crate::support::{Project, Ran, TestDatabase, postgres_folder, psql, run};

/// pgTAP is SQL alone, so the system's copy loads into any version of PostgreSQL.
fn pgtap() -> String {
    let versions = std::fs::read_dir("/usr/share/postgresql").expect("the tests need the system package pgtap");
    let mut files = versions.map(|entry| entry.unwrap().path().join("extension/pgtap.sql"));
    std::fs::read_to_string(files.find(|path| path.exists()).expect("the tests need the system package pgtap")).unwrap()
}

fn prove(database: &TestDatabase, tests: PathBuf) -> Ran {
    let mut prove = Command::new(std::env::var("PG_PROVE").unwrap_or("pg_prove".into()));
    prove.arg("--psql-bin").arg(postgres_folder().join("bin/psql"));
    run(prove.arg("--verbose").args(database.flags()).arg(tests))
}

#[tokio::test]
async fn the_tests_fail_on_the_leak_and_pass_with_the_fix() {
    let (database, pgtap) = (TestDatabase::start().await, pgtap());
    for check in ["rls_missing", "leaky_policy", "open_write", "view_bypass", "definer_function", "self_grant"] {
        let candidates = twins().into_iter().filter(|twin| twin.check == check && twin.is_standalone());
        let twin = candidates.min_by_key(|twin| twin.name.clone()).unwrap();
        let project = Project::with(&[("schema.sql", &twin.leaky)]);
        let audit = || project.verb_with_home(&["audit", "--sql", "schema.sql", "--role", &twin.role]);
        run(audit().args(["--fix", "fix.sql", "--emit-tests", "closed.sql"]));
        run(audit().args(["--emit-tests", "open.sql"]));
        database.reset().await;
        psql(&database.dsn("postgres"), &format!("{pgtap}\n{}", twin.leaky));

        let (open, before) = (prove(&database, project.path("open.sql")), prove(&database, project.path("closed.sql")));
        assert!(open.code == 0 && open.stdout.contains("# TODO"), "{}: {}{}", twin.name, open.stdout, open.stderr);
        assert!(before.code == 1 && before.stdout.contains("not ok"), "{}: {}", twin.name, before.stdout);
        psql(&database.dsn("postgres"), &project.read("fix.sql"));
        let (stored, after) = (database.dump(), prove(&database, project.path("closed.sql")));
        assert_eq!(after.code, 0, "{}: {}{}", twin.name, after.stdout, after.stderr);
        assert_eq!(database.dump(), stored);
    }
}
