-- The API does not serve its schema.
-- role: authenticated
-- object: hide.of
-- check: unexposed_schema
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
CREATE SCHEMA hide;
GRANT USAGE ON SCHEMA hide TO authenticated;

-- == leaky
CREATE FUNCTION hide.of(watcher uuid) RETURNS SETOF sightings LANGUAGE sql STABLE SECURITY DEFINER
  AS 'SELECT * FROM public.sightings WHERE user_id = watcher';

-- == sound
CREATE FUNCTION hide.of(watcher uuid) RETURNS SETOF sightings LANGUAGE sql STABLE SECURITY DEFINER
  AS 'SELECT * FROM public.sightings WHERE user_id = auth.uid()';
