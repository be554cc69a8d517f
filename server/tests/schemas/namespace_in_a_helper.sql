-- A helper matches LangGraph's namespace as a prefix, and the identity comes through a parser of claims.
-- role: graph
-- object: public.store
-- check: leaky_policy
create role graph login;
create table store (prefix text, key text, value jsonb not null, primary key (prefix, key));
alter table store enable row level security;
grant select on store to graph;
create function subject(claims jsonb) returns text language sql immutable as $$ select claims ->> 'sub' $$;
-- == leaky
create function is_mine(namespace text) returns boolean language sql stable
  as $$ select starts_with(namespace, 'users.' || subject(current_setting('graph.claims')::jsonb)) $$;
create policy own on store using (is_mine(prefix));
-- == sound
create policy own on store
  using (prefix like 'users.%' and split_part(prefix, '.', 2) = subject(current_setting('graph.claims')::jsonb));
