-- A policy that asks nobody who they are may be meant.
-- role: authenticated
-- object: public.sightings
-- check: open_by_policy
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());

-- == leaky
CREATE POLICY everyone ON sightings FOR SELECT USING (true);

-- == sound
-- Only its own.
