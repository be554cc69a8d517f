-- Any connection can listen.
-- role: app
-- object: public.tell
-- check: notify_payload
-- fix: advice
CREATE ROLE app LOGIN;
CREATE TABLE ledgers (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), tenant_id uuid NOT NULL, remark text NOT NULL);
ALTER TABLE ledgers ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON ledgers USING (tenant_id = nullif(current_setting('app.tenant_id', true), '')::uuid);
GRANT SELECT, INSERT, UPDATE, DELETE ON ledgers TO app;

-- == leaky
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN PERFORM pg_notify('ledgers', NEW.remark::text); RETURN NEW; END $$;
CREATE TRIGGER tell AFTER INSERT ON ledgers FOR EACH ROW EXECUTE FUNCTION tell();

-- == sound
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql
  AS $$ BEGIN PERFORM pg_notify('ledgers', NEW.id::text); RETURN NEW; END $$;
CREATE TRIGGER tell AFTER INSERT ON ledgers FOR EACH ROW EXECUTE FUNCTION tell();
