CREATE ROLE app LOGIN;
CREATE TABLE notes (id int PRIMARY KEY, tenant_id uuid NOT NULL, body text);
CREATE TABLE files (id int PRIMARY KEY, tenant_id uuid NOT NULL, name text);
GRANT SELECT ON notes, files TO app;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON notes USING (tenant_id = current_setting('app.tenant_id')::uuid);
