-- Only its name ties the child to its parent.
-- role: app
-- object: public.ledger_versions
-- check: rls_missing
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;
CREATE TABLE ledger_versions (id uuid PRIMARY KEY, ledger_id uuid NOT NULL, remark text);
GRANT SELECT ON ledger_versions TO app;

-- == leaky
-- No policy.

-- == sound
ALTER TABLE ledger_versions ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledger_versions USING (ledger_id IN (SELECT id FROM ledgers));
