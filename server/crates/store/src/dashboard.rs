//! A project at a glance. It reads the newest runs of each kind, so its time does not grow with the history.

use anyhow::Result;
use arena_model::ReportOutcome;
use arena_model::runs::{Run, RunKind, RunSpec};
use arena_model::team::{Dashboard, Surface, TrendPoint};
use sqlx::Row;

use crate::history::{run, select_runs};
use crate::{Depth, Store};

const TREND: i64 = 30;

impl Store {
    pub async fn dashboard(&self, project: &str) -> Result<Dashboard> {
        let project = self.project(project).await?;
        let mut surfaces = Vec::new();
        for runs in self.newest(&project.id, RunKind::ALL).await?.chunk_by(|a, b| a.0.spec.kind() == b.0.spec.kind()) {
            surfaces.push(self.surface(runs).await?);
        }
        Ok(Dashboard { surfaces, members: self.members(&project).await?, keys: self.keys(&project).await?, project })
    }

    /// The newest runs with a report of each kind, the newest first, and how many faults each has.
    pub async fn newest(&self, project: &str, kinds: &[RunKind]) -> Result<Vec<(Run, Option<usize>)>> {
        let select = sqlx::query(concat!(
            "SELECT newest.* FROM unnest($2::text[]) WITH ORDINALITY AS wanted (name, place), LATERAL (",
            select_runs!(
                ", position, cardinality(faults) AS faults",
                "WHERE project_id = $1 AND kind = name AND outcome IS NOT NULL ORDER BY position DESC LIMIT $3"
            ),
            ") AS newest ORDER BY place, position DESC"
        ));
        let select = select.bind(project).bind(kinds.iter().map(|kind| kind.as_str()).collect::<Vec<_>>()).bind(TREND);
        let rows = select.fetch_all(&mut *self.begin().await?).await?;
        rows.iter()
            .map(|row| Ok((run(row)?, row.try_get::<Option<i32>, _>("faults")?.map(|count| count as usize))))
            .collect()
    }

    async fn surface(&self, runs: &[(Run, Option<usize>)]) -> Result<Surface> {
        let latest = runs[0].0.clone();
        // Two traces of live traffic are two requests, and one that is clean has fixed nothing.
        let is_live = |run: &Run| matches!(run.spec, RunSpec::Spans {});
        let mut earlier = runs[1..].iter().map(|(run, _)| run).filter(|run| is_live(run) == is_live(&latest));
        // A trace's label may be new each time, and a benchmark's is any word. The others' name their target.
        let takes_any = matches!(latest.spec.kind(), RunKind::Trace | RunKind::Arena);
        let previous = earlier.clone().find(|run| run.label == latest.label).or(earlier.next().filter(|_| takes_any));
        let (now, before) =
            (self.faults(&latest).await?, if let Some(run) = previous { self.faults(run).await? } else { Vec::new() });
        let missing_from = |own: &[String], other: &[String]| {
            own.iter().filter(|fault| other.binary_search(fault).is_err()).cloned().collect()
        };
        let point = |(run, faults): &(Run, _)| {
            Some(TrendPoint { run_id: run.id.clone(), outcome: run.outcome?, faults: *faults })
        };
        Ok(Surface {
            trend: runs.iter().rev().filter_map(point).collect(),
            previous_run_id: previous.map(|run| run.id.clone()),
            new: missing_from(&now, &before),
            fixed: if is_live(&latest) || latest.outcome == Some(ReportOutcome::Incomplete) {
                Vec::new()
            } else {
                missing_from(&before, &now)
            },
            latest,
        })
    }

    /// In order.
    async fn faults(&self, run: &Run) -> Result<Vec<String>> {
        let select = sqlx::query_scalar("SELECT faults FROM runs WHERE id = $1").bind(&run.id);
        let stored: Option<Option<_>> = select.fetch_optional(&mut *self.begin().await?).await?;
        match stored.flatten() {
            Some(faults) => Ok(faults),
            None => Ok(self
                .get(&run.id, Depth::Whole)
                .await?
                .and_then(|own| own.report)
                .map(|report| report.faults())
                .unwrap_or_default()),
        }
    }
}
