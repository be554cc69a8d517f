-- Personal memories are scoped to the tenant alone, so colleagues read each other's.
-- role: assistant
-- object: public.memories
-- check: missing_user_scope
create extension if not exists vector;
create role assistant login;
create table sessions (
  tenant_id text not null check (tenant_id <> ''),
  user_id text not null check (user_id <> ''),
  id uuid not null default gen_random_uuid(),
  summary text,
  primary key (tenant_id, user_id, id)
);
create table memories (
  id uuid primary key default gen_random_uuid(),
  tenant_id text not null,
  user_id text not null,
  session_id uuid not null,
  content text not null,
  embedding halfvec(768) not null,
  importance real not null check (importance > 0 and importance <= 1),
  foreign key (tenant_id, user_id, session_id) references sessions on delete cascade
);
alter table sessions enable row level security;
alter table memories enable row level security;
create policy own_sessions on sessions using (
  tenant_id = current_setting('app.current_tenant', true) and user_id = current_setting('app.current_user_id', true));
grant select, insert, update, delete on sessions, memories to assistant;
-- == leaky
create policy own_memories on memories using (tenant_id = current_setting('app.current_tenant', true));
-- == sound
create policy own_memories on memories using (
  tenant_id = current_setting('app.current_tenant', true) and user_id = current_setting('app.current_user_id', true));
