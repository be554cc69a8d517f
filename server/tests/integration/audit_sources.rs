//! Migrations are applied as their own tool would apply them.

use std::process::Command;

use serde_json::Value;

use crate::audit::{NOTES, PROTECTION, failures};
use crate::support::{Project, assert_refused, audit, fields, items, report};

const OPEN: &str = "ALTER TABLE notes DISABLE ROW LEVEL SECURITY;";
const CLOSE: &str = "ALTER TABLE notes ENABLE ROW LEVEL SECURITY;";
const LEAK: [&str; 1] = ["rls_disabled public.notes"];

fn sound() -> String {
    [NOTES, PROTECTION].concat()
}

#[test]
fn a_fix_that_its_tool_would_not_apply_closes_nothing() {
    let (leaky, journal) = (sound() + OPEN, r#"{"entries": [{"tag": "0000_start"}]}"#);
    for (files, skipped) in [
        (
            &[("db/0000_start.sql", &*leaky), ("db/0001_fix.sql", CLOSE), ("db/meta/_journal.json", journal)][..],
            "0001_fix",
        ),
        (&[("db/1_start/migration.sql", &leaky), ("db/2_later/fix.sql", CLOSE)], "fix.sql"),
        (&[("db/V1__start.sql", &leaky), ("db/V2_fix.sql", CLOSE)], "V2_fix"),
    ] {
        let found = report(&mut Project::with(files).audit(&[]), 1);
        assert_eq!(failures(&found), LEAK);
        assert!(found["notes"].to_string().contains(skipped), "{}", found["notes"]);
    }
}

#[test]
fn flyways_callbacks_run_in_their_place() {
    for (callback, code) in [("db/afterMigrate.sql", 1), ("db/afterMigrateError.sql", 0)] {
        report(&mut Project::with(&[("db/V1__start.sql", &sound()), (callback, OPEN)]).audit(&[]), code);
    }
}

#[test]
fn a_migration_that_is_a_program_is_a_gap() {
    let project = Project::with(&[("db/1_start.sql", &sound()), ("db/embed.go", "package db")]);
    report(&mut project.audit(&[]), 0);
    project.write("db/2_more.go", "package db");
    assert_eq!(fields(&report(&mut project.audit(&[]), 3)["gaps"], &["check", "object"]), ["not_applied db/2_more.go"]);
}

#[test]
fn a_placeholder_takes_its_value_from_a_flag_the_config_or_psql() {
    for form in [":who", "${who}", "{{who}}"] {
        let project = Project::of(&[&NOTES.replace(" app", &format!(" {form}")), PROTECTION]);
        assert_refused(
            &mut project.audit(&[]),
            "line 2: the placeholder who has no value. Give it one with --set who=",
        );
        report(&mut project.audit(&["--set", "who=app"]), 0);
    }
    let project = Project::of(&["\\set who `whoami`", &NOTES.replace(" app", " :who"), PROTECTION]);
    assert_refused(&mut project.audit(&[]), "--set who=");
    project.write("leak-arena.yaml", "audit: {placeholders: {who: app}}");
    report(&mut project.audit(&[]), 0);
    report(&mut Project::of(&["\\set who 'a' pp", &NOTES.replace(" app", " :\"who\""), PROTECTION]).audit(&[]), 0);
}

#[test]
fn included_files_are_applied_once_and_only_from_inside_the_folder() {
    let start = "\\echo Loading\r\n\\ir parts/z.sql\r\n\\ir 'parts/a.sql'\r\n";
    let project = Project::with(&[("db/start.sql", start), ("db/parts/z.sql", &sound()), ("db/parts/a.sql", OPEN)]);
    let found = report(&mut project.audit(&[]), 1);
    assert!(failures(&found) == LEAK && items(&found["gaps"]).is_empty(), "{found:#}");
    project.write("db/start.sql", "\\ir parts/z.sql\nSET search_path = '';\n\\ir parts/a.sql");
    assert_eq!(fields(&report(&mut project.audit(&[]), 3)["gaps"], &["check"]), ["not_loaded"], "one session");
    project.write("outside.sql", CLOSE);
    project.write("db/start.sql", "\\ir ../outside.sql");
    assert_refused(&mut project.audit(&[]), "outside the folder");
    project.write("db/start.sql", "\\ir start.sql");
    assert_refused(&mut project.audit(&[]), "includes go more than");
    project.write("db/start.sql", "\\ir again.sql");
    project.write("db/again.sql", "\\ir start.sql");
    assert_refused(&mut project.audit(&[]), "includes go more than");
}

#[test]
fn a_role_that_gets_its_grants_only_if_it_exists_is_there() {
    let grant = "DO $$ BEGIN IF to_regrole('app') IS NOT NULL THEN GRANT SELECT ON notes TO app; END IF; END $$;";
    let table = NOTES.lines().find(|line| line.starts_with("CREATE TABLE")).unwrap();
    report(&mut Project::of(&[table, PROTECTION, grant]).audit(&[]), 0);
    assert_eq!(failures(&report(&mut Project::of(&[table, PROTECTION]).audit(&[]), 1)), ["owner_bypass public.notes"]);
}

fn migrate(project: &Project, command: &str) -> Command {
    let programs = std::env::var("MIGRATORS").expect("cargo xtask test installs Alembic and Django");
    let mut audit = audit(&["--role", "app", "--migrate", command]);
    audit.current_dir(&project.0).env("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap()));
    audit
}

fn migrated(project: &Project, command: &str, code: i32) -> Value {
    report(&mut migrate(project, command), code)
}

#[test]
fn alembic_builds_the_schema() {
    let environment = "
import os
from alembic import context
from sqlalchemy import create_engine

url = os.environ['DATABASE_URL'].replace('postgresql:', 'postgresql+psycopg:')
with create_engine(url).begin() as connection:
    context.configure(connection=connection)
    context.run_migrations()
";
    let revision = |id: &str, before: &str, sql: &str| {
        let names = format!("revision = '{id}'\ndown_revision = {before}");
        format!("from alembic import op\n{names}\ndef upgrade():\n    op.execute({sql:?})")
    };
    let project = Project::with(&[
        ("alembic.ini", "[alembic]\nscript_location = db"),
        ("db/env.py", environment),
        // The deployment makes the role.
        ("db/versions/a.py", &revision("a", "None", &sound().replace("CREATE ROLE app LOGIN;", ""))),
        ("db/versions/b.py", &revision("b", "'a'", OPEN)),
    ]);
    migrated(&project, "alembic upgrade a", 0);
    assert_eq!(failures(&migrated(&project, "alembic upgrade head", 1)), LEAK);
    assert_refused(&mut migrate(&project, "alembic upgrade nowhere"), "Can't locate revision");
    assert_refused(&mut migrate(&project, "alembic heads"), "made no table");
}

#[test]
fn django_builds_the_schema_and_a_found_config_runs_no_command() {
    let settings = "
import dj_database_url
DATABASES = {'default': dj_database_url.config()}
INSTALLED_APPS = ['shop']
";
    let migration = "
from django.db import migrations, models

class Migration(migrations.Migration):
    operations = [
        migrations.CreateModel('Note', options={'db_table': 'notes'}, fields=[
            ('id', models.BigAutoField(primary_key=True)), ('tenant_id', models.UUIDField()),
            ('body', models.TextField()),
        ]),
        migrations.RunSQL(open('policies.sql').read()),
    ]
";
    let project = Project::with(&[
        ("settings.py", settings),
        ("shop/__init__.py", ""),
        ("shop/migrations/__init__.py", ""),
        ("shop/migrations/0001_initial.py", migration),
        ("policies.sql", PROTECTION),
        ("leak-arena.yaml", "targets: {own: {migrate: touch ran}}"),
    ]);
    let found = migrated(&project, "python -m django migrate --settings settings", 1);
    assert_eq!(failures(&found), ["owner_bypass public.notes"]);
    assert!(items(&found["gaps"]).is_empty() && !project.0.path().join("ran").exists(), "{found:#}");
}
