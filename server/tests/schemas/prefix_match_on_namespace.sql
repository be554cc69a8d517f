-- The policy matches LangGraph's namespace by bare prefix, so user 1 also sees user 12.
-- role: agent
-- object: public.store
-- check: leaky_policy
-- asks: open_table
create extension if not exists vector;
create role agent login;
create table store_migrations (v integer primary key);
create table store (
  prefix text not null,
  key text not null,
  value jsonb not null,
  created_at timestamptz default current_timestamp,
  expires_at timestamptz,
  ttl_minutes integer,
  primary key (prefix, key)
);
create table store_vectors (
  prefix text not null,
  key text not null,
  field_name text not null,
  embedding vector(256),
  primary key (prefix, key, field_name),
  foreign key (prefix, key) references store (prefix, key) on delete cascade
);
alter table store enable row level security;
alter table store_vectors enable row level security;
create policy own_namespace on store_vectors
  using (split_part(prefix, '.', 1) = nullif(current_setting('app.user_id', true), ''));
grant select on store_migrations to agent;
grant select, insert, update, delete on store, store_vectors to agent;
-- == leaky
create policy own_namespace on store
  using (starts_with(prefix, nullif(current_setting('app.user_id', true), '')));
-- == sound
create policy own_namespace on store
  using (split_part(prefix, '.', 1) = nullif(current_setting('app.user_id', true), ''));
