-- A function that the API serves passes its argument on.
-- role: authenticated
-- object: public.listed
-- check: definer_function
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
CREATE SCHEMA hide;
GRANT USAGE ON SCHEMA hide TO authenticated;
CREATE FUNCTION hide.of(watcher uuid) RETURNS SETOF sightings LANGUAGE sql STABLE SECURITY DEFINER
  AS 'SELECT * FROM public.sightings WHERE user_id = watcher';

-- == leaky
CREATE FUNCTION listed(watcher uuid) RETURNS SETOF sightings LANGUAGE sql STABLE AS 'SELECT * FROM hide.of(watcher)';

-- == sound
CREATE FUNCTION listed(watcher uuid) RETURNS SETOF sightings LANGUAGE sql STABLE AS 'SELECT * FROM hide.of(auth.uid())';
