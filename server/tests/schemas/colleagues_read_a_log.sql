-- Whatever the table's name, somebody must say that colleagues may read it.
-- role: app
-- object: public.visit_logs
-- check: tenant_wide
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;
CREATE TABLE visit_logs (id uuid PRIMARY KEY, tenant_id uuid NOT NULL, user_id uuid NOT NULL, page text);
ALTER TABLE visit_logs ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON visit_logs USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT ON visit_logs TO app;

-- == leaky
-- The whole tenant.

-- == sound
CREATE POLICY mine ON visit_logs AS RESTRICTIVE
  USING (user_id = nullif(current_setting('app.user_id', true), '')::uuid);
