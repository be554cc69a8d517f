-- Any statement can change a setting, and none its own role.
-- role: app
-- object: app
-- check: self_set_identity
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (tenant_id text NOT NULL, remark text);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON ledgers TO app;

-- == leaky
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), ''));

-- == sound
CREATE POLICY own ON ledgers USING (tenant_id = current_user);
