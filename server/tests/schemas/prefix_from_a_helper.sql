-- A folder's name is matched as a prefix. Without the slash that ends it, one name is the start of another.
-- role: drive
-- object: public.blobs
-- check: leaky_policy
create role drive login;
create table blobs (path text primary key check (strpos(path, '/') > 1), body text not null);
alter table blobs enable row level security;
grant select on blobs to drive;
create function home() returns text language sql stable return nullif(current_setting('drive.org', true), '') || '/';
-- == leaky
create policy inside on blobs using (starts_with(path, rtrim(home(), '/')));
-- == sound
create policy inside on blobs using (starts_with(path, home()));
