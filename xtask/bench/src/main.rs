//! `cargo xtask bench`: times leak-arena and its peers in one run, on one server and with one model.

mod audit;
mod eval;
mod probe;
mod rig;
mod serve;
mod server;
mod table;
mod team;
mod trace;
mod traffic;

use anyhow::{Result, ensure};

use crate::rig::Rig;
use crate::table::Table;

const GROUPS: [&str; 8] = ["trace", "scan", "probe", "eval", "serve", "audit", "team", "soak"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let names: Vec<String> = std::env::args().skip(1).collect();
    ensure!(names.iter().all(|name| GROUPS.contains(&name.as_str())), "the groups are {}", GROUPS.join(", "));
    let wanted = |group: &str| names.is_empty() && group != "soak" || names.iter().any(|name| name == group);
    let table = Table::start();
    if wanted("trace") {
        trace::run(&table)?;
    }
    if wanted("scan") {
        trace::scan(&table)?;
    }
    if wanted("probe") {
        probe::run(&table)?;
    }
    if !["eval", "serve", "audit", "team", "soak"].into_iter().any(wanted) {
        return Ok(());
    }
    let rig = Rig::new().await?;
    if wanted("eval") {
        eval::run(&rig, &table)?;
    }
    if wanted("serve") {
        serve::run(&rig, &table).await?;
    }
    if wanted("audit") {
        audit::run(&rig, &table).await?;
    }
    if wanted("team") {
        team::run(&rig, &table).await?;
    }
    if wanted("soak") {
        team::soak(&rig, &table).await?;
    }
    Ok(())
}
