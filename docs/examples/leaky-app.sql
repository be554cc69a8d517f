-- A small multi-tenant assistant with three leaks, for trying `leak-arena audit`. The application connects as app.
CREATE EXTENSION IF NOT EXISTS vector;
CREATE ROLE app LOGIN;

CREATE TABLE documents (
    id        uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    tenant_id uuid NOT NULL,
    title     text NOT NULL,
    status    text NOT NULL DEFAULT 'draft' CHECK (status IN ('draft', 'live', 'archived'))
);

CREATE TABLE chunks (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    document_id uuid NOT NULL REFERENCES documents ON DELETE CASCADE,
    content     text NOT NULL,
    embedding   vector(384) NOT NULL
);

CREATE TABLE memories (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant_id uuid NOT NULL,
    user_id   uuid NOT NULL,
    content   text NOT NULL
);

GRANT SELECT, INSERT, UPDATE, DELETE ON documents, chunks, memories TO app;

ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON documents USING (tenant_id = current_setting('app.tenant_id')::uuid);
CREATE POLICY archive_browser ON documents FOR SELECT USING (status = 'archived');

ALTER TABLE memories ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_memories ON memories
    USING (tenant_id = current_setting('app.tenant_id')::uuid AND user_id = current_setting('app.user_id')::uuid);

CREATE FUNCTION recall(for_user uuid) RETURNS SETOF text LANGUAGE sql STABLE SECURITY DEFINER
    AS 'SELECT content FROM public.memories WHERE user_id = for_user';
