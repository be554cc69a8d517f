-- Documents are protected, but their sections, owned only through the parent, never got row-level security.
-- role: authenticated
-- object: public.document_sections
-- check: rls_missing
create extension if not exists vector;
create table documents (
  id bigint primary key generated always as identity,
  name text not null,
  owner_id uuid not null references auth.users (id) default auth.uid(),
  created_at timestamp with time zone not null default now()
);
create table document_sections (
  id bigint primary key generated always as identity,
  document_id bigint not null references documents (id),
  content text not null,
  embedding vector(384)
);
create index on document_sections using hnsw (embedding vector_ip_ops);
alter table documents enable row level security;
create policy "Users can manage their own documents" on documents
  to authenticated using (owner_id = (select auth.uid()));
revoke truncate, references, trigger on all tables in schema public from anon, authenticated;
-- == leaky
-- == sound
alter table document_sections enable row level security;
create policy "Users can query their own document sections" on document_sections
  for select to authenticated
  using (document_id in (select id from documents where owner_id = (select auth.uid())));
