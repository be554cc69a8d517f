-- Stand-ins for extensions that reach the network, run jobs or hold keys. They have the same names and do none of it.
-- Each is made in the schema that the audited SQL asks for, unless it has one of its own.

-- extension: pg_cron
CREATE SCHEMA IF NOT EXISTS cron;
CREATE TABLE cron.job (
    jobid bigserial PRIMARY KEY, schedule text, command text, nodename text, nodeport int, database text, username text,
    active boolean DEFAULT true, jobname text
);
CREATE TABLE cron.job_run_details (
    jobid bigint, runid bigserial, job_pid int, database text, username text, command text, status text,
    return_message text, start_time timestamptz, end_time timestamptz
);
CREATE FUNCTION cron.schedule(job_name text, schedule text, command text) RETURNS bigint LANGUAGE sql
    AS 'INSERT INTO cron.job (jobname, schedule, command) VALUES ($1, $2, $3) RETURNING jobid';
CREATE FUNCTION cron.schedule(schedule text, command text) RETURNS bigint RETURN cron.schedule(NULL, $1, $2);
CREATE FUNCTION cron.schedule_in_database(
    job_name text, schedule text, command text, database text, username text = NULL, active boolean = true
) RETURNS bigint RETURN cron.schedule($1, $2, $3);
CREATE FUNCTION cron.unschedule(job_name text) RETURNS boolean LANGUAGE sql
    AS 'DELETE FROM cron.job WHERE jobname = $1; SELECT true';
CREATE FUNCTION cron.unschedule(job_id bigint) RETURNS boolean LANGUAGE sql
    AS 'DELETE FROM cron.job WHERE jobid = $1; SELECT true';
CREATE FUNCTION cron.alter_job(
    job_id bigint, schedule text = NULL, command text = NULL, database text = NULL, username text = NULL,
    active boolean = NULL
) RETURNS void LANGUAGE sql AS '';

-- extension: pg_net
CREATE SCHEMA IF NOT EXISTS net;
GRANT USAGE ON SCHEMA net TO PUBLIC;
CREATE TABLE net.http_request_queue (
    id bigserial, method text, url text, headers jsonb, body bytea, timeout_milliseconds int
);
CREATE TABLE net._http_response (
    id bigint, status_code int, content_type text, headers jsonb, content text, timed_out boolean, error_msg text,
    created timestamptz DEFAULT now()
);
CREATE FUNCTION net.http_get(url text, params jsonb = NULL, headers jsonb = NULL, timeout_milliseconds int = NULL)
    RETURNS bigint RETURN 1;
CREATE FUNCTION net.http_delete(url text, params jsonb = NULL, headers jsonb = NULL, timeout_milliseconds int = NULL)
    RETURNS bigint RETURN 1;
CREATE FUNCTION net.http_post(
    url text, body jsonb = NULL, params jsonb = NULL, headers jsonb = NULL, timeout_milliseconds int = NULL
) RETURNS bigint RETURN 1;

-- extension: http
CREATE DOMAIN http_method AS text;
CREATE TYPE http_header AS (field varchar, value varchar);
CREATE TYPE http_request AS (method http_method, uri varchar, headers http_header[], content_type varchar,
  content varchar);
CREATE TYPE http_response AS (status int, content_type varchar, headers http_header[], content varchar);
CREATE FUNCTION http_header(field varchar, value varchar) RETURNS http_header RETURN ROW($1, $2)::http_header;
CREATE FUNCTION http(request http_request) RETURNS http_response
    RETURN ROW(200, 'application/json', NULL, '{}')::http_response;
CREATE FUNCTION http_get(uri varchar, data jsonb = NULL) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_head(uri varchar) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_delete(uri varchar) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_post(uri varchar, data jsonb) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_post(uri varchar, content varchar, content_type varchar) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_put(uri varchar, content varchar, content_type varchar) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_patch(uri varchar, content varchar, content_type varchar) RETURNS http_response RETURN http(NULL);
CREATE FUNCTION http_set_curlopt(curlopt varchar, value varchar) RETURNS boolean RETURN true;
CREATE FUNCTION urlencode(string varchar) RETURNS text RETURN $1;

-- extension: pgmq
CREATE SCHEMA IF NOT EXISTS pgmq;
CREATE TABLE pgmq.meta (
    queue_name varchar UNIQUE, is_partitioned boolean DEFAULT false, is_unlogged boolean DEFAULT false,
    created_at timestamptz DEFAULT now()
);
CREATE TYPE pgmq.message_record AS (msg_id bigint, read_ct int, enqueued_at timestamptz, vt timestamptz, message jsonb);
CREATE FUNCTION pgmq.create(queue_name text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN
    INSERT INTO pgmq.meta VALUES ($1) ON CONFLICT DO NOTHING;
    EXECUTE format('CREATE TABLE IF NOT EXISTS pgmq.%I (LIKE pgmq.message_record)', 'q_' || lower($1));
    EXECUTE format('CREATE TABLE IF NOT EXISTS pgmq.%I (LIKE pgmq.message_record, archived_at timestamptz)',
                   'a_' || lower($1));
END $$;
CREATE FUNCTION pgmq.create_unlogged(queue_name text) RETURNS void LANGUAGE sql AS 'SELECT pgmq.create($1)';
CREATE FUNCTION pgmq.list_queues() RETURNS SETOF pgmq.meta LANGUAGE sql AS 'TABLE pgmq.meta';
CREATE FUNCTION pgmq.drop_queue(queue_name text) RETURNS boolean RETURN true;
CREATE FUNCTION pgmq.purge_queue(queue_name text) RETURNS bigint RETURN 0;
CREATE FUNCTION pgmq.send(queue_name text, msg jsonb, delay int = 0) RETURNS SETOF bigint LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION pgmq.send_batch(queue_name text, msgs jsonb[], delay int = 0) RETURNS SETOF bigint
    LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION pgmq.pop(queue_name text) RETURNS SETOF pgmq.message_record
    LANGUAGE sql AS 'SELECT NULL::pgmq.message_record LIMIT 0';
CREATE FUNCTION pgmq.read(queue_name text, vt int, qty int, conditional jsonb = NULL) RETURNS SETOF pgmq.message_record
    LANGUAGE sql AS 'SELECT pgmq.pop($1)';
CREATE FUNCTION pgmq.delete(queue_name text, msg_id bigint) RETURNS boolean RETURN true;
CREATE FUNCTION pgmq.delete(queue_name text, msg_ids bigint[]) RETURNS SETOF bigint LANGUAGE sql AS 'SELECT unnest($2)';
CREATE FUNCTION pgmq.archive(queue_name text, msg_id bigint) RETURNS boolean RETURN true;
CREATE FUNCTION pgmq.archive(queue_name text, msg_ids bigint[]) RETURNS SETOF bigint LANGUAGE sql
  AS 'SELECT unnest($2)';

-- extension: supabase_vault
CREATE SCHEMA IF NOT EXISTS vault;
CREATE TABLE vault.secrets (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), name text UNIQUE, description text DEFAULT '', secret text,
    key_id uuid, nonce bytea, created_at timestamptz DEFAULT now(), updated_at timestamptz DEFAULT now()
);
CREATE VIEW vault.decrypted_secrets AS SELECT *, secret AS decrypted_secret FROM vault.secrets;
CREATE FUNCTION vault.create_secret(new_secret text, new_name text = NULL, new_description text = '',
  new_key_id uuid = NULL)
    RETURNS uuid LANGUAGE sql
    AS 'INSERT INTO vault.secrets (secret, name, description) VALUES ($1, $2, $3) RETURNING id';
CREATE FUNCTION vault.update_secret(
    secret_id uuid, new_secret text = NULL, new_name text = NULL, new_description text = NULL, new_key_id uuid = NULL
) RETURNS void LANGUAGE sql
    AS 'UPDATE vault.secrets SET secret = coalesce($2, secret), name = coalesce($3, name) WHERE id = $1';

-- extension: supabase_functions
CREATE SCHEMA IF NOT EXISTS supabase_functions;
CREATE TABLE supabase_functions.hooks (
    id bigserial PRIMARY KEY, hook_table_id int, hook_name text, request_id bigint, created_at timestamptz DEFAULT now()
);
CREATE FUNCTION supabase_functions.http_request() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';

-- extension: supabase_realtime
CREATE SCHEMA IF NOT EXISTS realtime;
GRANT USAGE ON SCHEMA realtime TO PUBLIC;
CREATE FUNCTION realtime.send(payload jsonb, event text, topic text, private boolean = true) RETURNS void
    LANGUAGE sql AS '';
CREATE FUNCTION realtime.broadcast_changes(
    topic_name text, event_name text, operation text, table_name text, table_schema text, new record, old record,
    level text = 'ROW'
) RETURNS void LANGUAGE plpgsql AS 'BEGIN END';

-- extension: pg_jsonschema
CREATE FUNCTION json_matches_schema(schema json, instance json) RETURNS boolean IMMUTABLE RETURN true;
CREATE FUNCTION jsonb_matches_schema(schema json, instance jsonb) RETURNS boolean IMMUTABLE RETURN true;
CREATE FUNCTION jsonschema_is_valid(schema json) RETURNS boolean IMMUTABLE RETURN true;

-- extension: pgjwt
CREATE FUNCTION sign(payload json, secret text, algorithm text = 'HS256') RETURNS text
    RETURN 'header.' || md5(payload::text) || '.signature';
CREATE FUNCTION url_encode(data bytea) RETURNS text RETURN translate(encode(data, 'base64'), E'+/=\n', '-_');

-- extension: pgsodium
CREATE SCHEMA IF NOT EXISTS pgsodium;

-- extension: pg_tle
CREATE SCHEMA IF NOT EXISTS pgtle;

-- extension: wrappers
CREATE TABLE wrappers_fdw_stats (
    fdw_name text PRIMARY KEY, create_times bigint, rows_in bigint, rows_out bigint, bytes_in bigint, bytes_out bigint,
    metadata jsonb, created_at timestamptz, updated_at timestamptz
);
