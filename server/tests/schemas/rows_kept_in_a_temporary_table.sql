-- The table outlives the request.
-- role: app
-- object: public.recent
-- check: cached_across_callers
-- fix: advice
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;

-- == leaky
CREATE FUNCTION recent() RETURNS SETOF ledgers LANGUAGE plpgsql AS $$ BEGIN
  CREATE TEMP TABLE IF NOT EXISTS kept AS SELECT * FROM ledgers; RETURN QUERY SELECT * FROM kept; END $$;

-- == sound
CREATE FUNCTION recent() RETURNS SETOF ledgers LANGUAGE plpgsql AS $$ BEGIN
  CREATE TEMP TABLE IF NOT EXISTS kept ON COMMIT DROP AS SELECT * FROM ledgers; RETURN QUERY SELECT * FROM kept; END $$;
