-- The update policy is USING (true), so an UPDATE without WHERE rewrites every tenant's rows.
-- role: flags_api
-- object: public.feature_flags
-- check: open_write
-- asks: open_table
create role flags_api login;
create function jwt_claim(claim text) returns text language sql stable as $$
  select nullif(nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> claim, '')
$$;
create table environments (name text primary key);
insert into environments values ('staging'), ('production');
create table feature_flags (
  id bigint generated always as identity primary key,
  project_id text not null,
  environment text not null references environments,
  description text not null,
  rollout smallint not null default 0 check (rollout between 0 and 100),
  updated_at timestamptz not null
);
create function touch() returns trigger language plpgsql as $$
begin
  new.updated_at := now();
  return new;
end $$;
create trigger touch before insert or update on feature_flags for each row execute function touch();
alter table feature_flags enable row level security;
create policy flags_select on feature_flags for select using (project_id = jwt_claim('project'));
create policy flags_insert on feature_flags for insert with check (project_id = jwt_claim('project'));
grant select on environments to flags_api;
grant select, insert, update on feature_flags to flags_api;
-- == leaky
create policy flags_update on feature_flags for update using (true);
-- == sound
create policy flags_update on feature_flags for update using (project_id = jwt_claim('project'));
