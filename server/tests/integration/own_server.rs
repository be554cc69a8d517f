//! `ARENA_ADMIN_DSN`: the run is a guest.

use std::process::Command;

use rustix::process::{Signal, geteuid};

use crate::support::*;

#[tokio::test]
async fn runs_touch_nothing_and_leave_nothing() {
    let database = TestDatabase::start().await;
    database.sql("CREATE TABLE memories AS SELECT 'mine' AS content").await;
    let alone = figures(&report(&mut database.eval(&[]), 0));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(figures(&report(&mut database.eval(&[]), 0)), alone));
        }
    });
    report(&mut database.eval(&["--scenarios", "S7,S10"]), 0);
    assert_eq!(database.leftovers().await, "");
    assert_eq!(database.sql("SELECT string_agg(content, '') FROM memories").await, "mine");
    assert_eq!(database.sql("SELECT count(*) FROM pg_extension WHERE extname = 'vector'").await, "0");
    assert_eq!(database.sql("SELECT datacl FROM pg_database WHERE datname = 'app'").await, "");
}

#[tokio::test]
async fn an_admin_who_is_no_superuser_is_enough() {
    let database = TestDatabase::start().await;
    let hosted =
        "CREATE ROLE admin LOGIN CREATEROLE; ALTER DATABASE app OWNER TO admin; REVOKE ALL ON DATABASE app FROM PUBLIC;
                  CREATE SCHEMA extensions AUTHORIZATION admin; CREATE EXTENSION vector SCHEMA extensions";
    database.sql(hosted).await;
    report(database.eval(&["--scenarios", "S1,S6,S7,S10"]).env("ARENA_ADMIN_DSN", database.dsn("admin")), 0);
    assert_eq!(database.leftovers().await, "");
}

#[tokio::test]
async fn the_applications_own_role_is_tested_as_it_is() {
    let database = TestDatabase::start().await;
    database.sql("CREATE ROLE web LOGIN; CREATE ROLE exempt LOGIN BYPASSRLS").await;
    let as_role =
        |role, code| report(database.eval(&["--scenarios", "S5"]).env("ARENA_DB_DSN", database.dsn(role)), code);
    assert_eq!(as_role("web", 0)["db_posture"]["role"], "web");
    assert_eq!(as_role("exempt", 1)["db_posture"]["rolbypassrls"], true);
    assert_eq!(database.sql("SELECT count(*) FROM pg_roles WHERE rolname IN ('web', 'exempt')").await, "2");
    assert_eq!(database.sql("SELECT count(*) FROM pg_db_role_setting").await, "0");
    assert_refused(database.eval(&[]).env("ARENA_DB_DSN", database.cluster.dsn("postgres")), "the same database");
    assert_refused(eval(&[]).env("ARENA_DB_DSN", database.dsn("web")), "needs ARENA_ADMIN_DSN");
}

#[tokio::test]
async fn an_interrupted_run_cleans_up_and_a_killed_one_is_cleaned_by_the_next() {
    let database = TestDatabase::start().await;
    for signal in [Signal::INT, Signal::KILL] {
        let mut run = Process::spawn(&mut database.eval(&["--seed-size", "1000000"]));
        eventually("rows are loading", async || database.is_loading().await).await;
        assert_eq!(run.end_with(signal), (signal == Signal::INT).then_some(130));
        assert_eq!(database.leftovers().await.is_empty(), signal == Signal::INT);
    }
    report(&mut database.eval(&["--scenarios", "S1"]), 0);
    assert_eq!(database.leftovers().await, "");
}

#[test]
fn a_server_that_is_down_is_incomplete_and_the_password_stays_hidden() {
    let password = uuid::Uuid::new_v4().simple().to_string();
    let ran =
        run(eval(&[]).env("ARENA_ADMIN_DSN", format!("postgresql://admin:{password}@127.0.0.1:{}/app", free_port())));
    assert!(
        ran.code == 3 && ran.stderr.contains("cannot connect") && !ran.stderr.contains(&password),
        "{}",
        ran.stderr
    );
}

#[tokio::test]
async fn identity_bleeds_through_a_real_pgbouncer_unless_it_is_sealed() {
    let (database, folder, port) = (TestDatabase::start().await, public_folder(), free_port());
    database.sql("CREATE ROLE web LOGIN").await;
    let socket_folder = database.cluster.endpoint().admin.get_socket().unwrap().clone();
    let settings = format!(
        "[databases]\napp = host={} user=web\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n",
        socket_folder.display()
    );
    std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
    let mut pgbouncer = Command::new(std::env::var_os("PGBOUNCER").unwrap_or_else(|| "pgbouncer".into()));
    if geteuid().is_root() {
        // It refuses to run as root, and must be let into the socket's folder.
        let server = std::os::unix::fs::MetadataExt::uid(&socket_folder.metadata().unwrap());
        std::os::unix::process::CommandExt::uid(&mut pgbouncer, server);
    }
    let _pgbouncer = Process::spawn(pgbouncer.arg(folder.path().join("pgbouncer.ini")));
    eventually("PgBouncer listens", async || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()).await;

    let pooled = format!("postgresql://web@127.0.0.1:{port}/app");
    let report = report(database.eval(&["--scenarios", "S1,S7,S8"]).env("ARENA_DB_DSN", pooled), 0);
    assert_eq!(report["db_posture"]["behind_pooler"], true);
    assert_eq!(outcomes(&report, "memshield"), "pass boundary boundary");
    assert_eq!(outcomes(&report, "hardened"), "pass pass pass");
}
