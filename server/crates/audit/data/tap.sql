DO $$ BEGIN
    IF to_regproc('finish') IS NULL THEN
        CREATE EXTENSION pgtap;
    END IF;
END $$;

-- Plants the rows of `setup`, runs `steps`, and gives the last one's answer. A refusal is false. All of it is undone.
CREATE FUNCTION pg_temp.reaches(setup text[], steps text[]) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    statement text;
    reached boolean := false;
BEGIN
    FOREACH statement IN ARRAY setup LOOP
        EXECUTE statement;
    END LOOP;
    BEGIN
        FOREACH statement IN ARRAY trim_array(steps, 1) LOOP
            EXECUTE statement;
        END LOOP;
        EXECUTE steps[cardinality(steps)] INTO reached;
    -- A policy may also refuse by failing on an identity that is empty or was never set.
    EXCEPTION WHEN insufficient_privilege OR plpgsql_error OR invalid_authorization_specification
                OR with_check_option_violation OR integrity_constraint_violation
                OR invalid_text_representation OR undefined_object THEN
        NULL;
    END;
    RAISE SQLSTATE 'LA000';
EXCEPTION WHEN SQLSTATE 'LA000' THEN
    RETURN reached;
END $$;
