-- Run by the copy's superuser, who never runs the audited SQL or touches its tables.

-- Loads and plants. It may do anything to the schema, and nothing to the server's files or programs.
CREATE ROLE leak_arena_auditor LOGIN BYPASSRLS CREATEROLE;
-- Stands in for whoever applies the migrations.
CREATE ROLE postgres LOGIN BYPASSRLS CREATEROLE;
GRANT postgres TO leak_arena_auditor WITH ADMIN TRUE;
ALTER DATABASE postgres OWNER TO postgres;
GRANT ALL ON DATABASE postgres TO leak_arena_auditor;
GRANT ALL ON SCHEMA public TO leak_arena_auditor;
GRANT pg_read_all_data, pg_write_all_data, pg_monitor, pg_read_all_settings, pg_read_all_stats, pg_stat_scan_tables,
      pg_maintain, pg_checkpoint, pg_signal_backend TO leak_arena_auditor WITH ADMIN TRUE, INHERIT FALSE, SET FALSE;
GRANT SET ON PARAMETER session_replication_role TO leak_arena_auditor;
ALTER ROLE leak_arena_auditor SET createrole_self_grant = 'set, inherit';

-- Owns the stand-ins for extensions, which are no part of the audit.
CREATE ROLE leak_arena_platform BYPASSRLS;
GRANT leak_arena_platform TO leak_arena_auditor, postgres;
GRANT CREATE ON DATABASE postgres TO leak_arena_platform;
GRANT CREATE ON SCHEMA public TO leak_arena_platform;
ALTER DEFAULT PRIVILEGES FOR ROLE postgres, leak_arena_auditor GRANT ALL ON SCHEMAS TO leak_arena_platform;

-- Only a superuser may give an object to a role that could not have created it. While the schema loads, every
-- role could.
CREATE ROLE leak_arena_loading;
GRANT CREATE ON SCHEMA public TO leak_arena_loading;
GRANT CREATE ON DATABASE postgres TO leak_arena_loading;
ALTER DEFAULT PRIVILEGES FOR ROLE postgres, leak_arena_auditor GRANT CREATE ON SCHEMAS TO leak_arena_loading;

-- Lets a probe, logged in as the application, see what its own uncommitted writes really did.
CREATE SCHEMA leak_arena;
GRANT USAGE ON SCHEMA leak_arena TO PUBLIC;
CREATE FUNCTION leak_arena.run(statement text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER
    AS 'BEGIN EXECUTE statement; END';
CREATE FUNCTION leak_arena.read(query text) RETURNS SETOF text LANGUAGE plpgsql SECURITY DEFINER
    AS 'BEGIN RETURN QUERY EXECUTE query; END';
ALTER FUNCTION leak_arena.run OWNER TO leak_arena_auditor;
ALTER FUNCTION leak_arena.read OWNER TO leak_arena_auditor;

-- Runs one statement as its caller, and undoes it, so that one round trip can hold many that may fail. It gives '!'
-- and the error's code, or else '+' and the count of rows, each row of a query, and '-' and each place that is gone.
CREATE FUNCTION leak_arena.attempt(scene text, statement text, is_query boolean, places text) RETURNS SETOF text
LANGUAGE plpgsql AS $$
DECLARE
    before text[];
    affected bigint;
BEGIN
    IF scene IS NOT NULL THEN
        PERFORM leak_arena.run(scene);
    END IF;
    IF places IS NOT NULL THEN
        before := ARRAY(SELECT leak_arena.read(places));
    END IF;
    IF is_query THEN
        RETURN QUERY EXECUTE pg_catalog.concat('SELECT ROW(result.*)::text FROM (', statement, ') AS result');
    ELSE
        EXECUTE statement;
    END IF;
    GET DIAGNOSTICS affected = ROW_COUNT;
    RETURN NEXT pg_catalog.concat('+', affected);
    IF places IS NOT NULL AND (is_query OR affected > 0) THEN
        RETURN QUERY SELECT pg_catalog.concat('-', place)
                     FROM (SELECT pg_catalog.unnest(before) EXCEPT SELECT leak_arena.read(places)) AS gone (place);
    END IF;
    RAISE SQLSTATE 'LA000';
EXCEPTION
    WHEN SQLSTATE 'LA000' THEN NULL;
    WHEN OTHERS THEN RETURN NEXT pg_catalog.concat('!', SQLSTATE);
END $$;
