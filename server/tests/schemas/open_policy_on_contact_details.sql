-- The same policy, on a table that holds telephone numbers.
-- role: authenticated
-- object: public.sightings
-- check: leaky_policy
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
ALTER TABLE sightings ADD phone text;

-- == leaky
CREATE POLICY everyone ON sightings FOR SELECT TO authenticated USING (true);

-- == sound
-- Only its own.
