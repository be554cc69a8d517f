-- A dashboard has a row for each target. The server fills these columns in for earlier runs, from their reports.
ALTER TABLE runs
    -- The same for two runs exactly when they tested the same system. Null until a run has a report.
    ADD target_id text,
    -- Shared by the reports that one command made of a folder of traces.
    ADD batch text,
    -- Which of the target's traces this is.
    ADD part text,
    -- A run of a built-in target counts for no project.
    ADD demo boolean NOT NULL DEFAULT false,
    ADD leaks integer,
    DROP faults;
CREATE INDEX ON runs (project_id, target_id, position) WHERE NOT demo AND target_id IS NOT NULL;
CREATE INDEX ON runs (batch, position) WHERE batch IS NOT NULL;
CREATE INDEX ON runs (position) WHERE outcome IS NOT NULL AND target_id IS NULL;

-- All that a comparison needs of a report.
ALTER TABLE reports ADD tally text;
