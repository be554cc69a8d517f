-- Profiles are public on purpose, and each one's address with them.
-- role: authenticated
-- object: public.profiles
-- check: exposed_column
-- asks: open_by_policy
create table profiles (id uuid primary key references auth.users, nickname text, email text);
alter table profiles enable row level security;
create policy everyone on profiles for select using (true);
create policy edit_own on profiles for update using (id = auth.uid());
-- == leaky
grant select on profiles to anon, authenticated;
-- == sound
revoke select on profiles from anon, authenticated;
grant select (id, nickname) on profiles to anon, authenticated;
