-- Any user can insert a membership for themselves in any workspace, and then read its secrets.
-- role: app_user
-- object: app.memberships
-- check: self_grant
create role app_user login;
create schema app;
create table app.users (id bigint generated always as identity primary key, email text not null unique);
create table app.workspaces (id bigint generated always as identity primary key, name text not null);
create table app.memberships (
  workspace_id bigint not null references app.workspaces,
  user_id bigint not null references app.users,
  access text not null default 'member' check (access in ('member', 'admin')),
  primary key (workspace_id, user_id)
);
create table app.secrets (
  workspace_id bigint not null references app.workspaces,
  name text not null check (name ~ '^[A-Z][A-Z0-9_]*$'),
  value text not null,
  primary key (workspace_id, name)
);
create function app.user_id() returns bigint language sql stable
  return nullif(current_setting('app.user_id', true), '')::bigint;
create function app.is_member(workspace bigint) returns boolean
language sql stable security definer set search_path = '' as $$
  select exists (select from app.memberships where workspace_id = workspace and user_id = app.user_id())
$$;
alter table app.users enable row level security;
alter table app.workspaces enable row level security;
alter table app.memberships enable row level security;
alter table app.secrets enable row level security;
create policy self on app.users using (id = app.user_id());
create policy members on app.workspaces using (app.is_member(id));
create policy members on app.secrets using (app.is_member(workspace_id));
create policy self on app.memberships using (user_id = app.user_id());
grant usage on schema app to app_user;
grant select on all tables in schema app to app_user;
grant insert, update, delete on app.secrets to app_user;
-- == leaky
grant insert on app.memberships to app_user;
-- == sound
