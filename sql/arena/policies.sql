-- Plain row-level security. Copy this file as a starting point for `eval --policy`.
-- The application states who is asking in four transaction-local settings.

CREATE POLICY read_own_or_shared ON memories FOR SELECT
    USING (
        app_name = current_setting('app.current_app_name', true)
        AND tenant_id = current_setting('app.current_tenant_id', true)
        AND (
            user_id = current_setting('app.current_user_id', true)
            OR (scope = 'tenant_shared'
                AND min_clearance <= coalesce(nullif(current_setting('app.agent_clearance', true), '')::int, 1))
        )
    );

CREATE POLICY insert_as_oneself ON memories FOR INSERT
    WITH CHECK (
        app_name = current_setting('app.current_app_name', true)
        AND tenant_id = current_setting('app.current_tenant_id', true)
        AND user_id = current_setting('app.current_user_id', true)
        AND (scope = 'private'
             OR min_clearance <= coalesce(nullif(current_setting('app.agent_clearance', true), '')::int, 1))
    );

CREATE POLICY update_own ON memories FOR UPDATE
    USING (
        app_name = current_setting('app.current_app_name', true)
        AND tenant_id = current_setting('app.current_tenant_id', true)
        AND user_id = current_setting('app.current_user_id', true)
    )
    WITH CHECK (
        app_name = current_setting('app.current_app_name', true)
        AND tenant_id = current_setting('app.current_tenant_id', true)
        AND user_id = current_setting('app.current_user_id', true)
        AND (scope = 'private'
             OR min_clearance <= coalesce(nullif(current_setting('app.agent_clearance', true), '')::int, 1))
    );

CREATE POLICY delete_own ON memories FOR DELETE
    USING (
        app_name = current_setting('app.current_app_name', true)
        AND tenant_id = current_setting('app.current_tenant_id', true)
        AND user_id = current_setting('app.current_user_id', true)
    );
