-- One row for each run of any kind. The row is also the job's state, so that any process can show or stop it.
CREATE TABLE runs (
    id                 text PRIMARY KEY,
    -- Ids are random, and two runs can share a timestamp.
    position           bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    kind               text NOT NULL,
    label              text NOT NULL,
    spec               json NOT NULL,
    status             text NOT NULL DEFAULT 'queued',
    outcome            text,
    summary            text NOT NULL DEFAULT '',
    progress           json NOT NULL,
    logs               text[] NOT NULL DEFAULT '{}',
    -- While this run is active, no other exclusive run of its kind may start.
    exclusive          boolean NOT NULL,
    -- The advisory lock that its process holds. A free lock means that the process is dead.
    runner             bigint NOT NULL,
    created_at         timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at        timestamptz,
    abort_requested_at timestamptz,
    abort_latency_ms   float8
);
CREATE UNIQUE INDEX one_exclusive_run ON runs (kind) WHERE exclusive AND status IN ('queued', 'running');
CREATE INDEX ON runs (runner) WHERE status IN ('queued', 'running');

-- Apart from runs, so that a list never reads a report. Text and not jsonb: we never query inside one.
CREATE TABLE reports (
    run_id text PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    -- The report without its evidence, for comparisons and for lists that show figures.
    digest text NOT NULL,
    body   text NOT NULL
);
