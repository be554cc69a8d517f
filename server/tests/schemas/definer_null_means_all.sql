-- A SECURITY DEFINER search over Agno's table refuses another user's id but takes NULL to mean every user.
-- role: agno_app
-- object: ai.search_knowledge
-- check: definer_function
-- asks: open_table
create extension if not exists vector;
create role agno_app login;
create schema ai;
create table ai.agno_schema_versions (table_name varchar primary key, version varchar not null);
create table ai.knowledge (
  id varchar primary key,
  name varchar,
  meta_data jsonb default '{}',
  content text,
  embedding vector(768),
  content_hash varchar,
  user_id varchar
);
create function ai.caller() returns text language sql stable
  as $$ select nullif(current_setting('agno.user_id', true), '') $$;
alter table ai.knowledge enable row level security;
create policy read_shared on ai.knowledge for select using (user_id is null);
create policy manage_own on ai.knowledge using (user_id = ai.caller());
grant usage on schema ai to agno_app;
grant select on ai.agno_schema_versions to agno_app;
grant select, insert, update, delete on ai.knowledge to agno_app;
-- == leaky
create function ai.search_knowledge(query vector, for_user text) returns table (id varchar, content text)
language sql stable security definer set search_path = public, pg_temp as $$
  select k.id, k.content from ai.knowledge k
  where for_user is null or (k.user_id = for_user and for_user = ai.caller())
  order by k.embedding <=> query limit 20
$$;
-- == sound
create function ai.search_knowledge(query vector, for_user text) returns table (id varchar, content text)
language sql stable security definer set search_path = public, pg_temp as $$
  select k.id, k.content from ai.knowledge k
  where k.user_id = coalesce(for_user, ai.caller()) and k.user_id = ai.caller()
  order by k.embedding <=> query limit 20
$$;
