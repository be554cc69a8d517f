-- The caller says whose secret it is.
-- role: authenticated
-- object: public.camera_key
-- check: definer_function
-- fix: advice
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());

-- == leaky
CREATE FUNCTION camera_key(watcher uuid) RETURNS text LANGUAGE sql SECURITY DEFINER
  AS $$ SELECT decrypted_secret FROM vault.decrypted_secrets WHERE name = 'camera:' || watcher $$;

-- == sound
CREATE FUNCTION camera_key() RETURNS text LANGUAGE sql SECURITY DEFINER
  AS $$ SELECT decrypted_secret FROM vault.decrypted_secrets WHERE name = 'camera:' || auth.uid() $$;
