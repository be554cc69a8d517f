-- Nothing keeps '' from being an owner.
-- role: app
-- object: public.ledgers
-- check: empty_owner_possible
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (tenant_id text NOT NULL, remark text);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
GRANT SELECT ON ledgers TO app;
CREATE POLICY own ON ledgers USING (tenant_id = current_setting('app.tenant_id', true));

-- == leaky
-- Unchecked.

-- == sound
ALTER TABLE ledgers ADD CHECK (tenant_id <> '');
