-- Revoking a column does nothing while the whole table is granted.
-- role: authenticated
-- object: public.profiles
-- check: column_grant_defeated
create table profiles (id uuid primary key references auth.users, nickname text, credits int not null default 0);
alter table profiles enable row level security;
create policy see_own on profiles for select using (id = auth.uid());
create policy edit_own on profiles for update using (id = auth.uid());
-- == leaky
revoke update (credits) on profiles from authenticated;
-- == sound
revoke update on profiles from authenticated;
grant update (nickname) on profiles to authenticated;
