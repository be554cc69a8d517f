//! A fix closes its leak and leaves the application working.

use serde_json::{Value, json};

use crate::audit_twins::twins;
use crate::support::{Project, TestDatabase, items, psql, report, run, schema, table};

const ME: &str = "00000000-0000-0000-0000-000000000001";
const OTHER: &str = "00000000-0000-0000-0000-000000000002";

type File<'a> = (&'a str, &'a str);

/// The report and the migration.
fn fixed(sql: &str, role: &str) -> (Value, String) {
    let project = Project::with(&[("schema.sql", sql)]);
    let mut audit = project.verb_with_home(&["audit", "--sql", "schema.sql", "--role", role, "--fix", "fix.sql"]);
    (report(&mut audit, 1), project.read("fix.sql"))
}

#[tokio::test]
async fn an_assignee_keeps_their_rows() {
    let tasks = "CREATE ROLE app LOGIN;
        CREATE FUNCTION me() RETURNS uuid LANGUAGE sql STABLE RETURN current_setting('app.user_id')::uuid;
        CREATE TABLE tasks (id int PRIMARY KEY, user_id uuid NOT NULL, assignee_id uuid, body text);
        GRANT SELECT ON tasks TO app;
        ALTER TABLE tasks ENABLE ROW LEVEL SECURITY;
        CREATE POLICY assigned ON tasks FOR SELECT USING (assignee_id = me());
        CREATE POLICY own ON tasks FOR SELECT USING (user_id = me() OR assignee_id IS NULL);";
    let (migration, database) = (fixed(tasks, "app").1, TestDatabase::start().await);
    let rows = format!(
        "INSERT INTO tasks VALUES (1, '{ME}', NULL, 'mine'), (2, '{OTHER}', '{ME}', 'given'),
           (3, '{OTHER}', NULL, 'theirs');
         SET ROLE app; SET app.user_id = '{ME}'; SELECT string_agg(body, ',' ORDER BY id) || '.' FROM tasks;"
    );
    let shown = psql(&database.dsn("postgres"), &format!("{tasks}\n{migration}\n{rows}"));
    assert!(shown.contains(" mine,given."), "{migration}\n{shown}");
}

#[test]
fn a_fix_asks_the_membership_and_grants_nothing() {
    let teams = "create table teams (id uuid primary key default gen_random_uuid());
        create table invitations (team_id uuid not null references teams, user_id uuid not null references auth.users);
        create table members (team_id uuid references teams, user_id uuid references auth.users, nickname text,
          primary key (team_id, user_id));
        create table invoices (id uuid primary key, team_id uuid not null references teams, body text);
        alter table teams enable row level security;
        alter table invitations enable row level security;
        alter table members enable row level security;
        create policy own on invitations for select using (user_id = auth.uid());
        create policy own on members for select using (user_id = auth.uid());
        create policy own on teams for select using (id in (select team_id from members where user_id = auth.uid()));";
    let (report, migration) = fixed(teams, "authenticated");
    assert_eq!((&report["fix"]["remaining"], &report["fix"]["owners_lost"]), (&json!([]), &json!([])), "{migration}");
    assert!(migration.contains("members") && !migration.contains("invitations"), "{migration}");
    assert!(!migration.contains("auth.users") && !migration.contains("RESTRICTIVE"), "{migration}");
}

#[test]
fn access_that_must_go_is_named_in_the_migration() {
    let twin = twins().into_iter().find(|twin| twin.check == "exposed_column").unwrap();
    let (report, migration) = fixed(&twin.leaky, &twin.role);
    assert!(!items(&report["fix"]["must_go"]).is_empty() && migration.contains("can no longer read"), "{migration}");
}

#[test]
fn a_fix_becomes_the_next_migration_of_each_tool() {
    let leaky = schema(&[table("orders", None)]).replace("is_public", "is_paid");
    let journal = json!({"entries": [{"idx": 0, "version": "7", "when": 1, "tag": "0000_start"}]}).to_string();
    let (goose, dbmate) = (format!("-- +goose Up\n{leaky}"), format!("-- migrate:up\n{leaky}-- migrate:down\n"));
    let far = "29990101000000_start/migration.sql";
    let folders: [(&[File], &str, &str); 6] = [
        (&[("V1__start.sql", &leaky)], "V2__close_leaks.sql", ""),
        (&[("007_start.up.sql", &leaky)], "008_close_leaks.up.sql", ""),
        (&[("00001_start.sql", &goose)], "00002_close_leaks.sql", "-- +goose Up"),
        (&[("1_start.sql", &dbmate)], "2_close_leaks.sql", "-- migrate:up"),
        (&[("0000_start.sql", &leaky), ("meta/_journal.json", &journal)], "0001_close_leaks.sql", ""),
        (&[(far, &leaky), ("migration_lock.toml", "")], "29990101000001_close_leaks/migration.sql", ""),
    ];
    for (files, expected, mark) in folders {
        let project = Project::with(&[]);
        files.iter().for_each(|(name, text)| project.write(&format!("db/{name}"), text));
        let audit = || project.verb_with_home(&["audit", "--sql", "db", "--role", "app"]);
        let first = run(audit().args(["--fix", "db"]));
        assert_eq!(first.code, 1, "{}", first.stderr);
        let migration = project.read(&format!("db/{expected}"));
        assert!(migration.starts_with(mark) && !migration.contains("COMMIT;"), "{migration}");
        let second = run(&mut audit());
        assert_eq!(second.code, 0, "{expected}: {}", second.stdout);
    }
}

#[test]
fn harmless_migrations_leave_the_gate_green() {
    let start = "create table notes (id uuid primary key, user_id uuid not null references auth.users, body text);
        alter table notes enable row level security;
        create policy own on notes to authenticated using (user_id = auth.uid());";
    let harmless = [
        "alter table notes add column pinned boolean not null default false;",
        "create index on notes (user_id, pinned);",
        "create table colours (name text primary key); insert into colours values ('red'), ('blue');
         alter table colours enable row level security; create policy everyone on colours for select using (true);",
        "alter table notes add column colour text references colours;",
        "create extension pg_cron; select cron.schedule('tidy', '0 3 * * *', 'delete from notes where body is null');",
        "alter publication supabase_realtime add table notes;",
        "create policy own on realtime.messages for select to authenticated
           using (realtime.topic() = 'user:' || auth.uid()::text);",
        "create view pinned_notes with (security_invoker) as select * from notes where pinned;",
        "alter table notes add column edited_at timestamptz;
         create function stamp() returns trigger language plpgsql as $$ begin new.edited_at = now(); return new; end $$;
         create trigger stamp before update on notes for each row execute function stamp();",
        "create function my_notes() returns setof notes language sql stable security definer set search_path = public
           as $$ select * from notes where user_id = auth.uid() $$;",
    ];
    let project = Project::with(&[]);
    for (number, migration) in (10..).zip([start].into_iter().chain(harmless)) {
        project.write(&format!("supabase/migrations/{number}_step.sql"), migration);
        let ran = run(&mut project.verb_with_home(&["audit", "--sql", "supabase/migrations", "--accept"]));
        assert_eq!(ran.code, 0, "{migration}\n{}", ran.stdout);
    }
    project.write("supabase/migrations/30_step.sql", "create policy all_read on notes for select using (true);");
    assert_ne!(run(&mut project.verb_with_home(&["audit", "--sql", "supabase/migrations"])).code, 0);
}
