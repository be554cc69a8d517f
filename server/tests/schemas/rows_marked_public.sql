-- A row says that it is for everyone.
-- role: authenticated
-- object: public.sightings
-- check: public_rows
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
ALTER TABLE sightings ADD is_public boolean NOT NULL DEFAULT false;

-- == leaky
CREATE POLICY shown ON sightings FOR SELECT USING (is_public);

-- == sound
-- Only its own.
