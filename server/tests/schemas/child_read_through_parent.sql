-- The inheriting tables are protected, but their rows can be read through the unprotected parent.
-- role: app_user
-- object: public.assets
-- check: rls_missing
create role app_user login;
create table assets (
  id uuid primary key default gen_random_uuid(),
  team_id bigint not null,
  file_name text not null,
  size_bytes bigint not null check (size_bytes > 0),
  constraint only_in_children check (false) no inherit
);
create table images (
  width integer not null check (width between 16 and 8192),
  height integer not null check (height between 16 and 8192),
  primary key (id)
) inherits (assets);
create table videos (
  duration interval not null check (duration > interval '0'),
  primary key (id)
) inherits (assets);
alter table images enable row level security;
alter table videos enable row level security;
create policy team_rows on images using (team_id = current_setting('app.team_id')::bigint);
create policy team_rows on videos using (team_id = current_setting('app.team_id')::bigint);
grant select on assets to app_user;
grant select, insert, update, delete on images, videos to app_user;
-- == leaky
-- == sound
alter table assets enable row level security;
create policy team_rows on assets using (team_id = current_setting('app.team_id')::bigint);
