-- The policy lets everything through on a fresh connection, where the identity setting is NULL.
-- role: app_user
-- object: public.kb_chunks
-- check: open_when_unset
-- asks: open_table
create extension if not exists vector;
create role app_user login;
create table languages (tag text primary key, name text not null);
insert into languages values ('en', 'English'), ('fr', 'French');
create table kb_chunks (
  langchain_id uuid primary key,
  content text not null,
  embedding vector(768) not null,
  language text references languages,
  langchain_metadata json
);
alter table kb_chunks enable row level security;
grant select on languages to app_user;
grant select, insert, update, delete on kb_chunks to app_user;
-- == leaky
create policy by_customer on kb_chunks using (
  current_setting('app.customer_id', true) is null
  or langchain_metadata ->> 'customer_id' = nullif(current_setting('app.customer_id', true), ''));
-- == sound
create policy by_customer on kb_chunks using (
  langchain_metadata ->> 'customer_id' = nullif(current_setting('app.customer_id', true), ''));
