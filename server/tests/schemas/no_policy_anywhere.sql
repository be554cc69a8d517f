-- The role was made elsewhere, and owns the tables.
-- role: app
-- object: public.ledgers
-- check: no_policies
CREATE TABLE ledgers (id uuid PRIMARY KEY, tenant_id uuid NOT NULL, remark text);

-- == leaky
-- No policy.

-- == sound
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
