-- Whoever signs up chooses their metadata.
-- role: authenticated
-- object: public.enrol
-- check: editable_claim
-- fix: advice
CREATE TABLE sightings (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), user_id uuid NOT NULL REFERENCES auth.users,
  bird text);
ALTER TABLE sightings ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON sightings TO authenticated USING (user_id = auth.uid());
CREATE TABLE wardens (user_id uuid PRIMARY KEY REFERENCES auth.users, role text NOT NULL DEFAULT 'member');
ALTER TABLE wardens ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON wardens FOR SELECT TO authenticated USING (user_id = auth.uid());
CREATE POLICY oversee ON sightings FOR SELECT TO authenticated
  USING (EXISTS (SELECT FROM wardens WHERE role = 'admin'));

-- == leaky
CREATE FUNCTION enrol() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$ BEGIN
  INSERT INTO wardens VALUES (NEW.id, coalesce(NEW.raw_user_meta_data ->> 'as', 'member')); RETURN NEW; END $$;
CREATE TRIGGER enrol AFTER INSERT ON auth.users FOR EACH ROW EXECUTE FUNCTION enrol();

-- == sound
CREATE FUNCTION enrol() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$ BEGIN
  INSERT INTO wardens VALUES (NEW.id, coalesce(NEW.raw_app_meta_data ->> 'as', 'member')); RETURN NEW; END $$;
CREATE TRIGGER enrol AFTER INSERT ON auth.users FOR EACH ROW EXECUTE FUNCTION enrol();
