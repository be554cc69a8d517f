-- A view owned by a superuser reads its table with the owner's exemption.
-- role: app_user
-- object: public.recent_notes
-- check: view_bypass
create role app_user login;
create table folders (
  workspace_id uuid not null,
  id uuid not null default gen_random_uuid(),
  parent_id uuid,
  name text not null,
  primary key (workspace_id, id),
  foreign key (workspace_id, parent_id) references folders (workspace_id, id),
  check (parent_id <> id)
);
create table notes (
  id uuid primary key default gen_random_uuid(),
  workspace_id uuid not null,
  folder_id uuid not null,
  body text not null,
  search tsvector generated always as (to_tsvector('english', body)) stored,
  edited_at timestamptz not null default now(),
  foreign key (workspace_id, folder_id) references folders on delete cascade
);
alter table folders enable row level security;
alter table notes enable row level security;
create policy in_workspace on folders using (workspace_id = current_setting('app.workspace_id')::uuid);
create policy in_workspace on notes using (workspace_id = current_setting('app.workspace_id')::uuid);
create view recent_notes as
  select n.id, f.name as folder, n.body
  from notes n join folders f on (f.workspace_id, f.id) = (n.workspace_id, n.folder_id)
  where n.edited_at > now() - interval '30 days';
grant select, insert, update, delete on folders, notes to app_user;
grant select on recent_notes to app_user;
-- == leaky
-- == sound
alter view recent_notes set (security_invoker = true);
