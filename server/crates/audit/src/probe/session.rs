use std::sync::atomic::Ordering;

use anyhow::Result;
use arena_postgres::sql::{Sql, ident, literal};
use arena_postgres::{connect, sql};
use futures_util::TryStreamExt;
use sqlx::{Either, Executor, PgConnection, Row};

use super::{Bench, Caller, Probe, Rows, Step};

/// Far more than is planted. It bounds a function that returns rows without end.
const MOST_ROWS: usize = 200_000;

/// PostgreSQL's error for a probe.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: String,
    pub message: String,
}

impl Refusal {
    /// Whether the schema said no on purpose: a privilege, a policy, a check option or a RAISE.
    pub fn is_deliberate(&self) -> bool {
        ["42501", "44000"].contains(&self.code.as_str()) || self.code.starts_with("P0") || self.code.starts_with("28")
    }
}

/// One caller's own connection, so that nothing that a probe leaves on it reaches another caller.
pub struct Session {
    pub caller: Caller,
    pub connection: PgConnection,
    /// Whether a probe ended in a way that another connection may have caused, such as a deadlock.
    pub was_disturbed: bool,
}

impl Session {
    pub async fn open(bench: &Bench<'_>, caller: &Caller) -> Result<Self> {
        let connection = connect(&bench.copy.options(&caller.login)).await?;
        Ok(Self { caller: caller.clone(), connection, was_disturbed: false })
    }

    /// Runs the steps in one round trip, and gives each one's result.
    pub async fn run(&mut self, bench: &Bench<'_>, steps: &[Step]) -> Result<Result<Vec<Rows>, Refusal>> {
        bench.probes.fetch_add(1, Ordering::Relaxed);
        let privileged = |statement: &Sql| sql!("SELECT leak_arena.run({})", literal(statement.as_str()));
        let statement = |step: &Step| match step {
            Step::Bind(identity) => match bench.world.cast.binding(bench.model, identity) {
                // Signing needs the key.
                Some(binding) if bench.model.seal.is_some() => privileged(&binding),
                binding => binding.unwrap_or(sql!("SELECT")),
            },
            Step::Try(statement) => statement.clone(),
            Step::Arrange(statement) => privileged(statement),
            Step::Observe(table) => sql!("SELECT leak_arena.read({})", literal(bench.observation(*table).as_str())),
        };
        let opening = [
            sql!("BEGIN"),
            sql!("SET LOCAL ROLE {}", ident(&self.caller.role)),
            statement(&Step::Bind(self.caller.identity.clone())),
        ];
        let skipped = opening.len();
        let script = Sql::join(opening.into_iter().chain(steps.iter().map(statement)).chain([sql!("ROLLBACK")]), ";\n");

        let (mut results, mut is_cut) = (vec![Rows::new()], false);
        let read = (&mut self.connection).fetch_many(script).try_for_each(|item| {
            match (item, results.last_mut()) {
                (Either::Right(row), Some(rows)) if rows.len() < MOST_ROWS => {
                    rows.push(
                        (0..row.len())
                            .map(|at| row.try_get_unchecked::<Option<String>, _>(at).ok().flatten().unwrap_or_default())
                            .collect(),
                    );
                }
                (Either::Right(_), _) => is_cut = true,
                (Either::Left(_), _) => results.push(Rows::new()),
            }
            std::future::ready(Ok(()))
        });
        let Err(error) = read.await else {
            if is_cut {
                return Ok(Err(Refusal { code: "54000".into(), message: format!("it gave over {MOST_ROWS} rows") }));
            }
            return Ok(Ok(results.into_iter().skip(skipped).take(steps.len()).collect()));
        };
        let refusal = match error.as_database_error() {
            Some(error) => Refusal { code: error.code().unwrap_or_default().into(), message: error.message().into() },
            None => Refusal { code: String::new(), message: error.to_string() },
        };
        if self.connection.execute("ROLLBACK").await.is_err() {
            *self = Self::open(bench, &self.caller).await?;
        }
        self.was_disturbed |=
            !refusal.is_deliberate() && !refusal.code.starts_with("23") && !refusal.code.starts_with("22");
        Ok(Err(refusal))
    }

    /// The rows that a probe wronged. One that PostgreSQL refused wronged none.
    pub async fn wronged(&mut self, bench: &Bench<'_>, probe: &Probe<'_>) -> Result<Vec<usize>> {
        Ok(self.run(bench, &probe.steps).await?.map(|results| (probe.judge)(&results)).unwrap_or_default())
    }
}
