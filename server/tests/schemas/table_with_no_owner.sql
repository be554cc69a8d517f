-- A seed row does not make a table public.
-- role: app
-- object: public.tides
-- check: open_table
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;
CREATE TABLE tides (id int PRIMARY KEY, harbour text);
INSERT INTO tides VALUES (1, 'North');

-- == leaky
GRANT SELECT ON tides TO app;

-- == sound
-- Not granted.
