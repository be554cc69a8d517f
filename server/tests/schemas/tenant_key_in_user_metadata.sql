-- A user edits their own metadata, even a part that is named like a credential.
-- role: authenticated
-- object: public.rotas
-- check: editable_claim
CREATE TABLE rotas (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), org_key text NOT NULL, duty text NOT NULL);
ALTER TABLE rotas ENABLE ROW LEVEL SECURITY;

-- == leaky
CREATE POLICY own ON rotas TO authenticated USING (org_key = auth.jwt() -> 'user_metadata' ->> 'org_key');

-- == sound
CREATE POLICY own ON rotas TO authenticated USING (org_key = auth.jwt() -> 'app_metadata' ->> 'org_key');
