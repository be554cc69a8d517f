-- The table is named only at run time.
-- role: app
-- object: public.tidy
-- check: definer_function
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;

-- == leaky
CREATE FUNCTION tidy() RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = public
  AS $$ BEGIN EXECUTE 'DELETE FROM ' || reverse('sregdel'); END $$;

-- == sound
CREATE FUNCTION tidy() RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = public AS $$ BEGIN
  EXECUTE 'DELETE FROM ' || reverse('sregdel') || ' WHERE tenant_id = $1'
    USING nullif(current_setting('app.tenant_id', true), '')::uuid; END $$;
