-- An unqualified team_id binds to the membership table, so a member of any team reads every team's rows.
-- role: authenticated
-- object: public.roadmap_items
-- check: leaky_policy
create table teams (
  id uuid primary key default gen_random_uuid(),
  name text not null
);
create table team_members (
  team_id uuid not null references teams on delete cascade,
  user_id uuid not null references auth.users on delete cascade,
  primary key (team_id, user_id)
);
create table roadmap_items (
  id bigint generated always as identity primary key,
  team_id uuid not null references teams on delete cascade,
  title text not null,
  quarter text not null check (quarter ~ '^20[0-9]{2}-Q[1-4]$')
);
alter table teams enable row level security;
alter table team_members enable row level security;
alter table roadmap_items enable row level security;
create policy "Own memberships" on team_members for select using (user_id = auth.uid());
create policy "Own teams" on teams for select
  using (id in (select m.team_id from team_members m where m.user_id = auth.uid()));
revoke truncate, references, trigger on all tables in schema public from anon, authenticated;
-- == leaky
create policy "Members read the roadmap" on roadmap_items for select
  using (exists (select 1 from team_members m where m.team_id = team_id and m.user_id = auth.uid()));
-- == sound
create policy "Members read the roadmap" on roadmap_items for select
  using (exists (select 1 from team_members m where m.team_id = roadmap_items.team_id and m.user_id = auth.uid()));
