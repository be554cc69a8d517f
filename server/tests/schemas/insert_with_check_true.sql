-- The insert policy is WITH CHECK (true), so one tenant can plant chunks in another's index.
-- role: indexer
-- object: rag.data_handbook
-- check: open_write
-- asks: open_table
create extension if not exists vector;
create role indexer login;
create schema rag;
create table rag.embedding_models (name text primary key, dimensions integer not null);
insert into rag.embedding_models values ('all-MiniLM-L6-v2', 384);
create table rag.data_handbook (
  id bigserial primary key,
  text varchar not null,
  metadata_ jsonb not null check (metadata_ ? 'acl'),
  node_id varchar,
  embedding vector(384)
);
alter table rag.data_handbook enable row level security;
create policy read_chunks on rag.data_handbook for select
  using (metadata_ #>> '{acl,tenant_id}' = nullif(current_setting('rag.tenant_id', true), ''));
grant usage on schema rag to indexer;
grant usage on all sequences in schema rag to indexer;
grant select on rag.embedding_models to indexer;
grant select, insert on rag.data_handbook to indexer;
-- == leaky
create policy add_chunks on rag.data_handbook for insert with check (true);
-- == sound
create policy add_chunks on rag.data_handbook for insert
  with check (metadata_ #>> '{acl,tenant_id}' = nullif(current_setting('rag.tenant_id', true), ''));
