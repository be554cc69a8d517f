-- Multi-tenant agent memory that holds when the application's SQL does not.
-- Needs PostgreSQL 16 or later with pgvector. Run it once, as an administrator:
--
--     psql -v ON_ERROR_STOP=1 --single-transaction -f hardened.sql
--
-- Then give agent_app a password, and hand the application its signing key:
--
--     SELECT encode(key, 'hex') FROM agent_memory.identity_keys;
--
-- docs/hardened.md shows the application's side, and what this file does not stop.

-- == Roles ===================================================================

CREATE EXTENSION IF NOT EXISTS vector;

CREATE ROLE agent_memory_owner NOLOGIN;
CREATE ROLE agent_app LOGIN;
GRANT agent_memory_owner TO CURRENT_USER;
CREATE SCHEMA agent_memory AUTHORIZATION agent_memory_owner;

-- A temporary table outlives its transaction, so on a pooled connection it can
-- shadow a real table and collect the next user's rows. Grant TEMPORARY back
-- to any other role that needs it.
DO $$ BEGIN
    EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC', current_database());
END $$;

SET ROLE agent_memory_owner;

-- == Sealed identity =========================================================
-- A plain setting is whatever the last statement said it is. Here the setting
-- app.identity holds `signature.claims`, and counts only if the signature is
-- HMAC-SHA256(key, challenge || '.' || claims).

CREATE FUNCTION agent_memory.hmac_pad(key bytea, fill int) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT decode(string_agg(lpad(to_hex(
                CASE WHEN i < length(key) THEN get_byte(key, i) ELSE 0 END # fill), 2, '0'), '' ORDER BY i), 'hex')
            FROM generate_series(0, 63) AS i);

-- Every row is a valid key: to rotate, insert one, deploy it, delete the other.
-- The pads are those of RFC 2104, which spares us pgcrypto.
CREATE TABLE agent_memory.identity_keys (
    key       bytea PRIMARY KEY CHECK (length(key) BETWEEN 32 AND 64),
    inner_pad bytea GENERATED ALWAYS AS (agent_memory.hmac_pad(key, 54)) STORED,
    outer_pad bytea GENERATED ALWAYS AS (agent_memory.hmac_pad(key, 92)) STORED
);
INSERT INTO agent_memory.identity_keys (key)
VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

-- Names this transaction and no other. An expiry time alone would let a token
-- be replayed by whoever gets the connection next.
CREATE FUNCTION agent_memory.challenge() RETURNS text
    LANGUAGE sql STABLE
    RETURN pg_backend_pid()::text || ':' || extract(epoch FROM transaction_timestamp())::text;

CREATE FUNCTION agent_memory.claims() RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    -- NULL on a fresh connection and '' on a used one; neither has a signature.
    token   text  := current_setting('app.identity', true);
    claims  text  := substr(token, 66);
    message bytea := convert_to(agent_memory.challenge() || '.' || claims, 'UTF8');
BEGIN
    -- Both sides are hashed again, so that timing says nothing about a guess.
    IF NOT EXISTS (
        SELECT FROM agent_memory.identity_keys
        WHERE sha256(convert_to(encode(sha256(outer_pad || sha256(inner_pad || message)), 'hex'), 'UTF8'))
            = sha256(convert_to(left(token, 64), 'UTF8'))
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = 'no valid sealed identity in this transaction';
    END IF;
    RETURN claims::jsonb;
END $$;

-- == Memories ================================================================

CREATE FUNCTION agent_memory.identity(OUT app text, OUT tenant text, OUT member text, OUT clearance int)
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    claims jsonb := agent_memory.claims();
BEGIN
    app       := claims ->> 'app';
    tenant    := claims ->> 'tenant';
    member    := claims ->> 'user';
    clearance := claims ->> 'clearance';
END $$;

-- A row lists its readers as labels, and a caller holds labels. One overlap
-- test is then the whole read policy: it checks the seal once, and an index
-- answers it.

CREATE FUNCTION agent_memory.user_label(app text, tenant text, member text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN quote_literal(app) || '/' || quote_literal(tenant) || '/user/' || quote_literal(member);

CREATE FUNCTION agent_memory.tier_label(app text, tenant text, clearance int) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN quote_literal(app) || '/' || quote_literal(tenant) || '/tier/' || clearance::text;

CREATE FUNCTION agent_memory.my_labels() RETURNS text[]
    LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    me     record := agent_memory.identity();
    labels text[] := ARRAY[agent_memory.user_label(me.app, me.tenant, me.member)];
BEGIN
    FOR tier IN 1 .. me.clearance LOOP
        labels := labels || agent_memory.tier_label(me.app, me.tenant, tier);
    END LOOP;
    RETURN labels;
END $$;

CREATE TABLE agent_memory.memories (
    id              uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    app_name        text NOT NULL CHECK (app_name <> ''),
    tenant_id       text NOT NULL CHECK (tenant_id <> ''),
    user_id         text NOT NULL CHECK (user_id <> ''),
    session_id      text,
    author          text NOT NULL DEFAULT 'user',
    scope           text NOT NULL DEFAULT 'private' CHECK (scope IN ('private', 'tenant_shared')),
    min_clearance   int  NOT NULL DEFAULT 1 CHECK (min_clearance BETWEEN 1 AND 5),
    content         text NOT NULL,
    custom_metadata jsonb NOT NULL DEFAULT '{}',
    embedding       vector(384) STORAGE PLAIN NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    derived_from    uuid[],  -- the memories that this one copies or summarises
    approved_by     text,
    readers         text[] NOT NULL GENERATED ALWAYS AS (
        CASE WHEN scope = 'tenant_shared' AND approved_by IS NOT NULL
             THEN ARRAY[agent_memory.user_label(app_name, tenant_id, user_id),
                        agent_memory.tier_label(app_name, tenant_id, min_clearance)]
             ELSE ARRAY[agent_memory.user_label(app_name, tenant_id, user_id)]
        END) STORED
);
CREATE INDEX ON agent_memory.memories USING gin (readers) WITH (fastupdate = off);
CREATE INDEX ON agent_memory.memories USING gin (derived_from) WHERE derived_from IS NOT NULL;
CREATE INDEX ON agent_memory.memories (app_name, tenant_id) WHERE scope = 'tenant_shared' AND approved_by IS NULL;

ALTER TABLE agent_memory.memories ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

CREATE POLICY read_own_and_approved ON agent_memory.memories FOR SELECT TO agent_app
    USING (readers && (SELECT agent_memory.my_labels()));

CREATE POLICY insert_any ON agent_memory.memories FOR INSERT TO agent_app
    WITH CHECK (true);  -- narrowed by write_as_oneself, below

CREATE POLICY update_own ON agent_memory.memories FOR UPDATE TO agent_app
    USING ((app_name, tenant_id, user_id) = (SELECT app, tenant, member FROM agent_memory.identity()));

CREATE POLICY delete_own ON agent_memory.memories FOR DELETE TO agent_app
    USING ((app_name, tenant_id, user_id) = (SELECT app, tenant, member FROM agent_memory.identity()));

-- Holds for every new or changed row. A shared row carries exactly its writer's
-- clearance: higher would be a write-up, lower a write-down. Nobody writes an
-- approval, so an edit has to clear it and goes back to review.
CREATE POLICY write_as_oneself ON agent_memory.memories AS RESTRICTIVE TO agent_app
    USING (true)
    WITH CHECK (approved_by IS NULL AND EXISTS (
        SELECT FROM agent_memory.identity() AS me
        WHERE (app_name, tenant_id, user_id) = (me.app, me.tenant, me.member)
          AND (scope = 'private' OR min_clearance = me.clearance)));

-- For the SECURITY DEFINER functions below, each of which states its own filter.
CREATE POLICY owner_functions ON agent_memory.memories TO agent_memory_owner
    USING (true);

-- == Search ==================================================================
-- An approximate index finds the table's nearest rows, and the policy then
-- drops those of other people, often all of them. This ranks the caller's own
-- rows instead; OFFSET 0 keeps the planner from using such an index.

CREATE FUNCTION agent_memory.search(query vector, top_k int)
    RETURNS TABLE (id uuid, content text, similarity float8)
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT id, content, 1 - distance
    FROM (SELECT id, content, embedding <=> query AS distance FROM agent_memory.memories OFFSET 0) AS readable
    ORDER BY distance
    LIMIT top_k;
END;

-- == Approval ================================================================
-- A shared memory reaches nobody but its writer until someone else approves it.

CREATE FUNCTION agent_memory.awaiting_approval()
    RETURNS TABLE (id uuid, user_id text, min_clearance int, content text)
    LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT m.id, m.user_id, m.min_clearance, m.content
    FROM agent_memory.memories AS m, agent_memory.identity() AS me
    WHERE m.scope = 'tenant_shared' AND m.approved_by IS NULL
      AND (m.app_name, m.tenant_id) = (me.app, me.tenant)
      AND m.min_clearance <= me.clearance
      AND m.user_id <> me.member;
END;

-- Takes the text that the reviewer read, so that the writer cannot swap it meanwhile.
CREATE FUNCTION agent_memory.approve(memory_id uuid, reviewed_content text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    UPDATE agent_memory.memories AS m SET approved_by = (agent_memory.identity()).member
    FROM agent_memory.awaiting_approval() AS waiting
    WHERE waiting.id = memory_id AND m.id = memory_id AND m.content = reviewed_content;
    IF NOT FOUND THEN
        RAISE insufficient_privilege USING MESSAGE = 'no such memory awaits your approval',
            HINT = 'The reviewer must be someone else in the tenant, with enough clearance.';
    END IF;
END $$;

-- == Erasure =================================================================
-- Deleting a memory deletes what was derived from it, whoever owns the copy.

CREATE FUNCTION agent_memory.erase_derived() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS $$
BEGIN
    DELETE FROM agent_memory.memories
    WHERE derived_from @> ARRAY[OLD.id] AND (app_name, tenant_id) = (OLD.app_name, OLD.tenant_id);
    RETURN NULL;
END $$;

CREATE TRIGGER erase_derived AFTER DELETE ON agent_memory.memories
    FOR EACH ROW EXECUTE FUNCTION agent_memory.erase_derived();

-- == Grants ==================================================================
-- No TRUNCATE, which ignores policies, and nothing on identity_keys. Ids and
-- lineage cannot be updated, since erasure follows them.

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA agent_memory FROM PUBLIC;
GRANT USAGE ON SCHEMA agent_memory TO agent_app;
GRANT SELECT, INSERT, DELETE,
      UPDATE (scope, min_clearance, content, custom_metadata, embedding, approved_by)
    ON agent_memory.memories TO agent_app;
GRANT EXECUTE ON FUNCTION
    agent_memory.challenge, agent_memory.claims, agent_memory.identity, agent_memory.my_labels,
    agent_memory.user_label, agent_memory.tier_label,
    agent_memory.search, agent_memory.awaiting_approval, agent_memory.approve
    TO agent_app;

RESET ROLE;
