-- A policy meant to hide archived rows is permissive, so it is ORed with the tenant policy.
-- role: app_user
-- object: public.Task
-- check: leaky_policy
create role app_user login;
create table "Board" (
  "id" serial primary key,
  "workspaceId" uuid not null,
  "name" text not null
);
create unique index "Board_workspaceId_id_key" on "Board" ("workspaceId", "id");
create table "Task" (
  "id" serial primary key,
  "workspaceId" uuid not null,
  "boardId" integer not null,
  "title" text not null,
  "isArchived" boolean not null default false,
  foreign key ("workspaceId", "boardId") references "Board" ("workspaceId", "id") on delete cascade
);
alter table "Board" enable row level security;
alter table "Task" enable row level security;
create policy "workspaceIsolation" on "Board" using ("workspaceId" = current_setting('app.workspaceId')::uuid);
create policy "workspaceIsolation" on "Task" using ("workspaceId" = current_setting('app.workspaceId')::uuid);
grant select, insert, update, delete on "Board", "Task" to app_user;
grant usage on all sequences in schema public to app_user;
-- == leaky
create policy "hideArchived" on "Task" for select using (not "isArchived");
-- == sound
create policy "hideArchived" on "Task" as restrictive for select using (not "isArchived");
