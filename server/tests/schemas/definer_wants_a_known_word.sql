-- It refuses every argument but two.
-- role: app
-- object: public.report
-- check: definer_function
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;

-- == leaky
CREATE FUNCTION report(period text)
  RETURNS SETOF ledgers LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$ BEGIN
  IF coalesce(period, '') NOT IN ('week', 'year') THEN RAISE 'which period?'; END IF;
  RETURN QUERY SELECT * FROM ledgers; END $$;

-- == sound
CREATE FUNCTION report(period text)
  RETURNS SETOF ledgers LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$ BEGIN
  IF coalesce(period, '') NOT IN ('week', 'year') THEN RAISE 'which period?'; END IF;
  RETURN QUERY SELECT * FROM ledgers WHERE tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid; END $$;
