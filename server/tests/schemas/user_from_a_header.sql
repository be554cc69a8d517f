-- The client writes its own headers.
-- role: authenticated
-- object: public.sightings
-- check: editable_claim
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());

-- == leaky
CREATE POLICY by_header ON sightings FOR SELECT TO authenticated
  USING (user_id::text = current_setting('request.headers', true)::json ->> 'x-watcher');

-- == sound
CREATE FUNCTION browser() RETURNS text LANGUAGE sql STABLE
  AS $$ SELECT current_setting('request.headers', true)::json ->> 'x-watcher' $$;
