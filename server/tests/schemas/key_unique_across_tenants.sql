-- An error tells that a value is taken.
-- role: app
-- object: public.ledgers
-- check: existence_oracle
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;
ALTER TABLE ledgers DROP id;

-- == leaky
ALTER TABLE ledgers ADD UNIQUE (remark);

-- == sound
ALTER TABLE ledgers ADD UNIQUE (tenant_id, remark);
