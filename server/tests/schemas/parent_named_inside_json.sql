-- A helper finds the parent by a key in JSON.
-- role: authenticated
-- object: public.calls
-- check: open_write
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
CREATE FUNCTION is_mine(about jsonb) RETURNS boolean LANGUAGE sql STABLE
  AS $$ SELECT EXISTS (SELECT FROM sightings WHERE id = (about ->> 'of')::uuid) $$;
CREATE TABLE calls (id uuid PRIMARY KEY, about jsonb, song text);
ALTER TABLE calls ENABLE ROW LEVEL SECURITY;
CREATE POLICY hear ON calls FOR SELECT TO authenticated USING (is_mine(about));

-- == leaky
CREATE POLICY wipe ON calls FOR DELETE TO authenticated USING (true);

-- == sound
CREATE POLICY wipe ON calls FOR DELETE TO authenticated USING (is_mine(about));
