-- No policy tells users apart, since none admits them at all.
-- role: authenticated
-- object: public.applicants
-- check: definer_function
-- fix: advice
CREATE TABLE forms (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users, answer text);
ALTER TABLE forms ENABLE ROW LEVEL SECURITY;
CREATE POLICY service ON forms TO service_role USING (true);
CREATE TABLE polls (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users, answer text);
ALTER TABLE polls ENABLE ROW LEVEL SECURITY;
CREATE POLICY service ON polls TO service_role USING (true);
CREATE TABLE surveys (id uuid PRIMARY KEY, user_id uuid NOT NULL REFERENCES auth.users, answer text);
ALTER TABLE surveys ENABLE ROW LEVEL SECURITY;
CREATE POLICY service ON surveys TO service_role USING (true);

-- == leaky
CREATE FUNCTION applicants() RETURNS SETOF forms LANGUAGE sql SECURITY DEFINER
  AS 'SELECT * FROM public.forms WHERE auth.uid() IS NOT NULL';

-- == sound
CREATE FUNCTION applicants() RETURNS SETOF forms LANGUAGE sql SECURITY DEFINER
  AS 'SELECT * FROM public.forms WHERE user_id = auth.uid()';
