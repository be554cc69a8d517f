-- Accounts and projects. A request's queries run as leakarena_app, which sees only the projects of the account named in
-- leak_arena.account. The tables' owner signs users in, manages members and works off jobs.
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'leakarena_app') THEN
        CREATE ROLE leakarena_app NOLOGIN;
    END IF;
    IF NOT pg_has_role('leakarena_app', CASE WHEN current_setting('server_version_num')::int < 160000 THEN 'MEMBER' ELSE 'SET' END) THEN
        GRANT leakarena_app TO CURRENT_USER;
    END IF;
    EXECUTE format('GRANT USAGE ON SCHEMA %I TO leakarena_app', current_schema());
END $$;

CREATE TABLE projects (
    id         text PRIMARY KEY,
    name       text NOT NULL,
    agent_card text,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE accounts (
    id              text PRIMARY KEY,
    email           text NOT NULL CONSTRAINT one_account_an_email UNIQUE,
    -- Argon2id. Null for the local account, which cannot sign in.
    password_hash   text,
    -- The first account. It invites others.
    is_operator     boolean NOT NULL DEFAULT false,
    -- First or invited, and so allowed to use the operator's targets and models.
    is_trusted      boolean NOT NULL DEFAULT false,
    -- Where its runs go.
    working_project text,
    created_at      timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE members (
    account_id text NOT NULL REFERENCES accounts ON DELETE CASCADE,
    project_id text NOT NULL REFERENCES projects ON DELETE CASCADE ON UPDATE CASCADE,
    is_owner   boolean NOT NULL DEFAULT false,
    joined_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (account_id, project_id)
);
CREATE INDEX ON members (project_id);

-- Of each secret below, only its SHA-256 is kept.
CREATE TABLE sessions (
    hash       bytea PRIMARY KEY,
    account_id text NOT NULL REFERENCES accounts ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON sessions (account_id);

CREATE TABLE invitations (
    hash        bytea PRIMARY KEY,
    is_operator boolean NOT NULL,
    expires_at  timestamptz NOT NULL
);

-- A key acts for the member who made it, in that one project, and goes when they do.
CREATE TABLE api_keys (
    id         text PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    account_id text NOT NULL,
    project_id text NOT NULL,
    name       text NOT NULL,
    -- Its first characters, to know it by.
    start      text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    FOREIGN KEY (account_id, project_id) REFERENCES members ON DELETE CASCADE ON UPDATE CASCADE
);
CREATE INDEX ON api_keys (project_id);

-- The user of a server without accounts.
INSERT INTO projects (id, name) VALUES ('local', 'Local');
INSERT INTO accounts (id, email, is_trusted) VALUES ('local', 'local', true);
INSERT INTO members (account_id, project_id, is_owner) VALUES ('local', 'local', true);

ALTER TABLE runs
    ADD project_id text NOT NULL DEFAULT 'local' REFERENCES projects ON DELETE CASCADE ON UPDATE CASCADE,
    -- The account that started it. Each may have one exclusive run of a kind.
    ADD lane text NOT NULL DEFAULT 'local',
    -- What it found, in words that stay the same from run to run. Null for a run from before this column.
    ADD faults text[];
CREATE INDEX ON runs (project_id, position);
CREATE INDEX ON runs (project_id, kind, position);
CREATE INDEX ON runs (lane) WHERE status IN ('queued', 'running');
DROP INDEX one_exclusive_run;
CREATE UNIQUE INDEX one_exclusive_run ON runs (lane, kind) WHERE exclusive AND status IN ('queued', 'running');

CREATE TABLE shares (
    id         text PRIMARY KEY,
    hash       bytea NOT NULL UNIQUE,
    run_id     text NOT NULL REFERENCES runs ON DELETE CASCADE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);
CREATE INDEX ON shares (run_id);

DO $$ DECLARE name text; BEGIN
    FOREACH name IN ARRAY '{projects,accounts,members,sessions,invitations,api_keys,runs,reports,shares}'::text[] LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY server ON %I TO CURRENT_USER USING (current_user <> ''leakarena_app'')', name);
    END LOOP;
END $$;

-- The default method takes longer than the analysis whose report it stores.
DO $$ BEGIN
    ALTER TABLE reports ALTER body SET COMPRESSION lz4, ALTER digest SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
END $$;

GRANT SELECT ON members, projects TO leakarena_app;
GRANT SELECT, INSERT, DELETE, UPDATE (abort_requested_at, abort_latency_ms, status, summary, finished_at) ON runs TO leakarena_app;
GRANT SELECT, INSERT ON reports TO leakarena_app;
GRANT SELECT, INSERT, DELETE ON shares TO leakarena_app;

-- Every other policy reads this table, so a key that is held to one project here is held to it everywhere.
CREATE POLICY own ON members TO leakarena_app USING (
    account_id = current_setting('leak_arena.account', true)
    AND project_id = coalesce(nullif(current_setting('leak_arena.only', true), ''), project_id));
CREATE POLICY member ON projects TO leakarena_app USING (id IN (SELECT project_id FROM members));
CREATE POLICY member ON runs TO leakarena_app USING (project_id IN (SELECT project_id FROM members));
CREATE POLICY member ON reports TO leakarena_app USING (run_id = (SELECT id FROM runs WHERE id = run_id));
CREATE POLICY member ON shares TO leakarena_app USING (run_id = (SELECT runs.id FROM runs WHERE runs.id = run_id));
