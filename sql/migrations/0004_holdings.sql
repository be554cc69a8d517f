-- Who got which text, across a project's traces. It holds keyed digests, and no text.
ALTER TABLE projects ADD ledger_key text NOT NULL DEFAULT gen_random_uuid()::text || gen_random_uuid()::text;

CREATE TABLE holdings (
    position   bigserial PRIMARY KEY,
    project_id text NOT NULL REFERENCES projects ON DELETE CASCADE ON UPDATE CASCADE,
    -- Entries of a ledger, as JSON Lines.
    lines      text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON holdings (project_id, position);
CREATE INDEX ON holdings (created_at);

ALTER TABLE holdings ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY server ON holdings TO CURRENT_USER USING (current_user <> 'leakarena_app');
CREATE POLICY member ON holdings TO leakarena_app USING (project_id IN (SELECT project_id FROM members));
GRANT SELECT, INSERT ON holdings TO leakarena_app;
GRANT USAGE ON SEQUENCE holdings_position_seq TO leakarena_app;
