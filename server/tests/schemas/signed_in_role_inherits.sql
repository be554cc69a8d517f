-- Supabase's roles inherit what is granted to them.
-- role: authenticated
-- object: public.sightings
-- check: leaky_policy
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
CREATE ROLE rangers;
CREATE POLICY patrol ON sightings TO rangers USING (true) WITH CHECK (false);
REVOKE DELETE, UPDATE ON sightings FROM authenticated;

-- == leaky
GRANT rangers TO authenticated;

-- == sound
GRANT rangers TO service_role;
