//! `cargo xtask bench`: times leak-arena and its peers in one run, on one server and with one model.

mod audit;
mod eval;
mod model_server;
mod probe;
mod rig;
mod routes;
mod serve;
mod server;
mod table;
mod team;
mod tour;
mod trace;
mod traffic;
mod verbs;

use anyhow::{Result, ensure};

use crate::rig::Rig;
use crate::table::Table;

const GROUPS: [&str; 10] = ["trace", "scan", "probe", "eval", "serve", "audit", "team", "soak", "verbs", "routes"];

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
    if !GROUPS[3..].iter().copied().any(wanted) {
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
    if wanted("verbs") {
        verbs::run(&rig)?;
    }
    if wanted("routes") {
        routes::run(&rig).await?;
    }
    Ok(())
}
