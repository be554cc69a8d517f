-- A worker's policy has no TO clause, so everyone reads the snippets that are not yet embedded.
-- role: api
-- object: public.snippets
-- check: leaky_policy
create extension vector;
create role api login;
create role embedder login;
create table snippets (id serial primary key, workspace_id uuid not null, code text not null, embedding vector(4));
alter table snippets enable row level security;
grant select on snippets to api, embedder;
create policy own on snippets to api using (workspace_id::text = current_setting('api.workspace', true));
-- == leaky
create policy backlog on snippets using (embedding is null);
-- == sound
create policy backlog on snippets to embedder using (embedding is null);
