-- The policy compares collection names with LIKE, so an underscore in one tenant's name matches another's.
-- role: rag_app
-- object: public.langchain_pg_collection
-- check: leaky_policy
create extension if not exists vector;
create role rag_app login;
create table langchain_pg_collection (
  uuid uuid primary key,
  name varchar not null unique,
  cmetadata json
);
create table langchain_pg_embedding (
  id varchar primary key,
  collection_id uuid references langchain_pg_collection (uuid) on delete cascade,
  embedding vector,
  document varchar,
  cmetadata jsonb
);
create index ix_cmetadata_gin on langchain_pg_embedding using gin (cmetadata jsonb_path_ops);
alter table langchain_pg_collection enable row level security;
alter table langchain_pg_embedding enable row level security;
create policy through_collection on langchain_pg_embedding
  using (collection_id in (select c.uuid from langchain_pg_collection c));
grant select, insert, update, delete on langchain_pg_collection, langchain_pg_embedding to rag_app;
-- == leaky
create policy own_collection on langchain_pg_collection
  using (name like nullif(current_setting('app.tenant', true), ''));
-- == sound
create policy own_collection on langchain_pg_collection
  using (name = nullif(current_setting('app.tenant', true), ''));
