-- Everyone shares the parent, and its delete cascades.
-- role: app
-- object: public.books
-- check: cascade_across_tenants
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;
CREATE TABLE books (id uuid PRIMARY KEY);
ALTER TABLE ledgers ADD book uuid NOT NULL REFERENCES books ON DELETE CASCADE;

-- == leaky
GRANT DELETE ON books TO app;

-- == sound
-- Not granted.
