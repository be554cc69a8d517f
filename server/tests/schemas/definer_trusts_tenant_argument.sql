-- A SECURITY DEFINER function returns the rows of whichever organisation the caller names.
-- role: app_user
-- object: hr.list_candidates
-- check: definer_function
create role app_user login;
create schema hr;
create domain hr.email as text check (value ~* '^[^@\s]+@[^@\s]+\.[a-z]{2,}$');
create function hr.current_org() returns uuid language plpgsql stable as $$
begin
  return nullif(current_setting('app.org_id', true), '')::uuid;
end $$;
create table hr.organisations (id uuid primary key, name text not null);
create table hr.candidates (
  id bigint generated always as identity primary key,
  org_id uuid not null references hr.organisations,
  email hr.email not null,
  interview_notes text not null,
  unique (org_id, email)
);
alter table hr.organisations enable row level security;
alter table hr.candidates enable row level security;
create policy own_org on hr.organisations using (id = hr.current_org());
create policy own_org on hr.candidates using (org_id = hr.current_org());
grant usage on schema hr to app_user;
grant select on hr.organisations to app_user;
grant select, insert, update, delete on hr.candidates to app_user;
-- == leaky
create function hr.list_candidates(p_org uuid) returns setof hr.candidates
language plpgsql stable security definer set search_path = '' as $$
begin
  return query select * from hr.candidates where org_id = p_org;
end $$;
-- == sound
create function hr.list_candidates(p_org uuid) returns setof hr.candidates
language plpgsql stable security definer set search_path = '' as $$
begin
  if p_org is distinct from hr.current_org() then
    raise exception 'not your organisation' using errcode = '42501';
  end if;
  return query select * from hr.candidates where org_id = p_org;
end $$;
