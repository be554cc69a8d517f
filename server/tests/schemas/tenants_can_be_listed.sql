-- Only their names are there to see.
-- role: app
-- object: public.tenants
-- check: directory_visible
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;
CREATE TABLE tenants (id uuid PRIMARY KEY, name text);
ALTER TABLE ledgers ADD FOREIGN KEY (tenant_id) REFERENCES tenants;

-- == leaky
GRANT SELECT ON tenants TO app;

-- == sound
-- Not granted.
