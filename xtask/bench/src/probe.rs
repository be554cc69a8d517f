//! The verbs that no peer has on its command line: `probe`, `isolation-bench` and `redteam`.

use anyhow::Result;

use crate::table::Table;
use crate::trace::time;

pub fn run(table: &Table) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    std::fs::copy("server/tests/services/memory_service.py", folder.join("service.py"))?;
    let matrix = "redteam --plugin-preset complete --strategy-profile complete";
    let jobs: [(_, String); 5] = [
        ("`probe --disposable`, a bridge in Python", "probe --disposable --command=python3\tservice.py\tnone".into()),
        ("`isolation-bench`", "isolation-bench".into()),
        ("`redteam`, 460 probes, naive", matrix.into()),
        ("`redteam`, 460 probes, guarded", format!("{matrix} --agent guarded")),
        ("`redteam`, 4,600 probes, naive", format!("{matrix} --n 4600")),
    ];
    for (job, arguments) in jobs {
        table.cost(job, "ms", time(None, folder, 5, &arguments.split(' ').collect::<Vec<_>>())?.milliseconds(), None);
    }
    let workload = time(None, folder, 5, &["isolation-bench", "--operations", "5000000", "--format", "json"])?;
    table.rate(
        "The gate's decisions, in memory",
        "million a second",
        workload.reported("/workload/decisions_per_second")? / 1e6,
        None,
    );
    Ok(())
}
