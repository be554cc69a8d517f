-- A row can be planted only by asking the function for the value.
-- role: app
-- object: public.parcels
-- check: rls_disabled
CREATE ROLE app LOGIN;
CREATE FUNCTION by_sea() RETURNS text IMMUTABLE RETURN 'sea';
CREATE TABLE parcels (id uuid PRIMARY KEY,
  tenant_id uuid NOT NULL, way text NOT NULL CHECK (way = by_sea()));
CREATE POLICY own ON parcels USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT ON parcels TO app;

-- == leaky
-- Not enabled.

-- == sound
ALTER TABLE parcels ENABLE ROW LEVEL SECURITY;
