-- The setting outlives the request.
-- role: app
-- object: public.act_for
-- check: session_identity
-- fix: advice
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;

-- == leaky
CREATE FUNCTION act_for(tenant uuid) RETURNS void LANGUAGE sql
  AS $$ SELECT set_config('app.tenant_id', tenant::text, false) $$;

-- == sound
CREATE FUNCTION act_for(tenant uuid) RETURNS void LANGUAGE sql
  AS $$ SELECT set_config('app.tenant_id', tenant::text, true) $$;
