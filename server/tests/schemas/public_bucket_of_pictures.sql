-- Pictures are often meant for all.
-- role: authenticated
-- object: storage.objects in bird-photos
-- check: public_pictures
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
CREATE POLICY own ON storage.objects TO authenticated
  USING (bucket_id = 'bird-photos' AND path_tokens[1] = auth.uid()::text);

-- == leaky
INSERT INTO storage.buckets (id, name, public) VALUES ('bird-photos', 'bird-photos', true);

-- == sound
INSERT INTO storage.buckets (id, name, public) VALUES ('bird-photos', 'bird-photos', false);
