use std::process::Command;

use anyhow::{Context, Result};

use crate::rig::{Rig, Runs};
use crate::table::Table;

const PEER_COMMANDS: [&[&str]; 4] =
    [&["lint"], &["verify", "--mode", "anon"], &["verify", "--mode", "cross-tenant"], &["verify", "--mode", "write"]];

/// Sound tables in chains of five, so that every probe runs and none ends early.
fn schema(tables: usize, role: &str) -> String {
    let table = |at: usize| {
        let parent = match at % 5 {
            0 => String::new(),
            _ => format!("parent_id bigint, FOREIGN KEY (tenant_id, parent_id) REFERENCES items_{},", at - 1),
        };
        format!(
            "CREATE TABLE items_{at} (tenant_id uuid, id bigint GENERATED ALWAYS AS IDENTITY, {parent}
               status text NOT NULL CHECK (status IN ('open', 'closed')), body text NOT NULL, details jsonb,
               created_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (tenant_id, id));
             ALTER TABLE items_{at} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
             CREATE POLICY own ON items_{at} TO {role}
               USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
             GRANT SELECT, INSERT, UPDATE, DELETE ON items_{at} TO {role};\n"
        )
    };
    format!("CREATE ROLE {role} LOGIN;\n") + &(0..tables).map(table).collect::<String>()
}

pub async fn run(rig: &Rig, table: &Table) -> Result<()> {
    let pgrls = std::env::var_os("PEER_PGRLS").context("run this through `cargo xtask bench`")?;
    for (tables, count) in [(5, 7), (300, 3)] {
        let (name, file) = (format!("audit_{tables}"), rig.home().join("schema.sql"));
        std::fs::write(&file, schema(tables, &name))?;
        let dsn = rig.database(&name, &schema(tables, &name)).await?;
        let mut peer = 0.0;
        for arguments in PEER_COMMANDS {
            let command = || {
                let mut command = Command::new(&pgrls);
                command.args(arguments).args(["--database-url", &dsn]);
                Ok(command)
            };
            peer += Runs::ending_in(&[0, 1], count, command)?.milliseconds();
        }
        let from_server = Runs::of(count, || rig.embedded(&["audit", "--role", &name, "--dsn", &dsn]))?;
        table.cost(&format!("`audit --dsn`, {tables} tables"), "ms", from_server.milliseconds(), Some(peer));
        let from_file =
            Runs::of(count, || rig.embedded(&["audit", "--role", &name, "--sql", &file.to_string_lossy()]))?;
        table.cost(&format!("`audit --sql`, {tables} tables"), "ms", from_file.milliseconds(), Some(peer));
        table.cost(&format!("`audit --sql`, {tables} tables, peak memory"), "MiB", from_file.peak_mib(), None);
    }
    Ok(())
}
