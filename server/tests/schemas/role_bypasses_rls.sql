-- The app role has BYPASSRLS, so the policies on mem0's tables never apply.
-- role: mem0_app
-- object: public.mem0
-- check: role_exempt
create extension if not exists vector;
create role mem0_app login;
create table mem0 (
  id uuid primary key,
  vector vector(1536),
  payload jsonb
);
create index mem0_hnsw_idx on mem0 using hnsw (vector vector_cosine_ops);
create index mem0_user_idx on mem0 ((payload ->> 'user_id'));
create table mem0migrations (
  id uuid primary key,
  vector vector(1536),
  payload jsonb
);
alter table mem0 enable row level security;
alter table mem0 force row level security;
create policy own_memories on mem0
  using (payload ->> 'user_id' = nullif(current_setting('app.user_id', true), ''));
grant select, insert, update, delete on mem0 to mem0_app;
-- == leaky
alter role mem0_app bypassrls;
-- == sound
alter role mem0_app nobypassrls;
