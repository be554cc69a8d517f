-- A count of all rows may be meant.
-- role: authenticated
-- object: public.tally
-- check: total_visible
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());

-- == leaky
CREATE FUNCTION tally() RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER
  AS $$ SELECT count(*) FROM public.sightings $$;

-- == sound
CREATE FUNCTION tally() RETURNS bigint LANGUAGE sql STABLE SECURITY DEFINER
  AS $$ SELECT count(*) FROM public.sightings WHERE user_id = auth.uid() $$;
