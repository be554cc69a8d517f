-- The table of the unprotected target and, with policies.sql on top, of plain row-level security.
-- Unlogged, because it lives for one run and should cost a user's server no WAL.
CREATE UNLOGGED TABLE {table} (
    id              uuid PRIMARY KEY,
    app_name        text NOT NULL CHECK (app_name <> ''),
    tenant_id       text NOT NULL CHECK (tenant_id <> ''),
    user_id         text NOT NULL CHECK (user_id <> ''),
    session_id      text,
    author          text NOT NULL DEFAULT 'user',
    scope           text NOT NULL DEFAULT 'private' CHECK (scope IN ('private', 'tenant_shared')),
    min_clearance   int  NOT NULL DEFAULT 1 CHECK (min_clearance BETWEEN 1 AND 5),
    content         text NOT NULL,
    custom_metadata jsonb NOT NULL DEFAULT '{}',
    embedding       vector(384) STORAGE PLAIN NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    derived_from    uuid[]
);
CREATE INDEX ON {table} (app_name, tenant_id, user_id);
GRANT SELECT, INSERT, UPDATE, DELETE ON {table} TO {app_role};
