-- Supabase's default grants include TRUNCATE.
-- role: authenticated
-- object: public.sightings
-- check: truncate_behind_api
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());

-- == leaky
-- As granted.

-- == sound
REVOKE TRUNCATE ON sightings FROM anon, authenticated;
